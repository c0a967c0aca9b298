"""An engine's clock is never quite ours. No case may be lost to that, or look quicker than it was."""

from datetime import datetime, timedelta

import pytest

from app.routing import assignment, completions
from tests.support.api import LONG_AGO, at


@pytest.fixture
def experiment(api):
    experiment = api.create()
    api.approve(experiment)
    return experiment


@pytest.fixture
def set_clock(monkeypatch, experiment):
    def set_to(seconds):
        for module in (assignment, completions):
            monkeypatch.setattr(module, "now", lambda: LONG_AGO + timedelta(seconds=seconds))

    set_to(1000)
    return set_to


def duration(instance):
    started_at, ended_at = (datetime.fromisoformat(instance[name]) for name in ("started_at", "ended_at"))
    return (ended_at - started_at).total_seconds()


def times(**seconds):
    return {name: at(value) for name, value in seconds.items() if value is not None}


@pytest.mark.parametrize("behind", [2, 300])
def test_a_slow_clocks_end_is_stored_with_no_duration_and_can_be_repeated(api, experiment, set_clock, behind):
    api.route("a")

    ended = api.complete("a", ended_at=at(1000 - behind), status=200)

    assert (duration(ended), ended["reward"]) == (0, 1)
    assert api.complete("a", ended_at=at(1000 - behind), status=200) == ended
    assert api.get(f"/experiments/{experiment}")["counts"]["running"] == 0


@pytest.mark.parametrize(
    ("routed_start", "reported_start", "reported_end"),
    [
        (1240, None, None),
        (1240, None, 1150),
        (1100, None, 1150),
        (1100, 1100, None),
        (None, 1390, None),
        (None, 1390, 1150),
        (1240, None, 1390),
        (None, 1240, 1390),
        (1240, 1240, 1390),
    ],
)
def test_a_start_in_the_future_neither_shortens_nor_lengthens_a_case(
    api, set_clock, routed_start, reported_start, reported_end
):
    api.route("a", **times(started_at=routed_start))
    set_clock(1150)
    report = times(started_at=reported_start, ended_at=reported_end)

    ended = api.complete("a", **report)

    assert duration(ended) == 150
    set_clock(5000)
    assert api.complete("a", status=200, **report) == ended
    assert api.route("a", status=200, **times(started_at=routed_start)) == ended


@pytest.mark.parametrize(("reported_at", "counted"), [(1000, 10), (1010, 10), (1150, 150), (1400, 210)])
def test_a_fast_clock_is_believed_only_as_far_as_our_own_bears_it_out(api, set_clock, reported_at, counted):
    api.route("a", started_at=at(1200))
    set_clock(reported_at)

    assert duration(api.complete("a", ended_at=at(1210))) == counted


def test_a_run_cannot_take_the_future_for_the_present(api, experiment):
    problem = api.post(f"/experiments/{experiment}/learning-runs", {"as_of": at(4e9)}, status=422)

    assert problem["field"] == "as_of"
    assert api.get(f"/experiments/{experiment}/learning-runs")["items"] == []


def test_a_key_that_is_used_again_after_its_case_ended_is_refused(api, experiment):
    api.route("a", started_at=at(0))
    ended = api.complete("a", ended_at=at(100))
    api.post(f"/experiments/{experiment}/stop")

    problem = api.route("a", started_at=at(401), status=409)

    assert problem["field"] == "key"
    assert "a key of its own" in problem["detail"]
    for retry in ({}, times(started_at=0), times(started_at=400)):
        assert api.route("a", status=200, **retry) == ended


def test_a_running_case_is_answered_whenever_it_is_asked_for(api, experiment):
    first = api.route("a", started_at=at(0))

    assert api.route("a", started_at=at(9000), status=200) == first
