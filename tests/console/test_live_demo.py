from datetime import timedelta

import pytest

from app.demo import live_demo
from app.reporting.adjacent_steps import processes_to_follow
from app.runs.schedule import scheduled_experiments
from app.runtime import now


@pytest.fixture
def tick(app):
    """Runs the scheduler's step a number of times, each a minute later than the last."""
    minutes = iter(range(1, 10_000))

    def tick(times):
        for _ in range(times):
            with app.app_context():
                live_demo.tick_demos(now() + timedelta(minutes=next(minutes)))

    return tick


def test_the_demo_waits_for_each_approval_and_ends_in_a_decision(app, admin, api, tick):
    tick(1)
    admin.press("Try the live demo")
    tick(3)
    assert "Day 1 " in admin.open("/experiments/1").text

    for batch in (1, 2):
        admin.follow("Review proposal").press("Approve")
        tick(15)
        assert api.get("/experiments/1")["counts"]["started"] == 100 * batch
        admin.open("/experiments/1")
    assert "Overdue 0" in admin.text

    admin.follow("Start cool-off").press("Start the cool-off")
    tick(60)
    admin.open("/").follow("Decide").press("Make this decision")
    assert "Cases compared200" in admin.text
    with app.app_context():
        assert scheduled_experiments() == []


def test_a_demo_left_to_itself_cools_off(admin, api, tick, monkeypatch):
    monkeypatch.setattr(live_demo, "LONGEST_RUN", timedelta(days=8))
    admin.press("Try the live demo")
    api.call("PATCH", "/experiments/1", {"approval": "automatic"})

    tick(70)

    assert api.get("/experiments/1")["counts"]["started"] > 100
    assert api.proposal(1)["kind"] == "final"


def test_a_tick_is_played_once_however_many_nodes_try(app, admin):
    admin.press("Try the live demo").follow("Review proposal").press("Approve")

    with app.app_context():
        at = now()
        for _ in range(3):
            live_demo.tick_demos(at)

        clock = live_demo.demo_clock(1)
        assert clock.present - clock.opened_at == live_demo.STRIDE


def test_the_demo_is_not_offered_as_an_earlier_step(app, admin, api):
    admin.press("Try the live demo")
    api.create("triage")

    with app.app_context():
        assert processes_to_follow() == ["triage"]
