"""A client for tests, the same in this process and over HTTP."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import requests
from urllib3 import encode_multipart_formdata

ADMIN_TOKEN = "test-admin-token"
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
HISTORY = [float(seconds) for seconds in range(100, 201)]  # Its quantiles are 100, 105 … 200.


def at(seconds):
    return (LONG_AGO + timedelta(seconds=float(seconds))).isoformat()


def shared_file(name):
    path = Path(__file__).parents[3] / "shared" / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is not here; its licence keeps it out of the project")
    return path


def experiment_body(**changes):
    variants = [{"key": "old"}, {"key": "new"}]
    return {"variants": variants, "default_variant": "old", "history": {"durations": HISTORY}} | changes


class Api:
    def __init__(self, transport, token=ADMIN_TOKEN):
        self.transport, self.token = transport, token

    @classmethod
    def in_process(cls, app):
        return cls(lambda method, path, **options: app.test_client().open(path, method=method, **options))

    @classmethod
    def over_http(cls, url):
        return cls(lambda method, path, **options: requests.request(method, url + path, timeout=60, **options))

    def using(self, token):
        return Api(self.transport, token)

    def send(self, method, path, body=None, **options):
        """The response itself. Bytes go as they are, anything else as JSON."""
        if body is not None:
            options["data"] = body if isinstance(body, bytes) else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return self.transport(method, "/api/v1" + path, headers=headers | options.pop("headers", {}), **options)

    def upload(self, method, path, content):
        body, content_type = encode_multipart_formdata({"file": ("upload", content)})
        return self.send(method, path, body, headers={"Content-Type": content_type})

    def call(self, method, path, body=None, *, status=None):
        """The reply's JSON, once its status is the given one or, without one, a success."""
        response = self.send(method, path, body)
        assert response.status_code in ([status] if status else [200, 201]), (response.status_code, response.text)
        return json.loads(response.text)

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def create(self, process="loans", **changes):
        return self.post(f"/processes/{process}/experiments", experiment_body(**changes), status=201)["id"]

    def proposal(self, experiment):
        return self.get(f"/experiments/{experiment}/proposal")

    def approve(self, experiment, **edits):
        return self.post(f"/proposals/{self.proposal(experiment)['id']}/approve", edits, status=201)

    def learn(self, experiment, as_of=None):
        body = {} if as_of is None else {"as_of": at(as_of)}
        return self.post(f"/experiments/{experiment}/learning-runs", body, status=201)["proposal"]

    def route(self, key, process="loans", *, status=None, **fields):
        return self.post(f"/processes/{process}/instances", {"key": key} | fields, status=status)

    def complete(self, key, process="loans", *, status=None, **fields):
        return self.post(f"/processes/{process}/completions", {"key": key} | fields, status=status)

    def bulk(self, kind, items, process="loans"):
        chunks = (items[start : start + 1000] for start in range(0, len(items), 1000))
        path = f"/processes/{process}/{kind}/bulk"
        return [result for chunk in chunks for result in self.post(path, {kind: chunk})["results"]]

    def play(self, count, fate, *, first=0, context=lambda i: {}, process="loans"):
        """Route cases a second apart, and end them. `fate(instance)` is a duration, (duration, outcome) or None."""
        numbers = range(first, first + count)
        starts = [{"key": f"case-{i}", "context": context(i), "started_at": at(i)} for i in numbers]
        instances, ends = self.bulk("instances", starts, process), []
        for i, instance in zip(numbers, instances, strict=True):
            if (end := fate(instance)) is not None:
                duration, outcome = end if isinstance(end, tuple) else (end, "completed")
                ends.append({"key": instance["key"], "ended_at": at(i + duration), "outcome": outcome})
        assert not [result for result in self.bulk("completions", ends, process) if "error" in result]
        return instances
