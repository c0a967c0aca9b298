"""The learner's own tests show the method. These show that the database gives it the truth."""

from datetime import timedelta

import numpy as np
import pytest

from app.errors import Conflict
from app.experience import instances
from app.learning.data.experience import Status
from app.runs import findings, learning_run
from app.runs.lease import LEASE, AlreadyLearning, finish_run, leased_run
from app.runtime import now
from app.server.factory import create_app
from models import LearningRun, db, writing
from tests.support.api import LONG_AGO, Api, at


def share_of_new(proposal, segment=0):
    return proposal["allocation"][segment]["probabilities"]["new"]


def test_opposite_winners_are_found_among_three_categories_with_awkward_names(api):
    tiers = ["tier:2", "a|b", "c d"]
    experiment = api.create(context={"Orga": {"values": tiers}}, batch_size=600)
    api.approve(experiment)

    def fate(instance):
        return 110 if (instance["variant"] == "new") == (instance["segment"]["Orga"] == "a|b") else 190

    api.play(600, fate, context=lambda i: {"Orga": tiers[i % 3]})

    proposal = api.learn(experiment)
    assert [round(share_of_new(proposal, segment)) for segment in range(3)] == [0, 1, 0]


@pytest.mark.parametrize("fate", [None, (1, "cancelled"), (1, "failed")])
def test_a_variant_that_never_completes_is_not_promoted(api, fate):
    experiment = api.create()
    api.approve(experiment)
    api.play(100, lambda instance: fate if instance["variant"] == "new" else 150)

    assert share_of_new(api.learn(experiment)) < 0.1


def test_experience_holds_batch_instances_as_they_stood_with_the_served_probability(api, app, monkeypatch):
    monkeypatch.setattr(instances, "CHUNK_ROWS", 2)
    experiment = api.create()
    api.route("before any batch", started_at=at(0))
    api.approve(experiment, allocation=[{"segment": {}, "probabilities": {"old": 0.3, "new": 0.7}}])
    fates = iter([10, (20, "cancelled"), (5, "void"), 500, None])
    served = api.play(5, lambda _: next(fates))
    api.route("later", started_at=at(101))

    with app.app_context():
        chunks = list(instances.read_experience(experiment, LONG_AGO + timedelta(seconds=100), variants=2))

    def column(name):
        return np.concatenate([getattr(chunk, name) for chunk in chunks]).tolist()

    assert column("duration") == [10, 20, 97, 96]
    assert column("status") == [Status.COMPLETED, Status.FAILED, Status.RUNNING, Status.RUNNING]
    assert column("probability") == [{"old": 0.3, "new": 0.7}[served[i]["variant"]] for i in (0, 1, 3, 4)]


def test_a_restart_and_another_experiment_change_nothing(api, settings):
    experiment, other = api.create(), api.create("tickets")
    api.approve(experiment)
    api.approve(other)
    api.play(60, lambda instance: 140 + 3 * len(instance["key"]))
    api.play(100, lambda instance: 110 if instance["variant"] == "new" else 190, process="tickets")
    before = api.learn(experiment, as_of=500)
    api.learn(other)

    restarted = create_app(settings)
    restarted.testing = True

    assert Api.in_process(restarted).learn(experiment, as_of=500)["allocation"] == before["allocation"]


def test_one_run_at_a_time_per_experiment(api, app):
    experiment, other = api.create(), api.create("tickets")

    with app.app_context(), leased_run(experiment, now(), "test"):
        with pytest.raises(AlreadyLearning):
            learning_run.learn(experiment, now(), "test", may_repeat=True)
        assert learning_run.learn(other, now(), "test", may_repeat=True)


def test_a_silent_run_is_taken_over_and_can_no_longer_write(api, app):
    experiment = api.create()

    with app.app_context(), leased_run(experiment, now(), "test") as silent:
        with writing():
            db.session.get(LearningRun, silent).alive_at = now() - LEASE * 2
        learning_run.learn(experiment, now(), "test", may_repeat=True)

        with pytest.raises(Conflict), writing():
            finish_run(silent)

    listed = api.get(f"/experiments/{experiment}/learning-runs")["items"]
    assert [run["status"] for run in listed] == ["succeeded", "failed"]


def test_a_stop_during_a_run_wins(api, monkeypatch):
    experiment, advise = api.create(approval="automatic"), findings.advise

    def stop_then_advise(*arguments):
        api.post(f"/experiments/{experiment}/stop")
        return advise(*arguments)

    monkeypatch.setattr(findings, "advise", stop_then_advise)

    assert api.learn(experiment) is None
    assert api.route("a")["reason"] == "stopped"
