"""Voids a span of a large experiment and undoes that, while cases are routed."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from uuid import uuid4

import requests

from benchmarks.support.databases import add_experiment, available_kinds, databases, opened, settle
from benchmarks.support.report import print_table, seconds
from tests.support.api import ADMIN_TOKEN, at
from tests.support.live import running_service


def while_routing(service, method, path, body):
    """The call's answer, and its row of the table."""
    url, headers = f"{service.url}/api/v1{path}", {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    began, waits = time.perf_counter(), []
    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(requests.request, method, url, json=body, headers=headers)
        while not (waits and call.done()):
            waits.append(1000 * seconds(service.api.route, str(uuid4())))
            time.sleep(0.05)
    call.result().raise_for_status()
    answer, took = call.result().json(), time.perf_counter() - began
    return answer, [f"{answer['instances']:,}", f"{took:.1f}", f"{median(waits):,.0f}", f"{max(waits):,.0f}"]


def measure(folder, url, instances, voided):
    with opened(url) as app:
        experiment = add_experiment(app, "loans", instances)
        settle(app)
    first, path = (instances - voided) // 2 + 1, f"/experiments/{experiment}"  # The cases started a second apart.
    span = {"started_from": at(first), "started_before": at(first + voided), "outcome": "void"}
    with running_service(folder, url, "--workers=1", "--no-scheduler") as service:
        service.api.route("first")
        service.api.call("PATCH", f"{path}/instances", {"keys": ["first"], "outcome": "void"})  # Starts the helper.
        _, count = while_routing(service, "PATCH", f"{path}/instances", span | {"dry_run": True})
        done, void = while_routing(service, "PATCH", f"{path}/instances", span)
        _, undo = while_routing(service, "POST", f"{path}/corrections/{done['audit_id']}/undo", {})
    return [["Count", *count], ["Void", *void], ["Undo", *undo]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"])
    parser.add_argument("--instances", type=int, default=1_000_000)
    parser.add_argument("--voided", type=int, default=20_000)
    options = parser.parse_args()
    for kind in available_kinds(options.database):
        with databases(kind) as (folder, new_url):
            rows = measure(folder, new_url(), options.instances, options.voided)
        print_table([kind, "Instances", "Seconds", "Median route, ms", "Longest route, ms"], rows)
