"""What the fakes share: an HTTP server, a record of instances, sign-in, and faults to inject."""

import base64
import itertools
import json
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lxml import etree
from werkzeug.wrappers import Request


class Refusal(Exception):
    def __init__(self, status, text):
        self.status, self.text = status, text


@dataclass
class Deployed:
    id: str
    definition: str
    number: int
    model: bytes
    deployment: str
    tenant: str | None


@dataclass
class Case:
    id: str
    version: Deployed
    key: str | None
    started_at: datetime
    variables: dict
    ended_at: datetime | None = None
    cancelled: bool = False
    end_event: str | None = None
    visible: bool = True
    tags: list = field(default_factory=list)
    caller: str | None = None


@dataclass
class Fault:
    """`status` None drops the connection. `acts` lets the call have its effect first. `gate` holds the call."""

    operation: str
    status: int | None = None
    text: str = "Something broke"
    acts: bool = False
    times: float = 1
    headers: dict = field(default_factory=dict)
    gate: threading.Event | None = None


@dataclass
class Exchange:
    request: Request
    path: str
    status: int
    reply: object


def now():
    return to_milliseconds(datetime.now(UTC))


def to_milliseconds(moment):
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


class FakeEngine:
    kind: str
    base: str
    release: str
    routes: tuple  # Of method, path pattern and operation.

    def __init__(self):
        self.versions, self.cases, self.faults, self.exchanges = [], {}, [], []
        self.calls, self.rows_skipped, self.rows_sent = Counter(), 0, 0
        self.basic = self.oauth = None
        self.tokens, self.token_seconds = [], 3600
        self.new_cases_visible = True
        self.clock_ahead_seconds = 0
        self._numbers = itertools.count(2251799813685249)
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = self.origin + self.base

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.go_down()

    def go_down(self):
        self._server.closed = True
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **more):
        return {"kind": self.kind, "url": self.url, **more}

    def fail(self, operation, **fault):
        self.faults.append(Fault(operation, **fault))

    def install(self, model, tenant=None):
        """Deploys a model as someone at the engine would, and gives its versions."""
        try:
            processes = etree.fromstring(model).findall("{*}process")
        except etree.XMLSyntaxError as error:
            raise Refusal(400, f"Could not parse BPMN process: {error.msg}") from error
        deployment, installed = self.new_id(), []
        for process in processes:
            definition = process.get("id")
            number = 1 + sum((old.definition, old.tenant) == (definition, tenant) for old in self.versions)
            installed.append(
                Deployed(self.version_id(definition, number), definition, number, model, deployment, tenant)
            )
        self.versions += installed
        return installed

    def add(self, definition, key, started_at=None, ended_at=None, variables=None, **more):
        """An instance that the engine began by itself, on the newest version."""
        version = [version for version in self.versions if version.definition == definition][-1]
        started_at = to_milliseconds(started_at or now())
        case = Case(
            self.new_id(), version, key, started_at, variables or {}, ended_at and to_milliseconds(ended_at), **more
        )
        self.cases[case.id] = case
        return case

    def begin(self, version, key, variables, tags=()):
        case = Case(self.new_id(), version, key, now(), variables, visible=self.new_cases_visible, tags=list(tags))
        self.cases[case.id] = case
        model = etree.fromstring(version.model)
        if model.find(".//{*}receiveTask") is None:
            case.ended_at, case.end_event = now(), model.find(".//{*}endEvent").get("id")
        return case

    def cancel(self, request, case_id):
        case = self.cases[case_id]
        case.ended_at, case.cancelled = now(), True
        return 204, b""

    def version(self, version_id, missing_status=404):
        for version in self.versions:
            if version.id == version_id:
                return version
        raise Refusal(missing_status, f"No process definition {version_id}")

    def is_latest(self, version):
        same = (
            other for other in self.versions if (other.definition, other.tenant) == (version.definition, version.tenant)
        )
        return version.number == max(other.number for other in same)

    def matching(self, query, filters):
        """The visible cases that pass. A filter that the fake does not know is a mistake in the client."""
        if unknown := query.keys() - filters.keys():
            raise Refusal(400, f"Unknown filters {sorted(unknown)}")
        cases = [case for case in self.cases.values() if case.visible]
        for name, wanted in query.items():
            cases = list(filter(filters[name](wanted), cases))
        return cases

    def window(self, rows, offset, size):
        self.rows_skipped += offset
        self.rows_sent += len(rows[offset : offset + size])
        return rows[offset : offset + size]

    def new_id(self):
        return str(next(self._numbers))

    def version_id(self, definition, number):
        long_form = f"{definition}:{number}:{self.new_id()}"
        return long_form if len(long_form) <= 64 else self.new_id()

    def answer(self, request):
        """A status, a body and headers; or None to drop the connection."""
        if request.path == "/token":
            return *self._token(request), {}
        path = request.path.removeprefix(self.base)
        for method, pattern, operation in self.routes:
            if method == request.method and path != request.path and (match := re.fullmatch(pattern, path)):
                return self._operate(request, path, operation, match.groups())
        return 404, b"<html>Not found</html>", {}

    def _operate(self, request, path, operation, arguments):
        with self._lock:
            self.calls[operation] += 1
            fault = next((fault for fault in self.faults if fault.operation == operation and fault.times), None)
            if fault:
                fault.times -= 1
        if not self._signed_in(request):
            return 401, b"", {}
        if fault and fault.gate:
            fault.gate.wait(30)
        if fault is None or fault.acts:
            with self._lock:
                try:
                    status, reply = getattr(self, operation)(request, *arguments)
                except Refusal as refusal:
                    status, reply = refusal.status, self.problem(refusal.status, refusal.text)
            self.exchanges.append(Exchange(request, path, status, reply))
        if fault:
            return fault.status and (fault.status, self.problem(fault.status, fault.text), fault.headers)
        return status, reply, {}

    def _signed_in(self, request):
        given = request.headers.get("Authorization", "")
        if self.basic:
            return given == "Basic " + base64.b64encode(":".join(self.basic).encode()).decode()
        return not self.oauth or given in [f"Bearer {token}" for token in self.tokens]

    def _token(self, request):
        self.calls["token"] += 1
        if request.form.to_dict() != {"grant_type": "client_credentials", **self.oauth}:
            return 401, {"error": "invalid_client", "error_description": f"Refused {request.form.to_dict()}"}
        self.tokens.append(f"token-{self.new_id()}")
        return 200, {"access_token": self.tokens[-1], "expires_in": self.token_seconds, "token_type": "Bearer"}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    closed = False

    def handle_error(self, request, client_address):
        pass  # Clients hang up on calls that the tests hold back.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request.from_values(
            path, query_string=query, method=self.command, headers=self.headers.items(), data=body
        )
        answer = None if self.server.closed else self.server.fake.answer(request)
        if answer is None:
            self.close_connection = True
            return
        status, reply, headers = answer
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_DELETE = do_OPTIONS = do_GET

    def date_time_string(self, timestamp=None):
        return super().date_time_string(time.time() + self.server.fake.clock_ahead_seconds)

    def log_message(self, *_):
        pass


def equal(attribute):
    return lambda wanted: lambda case: attribute(case) == wanted


def among(attribute):
    def test(wanted):
        wanted = set(wanted)
        return lambda case: attribute(case) in wanted

    return test


def not_before(attribute, parse):
    def test(text):
        bound = parse(text)
        return lambda case: attribute(case) is not None and attribute(case) >= bound

    return test
