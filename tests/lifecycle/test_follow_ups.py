"""A follow-up whose default stands for the last decision."""

import csv
import io

import pytest

from tests.support.api import experiment_body
from tests.support.decisions import CUSTOMER, FOLLOW_UP, by_customer, decide, serve_only
from tests.support.rules import LARGE, NORTH, dictate, loan, played

WAIT = {"min": 0, "max": 10, "initial": 5}
TUNED = [{"key": "old", "parameters": {"wait": WAIT}}, {"key": "new", "parameters": {"wait": WAIT}}]
BUSINESS, PRIVATE = {"customer": "business"}, {"customer": "private"}


@pytest.fixture
def decided(api):
    experiment = api.create(context=CUSTOMER, variants=TUNED)
    rows = [
        {"segment": BUSINESS, "variant": "new", "parameters": {"wait": 2}},
        {"segment": PRIVATE, "variant": "old", "parameters": {"wait": 7}},
    ]
    decide(api, experiment, rows)
    return experiment


def served(api, key, context, **fields):
    instance = api.route(key, context=context, **fields)
    return instance["variant"], instance["parameters"], instance.get("counts_for")


def assert_serves_the_decision(api, prefix, reason, more=None, **fields):
    more = more or {}
    assert served(api, f"{prefix}-b", BUSINESS | more, **fields) == ("new", {"wait": 2}, "decided")
    assert served(api, f"{prefix}-p", PRIVATE | more, **fields) == ("old", {"wait": 7}, "decided")
    assert served(api, f"{prefix}-u", more, **fields) == ("old", {"wait": 5}, "decided")
    assert api.route(f"{prefix}-b")["reason"] == reason


def test_the_default_is_the_decision_for_every_reason_and_outlives_the_old_experiment(api, decided):
    north = {"region": "north"}
    heir = api.create(**FOLLOW_UP, context={"region": {"values": ["north"]}})
    api.call("DELETE", f"/experiments/{decided}")

    assert_serves_the_decision(api, "before", "no_batch", north)
    assert_serves_the_decision(api, "unplaced", "unknown_segment")
    serve_only(api, heir, "decided")
    assert_serves_the_decision(api, "batch", "batch", north, unit="customer-7")
    api.post(f"/experiments/{heir}/cool-off")
    assert_serves_the_decision(api, "cooling", "cool_off", north)
    api.post(f"/experiments/{heir}/decision", {"winners": [{"segment": north, "variant": "decided"}]})
    assert_serves_the_decision(api, "decided", "decided", north)
    api.post(f"/experiments/{heir}/stop")
    assert_serves_the_decision(api, "stopped", "stopped", north)


def test_a_holdout_and_a_rollback_go_back_to_the_earlier_decision(api, decided):
    heir = api.create(**FOLLOW_UP)
    decide(api, heir, [{"segment": {}, "variant": "next"}], holdout=0.5)

    instances = api.play(40, lambda _: None, context=lambda _: BUSINESS)
    api.post(f"/experiments/{heir}/rollback")

    answers = {(each["reason"], each["variant"], *each["parameters"].values()) for each in instances}
    assert answers == {("decided", "next"), ("holdout", "new", 2)}
    assert_serves_the_decision(api, "back", "decided")


def test_an_observing_follow_up_watches_the_decision(api, decided):
    api.create(**FOLLOW_UP, history={"observe": 10})

    assert_serves_the_decision(api, "case", "observing")


def test_a_namesake_of_a_winner_is_told_apart_in_lists_exports_and_evidence(api, decided):
    heir = api.create(**FOLLOW_UP | {"variants": [{"key": "decided"}, {"key": "new"}]})
    api.approve(heir)

    instances = api.play(40, lambda _: 120, context=lambda _: BUSINESS)

    counted = [each.get("counts_for", each["variant"]) for each in instances]
    assert {each["variant"] for each in instances} == {"new"}
    assert {(each.get("counts_for"), *each["parameters"].values()) for each in instances} == {("decided", 2), (None,)}
    listed = api.get("/processes/loans/instances?limit=40")["items"][::-1]
    assert [each.get("counts_for", "new") for each in listed] == counted
    export = api.send("GET", f"/experiments/{heir}/exports/instances").text
    rows = list(csv.DictReader(io.StringIO(export)))
    assert [(row["variant"], row["counts_for"]) for row in rows] == [("new", each) for each in counted]
    evidence = api.learn(heir)["allocation"][0]["evidence"]
    assert {key: each["started"] for key, each in evidence.items()} == {key: counted.count(key) for key in evidence}


