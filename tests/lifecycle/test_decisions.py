import pytest
from sqlalchemy import select

from app.runs.schedule import learn_if_news, scheduled_experiments
from app.runtime import now
from config import Settings
from models import Delivery, db
from tests.support.api import ADMIN_TOKEN
from tests.support.rules import dictate

NEW = [{"segment": {}, "variant": "new"}]


@pytest.fixture
def settings(database_url):
    """Notices are only queued here, and never sent."""
    webhooks = {"ops": {"url": "http://127.0.0.1/never-called", "secret": "unused"}}
    return Settings(database_url=database_url, admin_token=ADMIN_TOKEN, webhooks=webhooks)


@pytest.fixture
def scheduler(app):
    def look(experiment, moment=None):
        with app.app_context():
            learn_if_news(experiment, moment or now())
            return list(db.session.scalars(select(Delivery.message["event"].as_string()).order_by(Delivery.id)))

    return look


def decided(api, decision, **settings):
    experiment = api.create(**settings)
    api.post(f"/experiments/{experiment}/cool-off")
    api.post(f"/experiments/{experiment}/decision", decision)
    return experiment, f"/experiments/{experiment}"


def takes(old, new):
    return lambda case: (old if case["variant"] == "old" else new) + int(case["key"][5:]) * 7 % 20


def test_the_scheduler_is_quiet_until_the_winner_turns_bad_and_then_says_so_once(api, scheduler):
    experiment, path = decided(api, {"winners": NEW, "holdout": 0.2}, cost_per_day=86400)
    api.play(300, takes(160, 120))
    before = scheduler(experiment)

    view = api.get(path)
    assert (view["open_proposal_id"], view["waiting_for"], view["holdout"]) == (None, None, 0.2)
    assert view["realised"]["time_saved"]["estimate"] == pytest.approx(0.8 * 40, rel=0.1)
    assert view["realised"]["money"]["estimate"] == pytest.approx(300 * view["realised"]["time_saved"]["estimate"])

    api.play(300, takes(130, 175), first=300)
    assert scheduler(experiment) == [*before, "winner_turned_bad"]
    assert api.get(path)["waiting_for"] == "review"
    proposal = api.proposal(experiment)
    assert proposal["allocation"][0]["evidence"]["new"]["flags"] == ["turned_worse"]

    api.post(f"/proposals/{proposal['id']}/reject")
    api.play(50, takes(130, 175), first=600)
    assert scheduler(experiment) == [*before, "winner_turned_bad"]
    assert api.get(path)["waiting_for"] is None

    api.learn(experiment)
    assert api.post(f"{path}/decision")["holdout"] is None
    assert api.route("after")["variant"] == "old"


def test_a_holdout_keeps_a_unit_together_and_the_winner_on_its_decided_values(api):
    variants = [{"key": "old"}, {"key": "new", "parameters": {"limit": {"min": 0, "max": 10, "initial": 4}}}]
    winners = [NEW[0] | {"parameters": {"limit": 7}}]
    experiment, path = decided(api, {"winners": winners, "holdout": 0.3}, variants=variants, unit_attribute="customer")

    cases = api.play(200, takes(150, 150), context=lambda i: {"customer": i % 50})

    assert all(len({case["variant"] for case in cases[unit::50]}) == 1 for unit in range(50))
    assert {(case["reason"], case["probability"], *case["parameters"].values()) for case in cases} == {
        ("decided", 0.7, 7),
        ("holdout", 0.3),
    }
    assert api.post(f"{path}/decision", {"holdout": 0})["winners"] == winners
    assert api.route("after", unit=cases[0]["key"])["parameters"] == {"limit": 7}
    assert api.learn(experiment)["kind"] == "final"


def test_repeating_a_decision_changes_nothing(api):
    _, path = decided(api, decision := {"winners": NEW, "holdout": 0.1})
    trail = api.get(f"{path}/audit")

    api.post(f"{path}/decision", decision)

    assert api.get(f"{path}/audit") == trail


def test_cases_keep_the_rule_that_served_them_when_the_decision_changes(api, monkeypatch):
    experiment = api.create(context={"amount": {"type": "number"}})
    path, rules = f"/experiments/{experiment}", [{"amount": {"from": limit, "below": None}} for limit in (10, 20)]
    api.post(f"{path}/cool-off")
    for number, rule in enumerate(rules):
        dictate(monkeypatch, rule)
        api.learn(experiment)
        api.post(f"{path}/decision", {"winners": [{"segment": rule, "variant": "new"}]})
        api.route(f"case-{number}", context={"amount": 50})
    api.post(f"{path}/rollback")
    api.route("case-2", context={"amount": 50})

    cases = api.get("/processes/loans/instances")["items"][::-1]

    assert [(case["segment"], case["variant"]) for case in cases] == [(rules[0], "new"), (rules[1], "new"), ({}, "old")]


def test_a_newer_experiment_ends_the_life_of_a_decision(api, app):
    experiment, path = decided(api, {"winners": NEW, "holdout": 0.1})
    api.learn(experiment)

    newer = api.create()

    for call in ("decision", "rollback", "learning-runs"):
        assert "newer experiment" in api.post(f"{path}/{call}", status=409)["detail"]
    assert api.get(path)["open_proposal_id"] is None
    with app.app_context():
        assert scheduled_experiments() == [newer]


