"""Two nodes on one database, both scheduling."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise

import pytest
from sqlalchemy import update

from app.accounts.tokens import NewToken, create_token, revoke_token
from app.jobs.scheduler import learn_next
from app.runs.lease import LEASE, AlreadyLearning, leased_run
from app.runtime import now
from models import LearningRun, writing
from tests.support.live import eventually, running_service
from tests.support.processes import has_ended, is_frozen, records, scheduler, workers
from tests.support.traffic import traffic_to


@pytest.fixture
def start_nodes(tmp_path):
    with ExitStack() as running, ThreadPoolExecutor(2) as pool:

        def start(url, **settings):
            services = [running_service(tmp_path, url, "--workers", "1", **settings) for _ in range(2)]
            return list(pool.map(running.enter_context, services))

        yield start


def listed(api, experiment, what):
    return api.get(f"/experiments/{experiment}/{what}?limit=1000")["items"][::-1]


def test_simultaneous_first_starts_migrate_once_and_show_one_token(empty_database_url, start_nodes):
    nodes = start_nodes(empty_database_url, admin_token="")

    [token] = re.findall(r"vt_\S+", "".join(node.log.read_text() for node in nodes))
    assert all(node.api.using(token).get("/experiments")["items"] == [] for node in nodes)


def test_nodes_share_batches_and_runs_and_each_change_holds_on_both(database_url, app, api, start_nodes):
    first, second = nodes = start_nodes(database_url, learning_interval=0.05)
    experiment = first.api.create(batch_size=60)
    assert second.api.route("early")["reason"] == "no_batch"
    first.api.approve(experiment)
    assert second.api.route("approved")["reason"] == "batch"

    with traffic_to(first.url, second.url) as traffic:
        eventually(lambda: all(records(node, "learning_run_ended") for node in nodes))
        traffic.flows()

    traffic.assert_nothing_lost(api, experiment)
    assert api.get(f"/experiments/{experiment}")["batch"]["admitted"] == 60
    assert not traffic.refusals + traffic.unanswered
    second.api.post(f"/experiments/{experiment}/stop")
    assert first.api.route("late")["reason"] == "stopped"
    ended = [run for run in listed(api, experiment, "learning-runs") if run["status"] != "running"]
    assert {run["status"] for run in ended} == {"succeeded"}
    assert all(earlier["ended_at"] <= later["started_at"] for earlier, later in pairwise(ended))

    with app.app_context():
        token = create_token(NewToken(name="bi", role="viewer"))
        for node in nodes:
            node.api.using(token).get("/experiments")
        revoke_token("bi")
    for node in nodes:
        node.api.using(token).get("/experiments", status=401)


PAUSE_EACH_RUN = """
import pathlib, time
from app.runs import findings

def pause_then(*arguments, advise=findings.advise, **options):
    pathlib.Path("half-way").touch()
    while not pathlib.Path("go-on").exists():
        time.sleep(0.02)
    return advise(*arguments, **options)

findings.advise = pause_then
"""


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen and woken"])
def test_a_run_that_stops_half_way_is_taken_over_and_proposes_once(app, api, serve_after, tmp_path, fate):
    experiment = api.create(batch_size=50)
    api.approve(experiment)
    api.play(50, lambda _: 150)

    with serve_after(PAUSE_EACH_RUN) as node, app.app_context():
        eventually((tmp_path / "half-way").exists)
        with pytest.raises(AlreadyLearning), leased_run(experiment, now(), "another node"):
            pass
        with writing() as session:  # While we hold the lock, it cannot be frozen holding it.
            session.execute(update(LearningRun).values(alive_at=now() - 2 * LEASE))  # In place of waiting.
            (victim := scheduler(node)).send_signal(fate)
            eventually(lambda: has_ended(victim) or is_frozen(victim))
        (tmp_path / "go-on").touch()
        learn_next()
        eventually(lambda: api.get(f"/experiments/{experiment}")["open_proposal_id"])
        if fate == signal.SIGKILL:
            eventually(lambda: len(records(node, "scheduler_started")) == 2)
        else:
            victim.resume()
            eventually(lambda: records(node, "learning_run_failed"))

    assert [run["status"] for run in listed(api, experiment, "learning-runs")] == ["failed", "succeeded"]
    assert [proposal["status"] for proposal in listed(api, experiment, "proposals")] == ["approved", "open"]


def test_sigterm_lets_a_run_end(api, serve_after, tmp_path):
    experiment = api.create()
    api.post(f"/experiments/{experiment}/cool-off")

    with serve_after(PAUSE_EACH_RUN) as node:
        eventually((tmp_path / "half-way").exists)
        [worker] = workers(node)
        node.process.terminate()
        eventually(lambda: has_ended(worker))
        (tmp_path / "go-on").touch()

        assert node.process.wait(25) == 0
    assert api.proposal(experiment)["kind"] == "final"
