import signal
import threading
import time
from datetime import timedelta

import pytest

from app.jobs import scheduler
from app.jobs.scheduler import learn_next
from app.runs import findings
from app.runs.schedule import claim_due, learn_if_news
from app.runtime import now
from tests.support.api import LONG_AGO, at
from tests.support.live import eventually


@pytest.fixture
def drain(app):
    def learn_all_that_is_due():
        with app.app_context():
            while learn_next():
                pass

    return learn_all_that_is_due


def listed(api, experiment, what):
    return api.get(f"/experiments/{experiment}/{what}")["items"]


def test_learning_is_due_when_the_batch_fills(api, drain):
    experiment = api.create(batch_size=2)
    api.approve(experiment)
    drain()

    api.route("a")
    drain()
    assert listed(api, experiment, "learning-runs") == []

    api.route("b")
    drain()
    assert api.proposal(experiment)["id"] == listed(api, experiment, "learning-runs")[0]["proposal_id"]


def test_a_due_experiment_is_claimed_once_per_interval(api, app):
    experiment, moment = api.create(), now()

    with app.app_context():
        claims = [claim_due(moment + timedelta(seconds=seconds)) for seconds in (1, 2, 302)]

    assert claims == [experiment, None, experiment]


def test_without_news_there_is_no_run_and_mere_waiting_piles_up_no_proposals(api, app):
    experiment = api.create()
    api.approve(experiment)
    api.route("a", started_at=at(0))

    def look(seconds):
        with app.app_context():
            return learn_if_news(experiment, LONG_AGO + timedelta(seconds=seconds))

    assert all(look(seconds) for seconds in (10, 11, 12))
    assert len(listed(api, experiment, "proposals")) == 2

    api.complete("a", ended_at=at(15))
    assert look(20)
    assert look(30) is None
    assert len(listed(api, experiment, "proposals")) == 3


def test_a_rejected_proposal_does_not_come_back_without_news(api, drain):
    experiment = api.create()
    api.post(f"/proposals/{api.proposal(experiment)['id']}/reject", {"comment": "not yet"})

    drain()

    api.get(f"/experiments/{experiment}/proposal", status=404)


def test_cool_off_and_calling_it_off_each_lead_to_a_proposal(api, drain):
    experiment = api.create()

    for act, kind in (("cool-off", "final"), ("resume", "batch"), ("cool-off", "final")):
        api.post(f"/experiments/{experiment}/{act}")
        drain()
        assert api.proposal(experiment)["kind"] == kind


def test_a_failed_run_is_visible_and_holds_up_no_other(api, drain, monkeypatch):
    broken = api.create(batch_size=1, variants=[{"key": "old"}, {"key": "broken"}])
    sound, advise = api.create("tickets", batch_size=1), findings.advise
    for experiment, process in ((broken, "loans"), (sound, "tickets")):
        api.approve(experiment)
        api.route("a", process)

    def fail_for_one(setup, *rest):
        if "broken" in setup.variants:
            raise MemoryError("no room")
        return advise(setup, *rest)

    monkeypatch.setattr(findings, "advise", fail_for_one)
    drain()

    [failed] = listed(api, broken, "learning-runs")
    assert (failed["status"], failed["note"]) == ("failed", "MemoryError: no room")
    assert api.proposal(sound)["status"] == "open"


def test_serve_learns_by_itself_when_a_batch_fills(live):
    experiment = live.api.create(batch_size=60)
    live.api.approve(experiment)

    live.api.play(60, lambda _: 150)

    assert eventually(lambda: live.api.get(f"/experiments/{experiment}")["open_proposal_id"])
    assert listed(live.api, experiment, "learning-runs")[0]["started_by"] == "scheduler"


def test_a_signal_that_lands_on_another_thread_stops_the_scheduler(app, monkeypatch):
    stop, was_heeded = threading.Event(), []

    def signal_this_thread():
        time.sleep(0.1)  # Until the main thread waits.
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)
        was_heeded.append(stop.wait(20))
        stop.set()

    monkeypatch.setattr(scheduler, "STEPS", [signal_this_thread])
    previous = signal.signal(signal.SIGUSR1, lambda *_: stop.set())

    scheduler.run_scheduler(app, stop)

    signal.signal(signal.SIGUSR1, previous)
    assert was_heeded == [True]