def test_a_chain_of_follow_ups_asks_each_decision_in_turn(api, decided):
    second = api.create(**FOLLOW_UP, context={"amount": {"bins": [1000]}})
    small, large = {"amount": "under 1000"}, {"amount": "1000 or more"}
    decide(api, second, [{"segment": small, "variant": "next"}, {"segment": large, "variant": "decided"}])

    third = api.create(**FOLLOW_UP | {"variants": [{"key": "decided"}, {"key": "third"}]})
    for each in (decided, second):
        api.call("DELETE", f"/experiments/{each}")

    assert served(api, "small", BUSINESS | {"amount": 5}) == ("next", {}, "decided")
    assert_serves_the_decision(api, "large", "no_batch", {"amount": 5000})
    assert_serves_the_decision(api, "no-amount", "no_batch")
    newer, older = api.get(f"/experiments/{third}")["inherited"]
    assert [(row["segment"], row["variant"]) for row in newer["winners"]] == [(small, "next"), (large, None)]
    assert (older["experiment_id"], older["otherwise"]) == (decided, {"variant": "old", "parameters": {"wait": 5}})


def test_inherited_rules_answer_every_case_as_the_decision_did(api, monkeypatch):
    old = played(api, 40)
    dictate(monkeypatch, LARGE | NORTH, NORTH)
    api.learn(old, as_of=1000)
    decide(api, old, [{"segment": r, "variant": v} for r, v in ((LARGE | NORTH, "new"), (NORTH, "old"), ({}, "new"))])
    contexts = [*map(loan, range(60)), {}, {"amount": "many", "branch": " LEEDS"}, {"amount": 6000, "branch": []}]

    def answers(prefix):
        starts = [{"key": f"{prefix}-{i}", "context": context} for i, context in enumerate(contexts)]
        return [each["variant"] for each in api.bulk("instances", starts)]

    before = answers("before")
    api.create(**FOLLOW_UP, context={"amount": {"values": ["many"]}})

    assert answers("after") == before
    assert set(before) == {"old", "new"}


def test_a_decision_for_all_cases_ends_the_chain(api, decided):
    decide(api, api.create(**FOLLOW_UP), [{"segment": {}, "variant": "next"}])

    heir = api.create(**FOLLOW_UP)

    [only] = api.get(f"/experiments/{heir}")["inherited"]
    assert only["winners"] == [{"segment": {}, "variant": "next", "parameters": {}}]


@pytest.mark.parametrize("between", [FOLLOW_UP, {}])
def test_a_stopped_experiment_in_between_loses_no_decision(api, decided, between):
    api.post(f"/experiments/{api.create(**between)}/stop")
    if between:
        api.call("DELETE", f"/experiments/{decided}")

    api.create(**FOLLOW_UP)

    assert_serves_the_decision(api, "case", "no_batch")


def test_a_later_step_sees_the_winner_that_the_case_ran(api, decided):
    api.create(**FOLLOW_UP)
    review = api.create("review", follows="loans")
    api.route("a", context=BUSINESS)

    assert api.route("a", "review")["segment"] == {"previous_variant": "new"}
    known = api.get(f"/experiments/{review}")["settings"]["context"]["previous_variant"]["values"]
    assert sorted(known) == ["new", "next", "old"]


def test_the_follow_up_of_a_later_step_keeps_its_decision_by_previous_variant(api, decided):
    rows = [{"segment": {"previous_variant": key}, "variant": key} for key in ("old", "new")]
    decide(api, api.create("review", follows="loans"), rows)

    refusal = api.post("/processes/review/experiments", experiment_body(**FOLLOW_UP), status=422)
    api.create("review", follows="loans", **FOLLOW_UP)
    api.route("a", context=BUSINESS)

    assert refusal["field"] == "follows"
    assert api.route("a", "review")["variant"] == "new"


def test_there_must_be_a_decision_and_a_default_without_parameters(api):
    def refusal(status, **changes):
        return api.post("/processes/loans/experiments", experiment_body(inherits=True, **changes), status=status)

    assert "nothing to inherit" in refusal(409)["detail"]
    rolled_back = api.create(context=CUSTOMER)
    decide(api, rolled_back, by_customer("new", "new"))
    assert "no parameters" in refusal(422, variants=TUNED)["detail"]
    api.post(f"/experiments/{rolled_back}/stop")
    assert "nothing to inherit" in refusal(409)["detail"]
