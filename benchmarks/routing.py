"""Routing and completing beside the floor, in short interleaved rounds. Needs the load generator `wrk`."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
import requests
from sqlalchemy import update

from app.accounts.tokens import NewToken, create_token
from benchmarks.support.databases import add_experiment, available_kinds, databases, opened, settle
from benchmarks.support.report import print_table
from models import BatchPolicy, writing
from tests.support.live import eventually, free_port, running_service

CONNECTIONS, WORKERS, ROUND_SECONDS = 16, 2, 1
BULK_CALLS, BULK_CONNECTIONS = 8, 4
CONTEXT = {"context": {"kind": 1}}
# With open attributes, each case is held against all three conditions of seven rules, and matches only the last rule.
OPEN_CONTEXT = {"context": {"kind": 1} | {f"attribute {n}": "Value 1" if n % 2 else 1234.5 for n in range(1, 20)}}
RULES = [
    {"kind": {"from": 0, "below": 9}, f"attribute {n}": {"in": ["Value 1"]}, f"attribute {n + 2}": {"in": ["Value 2"]}}
    for n in range(1, 15, 2)
] + [{}]


class Round(NamedTuple):
    rate: float
    p99_ms: float
    cpu_ms: float  # Per instance, in the web workers.


class Target(NamedTuple):
    url: str
    pid: int
    token: str = "none"
    start: dict = CONTEXT

    def cpu_seconds(self):
        return sum(sum(child.cpu_times()[:2]) for child in psutil.Process(self.pid).children())

    def singly(self, path, suffix, fields):
        script, rest = Path(__file__).with_name("support") / "load.lua", json.dumps(fields)[1:-1]
        command = [
            "wrk",
            "-t1",
            f"-c{CONNECTIONS}",
            f"-d{ROUND_SECONDS}",
            "--timeout=30",
            "-s",
            script,
            self.url + path,
        ]
        cpu = self.cpu_seconds()
        output = subprocess.check_output([*command, "--", self.token, suffix, rest and f", {rest}"], text=True)
        count, seconds, p99_ms, errors = map(float, output.splitlines()[-1].split())
        assert not errors, output
        return Round(count / seconds, p99_ms, 1000 * (self.cpu_seconds() - cpu) / count)

    def in_bulk(self, kind, suffix, calls, fields):
        items = [{"key": f"{n * 2654435761 % 4294967291}-{suffix}"} | fields for n in range(1, 1000 * calls + 1)]
        bodies = [json.dumps({kind: items[start : start + 1000]}) for start in range(0, len(items), 1000)]

        def send(body):
            began, signed = time.perf_counter(), {"Authorization": f"Bearer {self.token}"}
            reply = requests.post(f"{self.url}/{kind}/bulk", body, headers=signed, timeout=60)
            assert reply.ok and b'"error"' not in reply.content, reply.text[:500]
            return 1000 * (time.perf_counter() - began)

        cpu, began = self.cpu_seconds(), time.perf_counter()
        with ThreadPoolExecutor(BULK_CONNECTIONS) as clients:
            slowest = max(clients.map(send, bodies))
        return Round(
            len(items) / (time.perf_counter() - began), slowest, 1000 * (self.cpu_seconds() - cpu) / len(items)
        )


@contextmanager
def floor(url):
    address = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "gunicorn", f"--workers={WORKERS}", f"--bind={address}", "--preload"]
    command += ["--no-control-socket", "--log-level=warning", "benchmarks.support.floor:create_app()"]

    def answers():
        with suppress(requests.ConnectionError):
            return requests.post(f"http://{address}/", json={"key": "first"}, timeout=30).ok

    with subprocess.Popen(command, env=os.environ | {"FLOOR_URL": url}) as server:
        try:
            eventually(answers)
            yield Target(f"http://{address}", server.pid)
        finally:
            server.terminate()


@contextmanager
def product(folder, url, stored, start=CONTEXT):
    with opened(url) as app:
        add_experiment(app, "loans", stored, open_attributes=len(start["context"]) if start is OPEN_CONTEXT else 0)
        if start is OPEN_CONTEXT:
            with app.app_context(), writing() as session:
                session.execute(update(BatchPolicy).values(rules=RULES, allocation=[[0.5, 0.5]] * len(RULES)))
        if stored:
            settle(app)
        with app.app_context():
            token = create_token(NewToken(name="engine", role="engine"))
    with running_service(folder, url, f"--workers={WORKERS}") as service:
        yield Target(f"{service.url}/api/v1/processes/loans", service.process.pid, token, start)


def in_turn(targets, number):
    """Each goes first in every other round, in case going first matters."""
    return list(targets.items())[:: -1 if number % 2 else 1]


def measure(kind, stored, rounds):
    found, full = defaultdict(list), f", {stored:,} stored"
    with databases(kind) as (folder, new_url), ExitStack() as running:
        bare = running.enter_context(floor(new_url()))
        targets = {name: running.enter_context(product(folder, new_url(), n)) for name, n in (("", 0), (full, stored))}
        targets[", 20 attributes, 8 rules"] = running.enter_context(product(folder, new_url(), 0, OPEN_CONTEXT))
        bulk_targets = targets | {"": running.enter_context(product(folder, new_url(), 0))}  # It fills so quickly.
        for number in range(rounds):
            found["floor"].append(bare.singly("/", f"round{number}", CONTEXT))
            for name, target in in_turn(targets, number):
                found[f"route{name}"].append(target.singly("/instances", f"round{number}", target.start))
            for name, target in in_turn(targets, number):
                enough = int(4 * ROUND_SECONDS * max(each.rate for each in found[f"route{name}"]) / 1000) + 2
                target.in_bulk("instances", f"round{number}", enough, target.start)
                found[f"complete{name}"].append(target.singly("/completions", f"round{number}", {}))
            for work, call in (("route", "instances"), ("complete", "completions")):
                for name, target in in_turn(bulk_targets, number):
                    fields = target.start if work == "route" else {}
                    found[f"bulk {work}{name}"].append(target.in_bulk(call, f"bulk{number}", BULK_CALLS, fields))
    return found


def report(kind, found):
    def ratio(name, base, figure):
        pairs = zip(found[name], found[base], strict=True)
        return f"{median(getattr(ours, figure) / getattr(theirs, figure) for ours, theirs in pairs):.2f}x"

    def row(name):
        rate, p99_ms, cpu_ms = map(median, zip(*found[name], strict=True))
        if name.startswith("bulk"):
            return name, f"{rate:,.0f}", ratio(name, "floor", "rate"), "", "", "", f"{cpu_ms:.2f} ms"
        of_empty = ratio(name, name.partition(",")[0], "rate") if "," in name else ""
        latency = f"{p99_ms:.0f} ms", ratio(name, "floor", "p99_ms")
        return name, f"{rate:,.0f}", ratio(name, "floor", "rate"), of_empty, *latency, f"{cpu_ms:.2f} ms"

    print_table([kind, "Instances/s", "Of floor", "Of empty", "p99", "Of floor", "CPU each"], map(row, found))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"])
    parser.add_argument("--stored", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("This part needs the load generator wrk: `apt-get install wrk` or `brew install wrk`.")
    for kind in available_kinds(options.database):
        report(kind, measure(kind, options.stored, options.rounds))
