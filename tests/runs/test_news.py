"""Whatever changes an instance leads to a run that sees it."""

from datetime import timedelta

import pytest

from app.routing.start_outbox import change_outcome
from app.runs.schedule import learn_if_news
from models import writing
from tests.support.api import LONG_AGO, at


@pytest.fixture
def experiment(api):
    experiment = api.create()
    api.approve(experiment)
    api.route("a", started_at=at(0))
    return experiment


@pytest.fixture
def look(app, experiment):
    def look_at(seconds):
        with app.app_context():
            return learn_if_news(experiment, LONG_AGO + timedelta(seconds=seconds))

    return look_at


def seen(api, experiment, figure):
    return sum(each[figure] for each in api.proposal(experiment)["allocation"][0]["evidence"].values())


def test_a_changed_outcome_is_learned(api, app, experiment, look):
    api.complete("a", ended_at=at(10))
    look(20)

    with app.app_context(), writing() as session:
        change_outcome(session.connection(), 1, "completed", "cancelled")

    assert look(30)
    assert seen(api, experiment, "failed") == 1
    assert look(40) is None


def test_an_end_that_lands_as_a_run_starts_is_learned_by_the_next(api, experiment, look):
    api.complete("a", ended_at=at(20.001))
    look(20)
    assert seen(api, experiment, "running") == 1

    assert look(30)
    assert seen(api, experiment, "running") == 0
    assert look(40) is None


def test_the_last_observed_end_is_learned_though_it_lands_as_a_run_starts(api, app):
    experiment = api.create("tickets", history={"observe": 2})
    api.play(2, lambda _: 19.5, process="tickets")

    with app.app_context():
        for seconds in (20, 30):
            learn_if_news(experiment, LONG_AGO + timedelta(seconds=seconds))

    assert api.proposal(experiment)["kind"] == "batch"
