"""The real command and its scheduler, with SpiffWorkflow calling it and with fakes being called."""

import json
import random
import socket
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from SpiffWorkflow.util.task import TaskState

from examples.spiffworkflow.host import Loans, VariantryScriptEngine, complete, waiting_task
from tests.conftest import new_database
from tests.engines.fakes import FakeCamunda7, FakeCamunda8
from tests.engines.fakes.server import now
from tests.engines.scenes import open_experiment, stored
from tests.support.api import ADMIN_TOKEN
from tests.support.live import eventually, running_service
from variantry_client import Client, Refused

EXAMPLE = json.loads((Path(__file__).parents[2] / "examples" / "experiment.json").read_text())
# Mean hours per user task. The current version has two tasks, the fast track one.
HOURS = {
    ("loan-current", "public"): 5,
    ("loan-current", "gov"): 5,
    ("loan-fast-track", "public"): 4,
    ("loan-fast-track", "gov"): 22,
}


class Office:
    """Works through the example's cases on a clock of its own, so that days pass at once."""

    def __init__(self, client):
        self.time, self.random = datetime(2020, 1, 1, tzinfo=UTC), random.Random(1)
        self.script_engine = VariantryScriptEngine(client, lambda: self.time)
        self.loans = Loans(self.script_engine)

    def handle(self, key, customer):
        """The case, and the process that its tasks belonged to."""
        case = self.loans.open(key, customer)
        while task := waiting_task(case):
            process = task.workflow.spec.name
            self.time += timedelta(hours=HOURS[process, customer] * self.random.lognormvariate(0, 0.2))
            complete(case, task)
        return case, process


@pytest.fixture(scope="module")
def service(tmp_path_factory, migrated_template):

    folder = tmp_path_factory.mktemp("live")
    with FakeCamunda8() as main, FakeCamunda7() as hanging, new_database(folder, migrated_template) as url:
        main.basic = ("variantry", "hunter2")
        engines = {"main": main.settings(username="variantry", password="hunter2"), "hanging": hanging.settings()}
        with running_service(
            folder, url, "--workers", "1", engines=json.dumps(engines), learning_interval=0.3
        ) as service:
            service.main, service.hanging = main, hanging
            yield service


def test_spiffworkflow_goes_from_the_first_batch_to_the_right_winner_per_segment(service):
    api, office = service.api, Office(Client(service.url, ADMIN_TOKEN, timeout=60))
    history = [3600 * 10 * office.random.lognormvariate(0, 0.4) for _ in range(200)]
    # Under the default goal a loser may be starved before it is proven to lose.
    settings = EXAMPLE | {"history": {"durations": history}, "goal": "decide_soonest"}
    experiment = api.post("/processes/loan/experiments", settings)["id"]

    proposal = api.proposal(experiment)
    for batch in range(6):
        api.post(f"/proposals/{proposal['id']}/approve", {"batch_size": 100})
        for number in range(100):
            case, process = office.handle(f"loan-{batch}-{number}", ("public", "gov")[number % 2])
            assert case.is_completed()
            assert process == f"loan-{case.data['answer']['variant']}"
        proposal = api.learn(experiment)
        if all(row["winner"] for row in proposal["allocation"]):
            break
    api.post(f"/experiments/{experiment}/cool-off")
    final = api.learn(experiment)
    api.post(f"/experiments/{experiment}/decision")

    assert {row["segment"]["customer"]: row["winner"] for row in final["allocation"]} == {
        "public": "fast-track",
        "gov": "current",
    }
    assert [office.handle(f"after-{each}", each)[1] for each in ("public", "gov")] == [
        "loan-fast-track",
        "loan-current",
    ]


def test_spiffworkflow_does_not_hide_a_wrong_token(service):
    with pytest.raises(Refused, match="401"):
        Office(Client(service.url, "wrong", timeout=60)).handle("refused", "public")


def test_without_an_answer_spiffworkflow_runs_the_default_and_keeps_its_report():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with Client(url, ADMIN_TOKEN, timeout=0.1, patience=0.1) as client:
            case, process = Office(client).handle("unheard", "public")

    [timer] = [
        task
        for task in case.get_tasks()
        if task.task_spec.name == "wait" and not task.has_state(TaskState.FINISHED_MASK)
    ]
    assert (process, timer.data["completion"]["outcome"], case.is_completed()) == ("loan-current", "void", False)


def test_the_scheduler_starts_and_collects_while_another_engine_hangs(service):
    api, main, gate = service.api, service.main, threading.Event()
    for process in ("stuck-1", "stuck-2", "stuck-3"):
        open_experiment(api, service.hanging, process, engine="hanging")
    service.hanging.fail("search", gate=gate, times=float("inf"))
    for process in ("stuck-1", "stuck-2", "stuck-3"):
        api.route("a", process)
    eventually(lambda: service.hanging.calls["search"])
    open_experiment(api, main)
    main.fail("start", status=429, text="Slow down, hunter2", headers={"Retry-After": "0"}, times=4)

    api.route("a", start=True, status=202)
    main.cases[eventually(lambda: stored(api, "a")["engine_instance_id"])].ended_at = now()

    assert eventually(lambda: stored(api, "a")["outcome"]) == "completed"
    assert (len(main.cases), service.hanging.calls["search"]) == (1, 1)
    assert "Slow down" in service.log.read_text()
    assert "hunter2" not in service.log.read_text() + api.send("GET", "/engines").text
    gate.set()