def test_a_stopped_experiment_is_learned_until_its_cases_have_ended(api, app, scheduler):
    experiment = api.create()
    api.approve(experiment)
    api.play(40, lambda case: 150)
    api.post(f"/experiments/{experiment}/stop")

    scheduler(experiment)
    scheduler(experiment)

    latest = api.get(f"/experiments/{experiment}/proposals")["items"][0]
    evidence = api.get(f"/proposals/{latest['id']}")["allocation"][0]["evidence"]
    assert (latest["status"], sum(each["started"] for each in evidence.values())) == ("superseded", 40)
    with app.app_context():
        assert scheduled_experiments() == []


def test_a_flagged_variant_loses_a_standing_share_at_once_and_only_a_limited_batch_retries_it(api, scheduler):
    experiment = api.create(batch_size=10)
    api.approve(experiment, until_next=True)
    api.play(200, lambda case: (150, "failed" if case["variant"] == "new" else "completed"))

    assert scheduler(experiment)[-2:] == ["share_withdrawn", "guardrail_tripped"]

    assert {(case["variant"], case["reason"]) for case in api.play(30, lambda case: 150, first=200)} == {
        ("old", "batch")
    }
    [entry] = api.get(f"/experiments/{experiment}/audit?limit=1")["items"]
    assert (entry["actor"], entry["details"]["variants"]) == ("guardrail", ["new"])
    retry = {"allocation": [{"segment": {}, "probabilities": {"old": 0.5, "new": 0.5}}]}
    approve = f"/proposals/{api.proposal(experiment)['id']}/approve"
    assert "limited size" in api.post(approve, retry | {"until_next": True}, status=422)["detail"]
    api.post(approve, retry, status=201)


def test_an_experiment_that_needs_a_person_says_so(api):
    experiment = api.create(batch_size=5)
    path = f"/experiments/{experiment}"

    def waiting_for_after(call):
        call()
        return api.get(path)["waiting_for"]

    def reject():
        api.post(f"/proposals/{api.proposal(experiment)['id']}/reject")

    assert waiting_for_after(reject) == "next_step"
    assert waiting_for_after(lambda: api.learn(experiment)) == "approval"
    assert waiting_for_after(lambda: api.approve(experiment)) is None
    assert waiting_for_after(lambda: api.learn(experiment)) is None
    assert waiting_for_after(reject) is None
    assert waiting_for_after(lambda: api.play(5, lambda case: 150)) == "next_step"
    assert waiting_for_after(lambda: api.post(f"{path}/cool-off")) is None
    assert waiting_for_after(lambda: api.learn(experiment)) == "decision"
    assert waiting_for_after(reject) == "next_step"
    assert waiting_for_after(lambda: api.post(f"{path}/stop")) is None


@pytest.mark.parametrize("cause", ["flagged", "retired"])
def test_an_experiment_with_only_the_default_left_waits_for_a_person(api, cause):
    experiment = api.create()
    path = f"/experiments/{experiment}"
    api.post(f"/proposals/{api.proposal(experiment)['id']}/approve", {"until_next": True}, status=201)
    if cause == "retired":
        api.post(f"{path}/variants/new/retire")
    else:
        api.play(200, takes(160, 5000))

    api.learn(experiment)
    assert api.get(path)["waiting_for"] == "next_step"
    api.post(f"/proposals/{api.proposal(experiment)['id']}/approve", {"until_next": True}, status=201)
    assert api.get(path)["waiting_for"] == "next_step"
    api.post(f"{path}/variants", {"key": "repaired"}, status=201)
    api.learn(experiment)
    assert api.get(path)["waiting_for"] == "approval"


def test_a_person_hears_when_results_move_while_the_default_is_starved(api, scheduler):
    experiment = api.create()

    def approve(**edits):
        api.post(f"/proposals/{api.proposal(experiment)['id']}/approve", {"until_next": True, **edits}, status=201)

    approve()
    api.play(300, takes(160, 120))
    api.learn(experiment)
    approve(allocation=[{"segment": {}, "probabilities": {"old": 0.001, "new": 0.999}}])
    api.play(100, takes(160, 120), first=300)
    before = scheduler(experiment)
    assert api.get(f"/experiments/{experiment}")["waiting_for"] is None

    api.play(300, takes(160, 180), first=400)

    assert scheduler(experiment) == [*before, "proposal_waiting"]
    assert api.get(f"/experiments/{experiment}")["waiting_for"] == "approval"


def test_no_proof_outlives_the_deletion_of_its_cases(api):
    experiment, path = decided(api, {"winners": NEW, "holdout": 0.3})
    api.play(300, takes(160, 120))
    assert api.learn(experiment)["impact"]["proven"]

    api.call("DELETE", f"{path}/instances")

    assert api.learn(experiment)["impact"] is None


def test_a_stopped_experiment_keeps_its_figures_when_its_cases_are_deleted(api, scheduler):
    experiment = api.create()
    path = f"/experiments/{experiment}"
    api.approve(experiment)
    api.play(60, takes(160, 120))
    api.post(f"{path}/stop")
    scheduler(experiment)
    before = api.get(f"{path}/proposals")

    api.call("DELETE", f"{path}/instances")
    scheduler(experiment)

    assert api.get(f"{path}/proposals") == before
