"""Records the databases that a release writes, and what its API says about them.

Install the release somewhere else, then run: python -m tests.upgrades.record /its/bin/variantry
It needs PostgreSQL's programs. A recording is never changed once it is committed.
"""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import lxml.html
import requests

from tests.console.visitors import CUSTOMERS, PASSWORD
from tests.support import live
from tests.support.api import HISTORY, at
from tests.support.parameters import variants
from tests.support.postgres import INITDB, private_postgres
from tests.upgrades.recordings import RELEASES


def play_loans(api):
    """It stops inside its second batch, with cases running and a proposal open."""
    upload = {"file": ("past.csv", "\n".join(["duration_seconds", *map(str, HISTORY)]))}
    history = api.send("POST", "/histories", files=upload).json()["id"]
    context = CUSTOMERS | {"amount": {"bins": [1000]}}
    metrics = {"Kosten in €": {"better": "lower", "guardrail": True}}
    loans = api.create(name="Kredite \\N", context=context, history={"id": history}, metrics=metrics)

    def play(count, first, fate):
        def context_of(number):
            return {"customer": ["public", "gov"][number % 2], "amount": 700 * (number % 3)}

        api.play(count, fate, first=first, context=context_of)

    api.approve(loans, batch_size=40)
    play(42, 0, lambda instance: 110 if instance["variant"] == "new" else 180)
    api.complete("case-0", metrics={"Kosten in €": 0.1 + 0.2})
    api.post(f"/proposals/{api.learn(loans, 1000)['id']}/reject", {"comment": "Not yet.\n\tAsk “risk” first \\."})
    api.learn(loans, 1000)
    api.approve(loans, batch_size=10)
    outcomes = iter(["failed", "cancelled", "void"])
    play(3, 50, lambda _: (120, next(outcomes)))
    play(4, 60, lambda _: None)
    api.route("stranger", context={"customer": "alien"}, started_at=at(70))
    api.call("DELETE", "/processes/loans/instances?key=case-1")
    api.learn(loans, 1000)


def play_steps(api):
    """Its first step approves automatically, and the second tunes a parameter."""
    api.create("triage", approval="automatic")
    review = api.create("review", follows="triage", variants=variants())
    api.approve(review)
    for process in ("triage", "review"):
        api.bulk("instances", [{"key": f"claim-{i}", "started_at": at(i)} for i in range(8)], process)
    api.bulk("completions", [{"key": f"claim-{i}", "ended_at": at(150)} for i in range(6)], "triage")
    api.learn(review, 1000)


def play_other_states(api):
    """Return the id of the last experiment, which is deleted so that the highest ids belong to no row."""
    api.create("observing", history={"observe": 5})
    api.play(3, lambda _: 150, process="observing")
    for process in ("cooling", "decided", "stopped", "deleted"):
        experiment = api.create(process)
        path = f"/experiments/{experiment}"
        api.approve(experiment)
        api.play(6, lambda _: 150, process=process)
        api.post(f"{path}/cool-off")
        api.learn(experiment, 1000)
        if process == "decided":
            api.post(f"{path}/decision", {"winners": [{"segment": {}, "variant": "new"}]})
        elif process != "cooling":
            api.post(f"{path}/stop")
    api.call("DELETE", path)
    return experiment


def let_people_in(service, database_url):
    def run(*arguments):
        return live.run(database_url, *arguments).stdout.strip()

    link, browser = run("person", "add", "owner", "--role", "admin", "--url", service.url), requests.Session()
    [form] = lxml.html.fromstring(browser.get(link).text).forms
    browser.post(link, dict(form.form_values()) | {"password": PASSWORD}).raise_for_status()
    tokens = {name: run("token", "create", name, "--role", "engine") for name in ("engine", "revoked")}
    run("token", "revoke", "revoked")
    return tokens


def replies_of(api):
    paths = ["/experiments", "/histories/1"]
    for experiment in api.get("/experiments")["items"]:
        path = f"/experiments/{experiment['id']}"
        paths += [path, *(f"{path}/{records}" for records in ("audit", "batch-policies", "learning-runs"))]
        paths += [f"/proposals/{each['id']}" for each in api.get(f"{path}/proposals")["items"]]
        paths.append(f"/processes/{experiment['process']}/instances?limit=1000")
    return {path: api.get(path) for path in paths}


def record(folder, database_url):
    with live.running_service(folder, database_url, "--no-scheduler") as service:
        play_loans(service.api)
        play_steps(service.api)
        deleted = play_other_states(service.api)
        tokens = let_people_in(service, database_url)
        return {"tokens": tokens, "deleted_experiment": deleted, "replies": replies_of(service.api)}


def record_sqlite(folder):
    facts = record(folder, f"sqlite:///{folder}/variantry.db")
    with closing(sqlite3.connect(folder / "variantry.db")) as database:
        return facts, list(database.iterdump())


def record_postgresql(folder):
    with private_postgres() as server:
        facts = record(folder, server.url)
        pg_dump = Path(INITDB).resolve().with_name("pg_dump")
        dump = subprocess.check_output([pg_dump, "--inserts", "--no-owner", server.url], text=True)
    return facts, [line for line in dump.splitlines() if line and not line.startswith(("--", "\\"))]


if __name__ == "__main__":
    live.COMMAND = sys.argv[1]
    release = RELEASES / subprocess.check_output([live.COMMAND, "--version"], text=True).split()[-1]
    release.mkdir()
    for backend, recorder in (("sqlite", record_sqlite), ("postgresql", record_postgresql)):
        with TemporaryDirectory() as scratch:
            facts, lines = recorder(Path(scratch))
        (release / f"{backend}.sql").write_text("\n".join(lines) + "\n", "utf-8")
        (release / f"{backend}.json").write_text(json.dumps(facts) + "\n")
