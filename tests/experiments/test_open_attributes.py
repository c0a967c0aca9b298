"""Experiments with open attributes, through the API."""

import csv
import io
from itertools import product

import numpy as np
import pytest
import vowpalwabbit

from tests.support.api import experiment_body
from tests.support.parameters import variants
from tests.support.rules import BRANCHES, LARGE, NORTH, OPEN, dictate, loan, only, played


def many(count, attribute):
    return {f"{next(iter(attribute))}{number}": attribute for number in range(count)}


def rules_of(rows):
    return [row["segment"] for row in rows]


def served(api, key, **context):
    instance = api.route(key, context=context)
    return instance["variant"], instance["segment"], instance["reason"]


def test_settings_that_cannot_work_are_refused(api, subtests):
    api.create("triage")
    for changes, field, words in [
        ({"context": {"a": {"type": "date"}}}, "context.a.type", "'number' or 'category'"),
        ({"context": {"a": {"type": "number", "bins": [1]}}}, "context.a", "exactly one"),
        ({"context": many(51, {"type": "number"})}, "context", "50 open ones"),
        ({"context": many(11, {"values": [1]})}, "context", "10 attributes with values"),
        ({"context": OPEN, "variants": variants()}, "context", "continuous parameters cannot have open"),
        ({"context": OPEN, "follows": "triage"}, "follows", "later decision cannot have open"),
    ]:
        with subtests.test(words):
            problem = api.post("/processes/loans/experiments", experiment_body(**changes), status=422)
            assert problem["field"] == field
            assert words in problem["detail"]

    most = many(50, {"type": "category"}) | many(10, {"values": [1, 2, 3]})
    experiment = api.create(context=most)
    assert api.get(f"/experiments/{experiment}")["settings"]["context"] == most
    assert rules_of(api.proposal(experiment)["allocation"]) == [{}]


def test_a_rule_is_found_proven_and_decided_on(api):
    rng = np.random.default_rng(0)

    def context(_):
        return {"amount": int(rng.integers(10_000)), "branch": str(rng.choice(BRANCHES)), "tier": "gold"}

    def fate(instance):
        suits = instance["context"]["amount"] >= 6000 and instance["context"]["branch"] in ("Leeds", "York")
        return rng.uniform(-10, 10) + (150 if instance["variant"] == "old" else 110 if suits else 190)

    experiment = api.create(
        context=OPEN | {"tier": {"values": ["gold", "plain"]}}, batch_size=300, approval="automatic"
    )
    for first in range(0, 1800, 300):
        api.play(300, fate, first=first, context=context)
        api.learn(experiment, first + 300)
    api.post(f"/experiments/{experiment}/cool-off")
    final = api.learn(experiment, 5000)
    api.post(f"/experiments/{experiment}/decision", {"proposal_id": final["id"]})

    assert final["impact"]["proven"]
    assert {name for rule in rules_of(final["allocation"]) for name in rule} == {"amount", "branch"}
    for amount, branch in product((3000, 5000, 7000, 9000), BRANCHES):
        best = "new" if amount > 6000 and branch in ("Leeds", "York") else "old"
        assert served(api, f"{amount} {branch}", amount=amount, branch=branch.upper(), tier="gold")[0] == best


def test_the_first_matching_rule_of_the_approved_batch_serves_a_case(api, monkeypatch):
    experiment = played(api)
    dictate(monkeypatch, LARGE, NORTH)
    rules = rules_of(api.learn(experiment, 1000)["allocation"])

    policy = api.approve(experiment, batch_size=5, allocation=only("new", "old", "new", rules=rules))

    assert rules == rules_of(policy["allocation"]) == [LARGE, NORTH, {}]
    assert served(api, "a", amount=6000, branch="York") == ("new", LARGE, "batch")
    assert served(api, "b", amount=5999.5, branch=" YORK") == ("old", NORTH, "batch")
    assert served(api, "c", branch="Leeds") == ("old", NORTH, "batch")
    assert served(api, "d", amount="plenty", branch="Derby") == ("new", {}, "batch")
    assert api.route("e")["context"] == {"amount": None, "branch": None}
    assert served(api, "f", amount=7000) == ("old", {}, "no_batch")
    assert api.route("g", context={"branch": "x" * 1001}, status=422)["field"] == "context.branch"


def test_an_instance_keeps_its_rule_when_the_rules_change(api, monkeypatch):
    experiment = played(api)
    for key, rule in (("first", LARGE), ("second", NORTH)):
        dictate(monkeypatch, rule)
        api.learn(experiment, 1000)
        api.approve(experiment)
        api.route(key, context={"amount": 9000, "branch": "York"})

    assert api.route("first")["segment"] == api.complete("first")["segment"] == LARGE
    assert rules_of(api.get("/processes/loans/instances?limit=3")["items"]) == [NORTH, LARGE, {}]
    policies = api.get(f"/experiments/{experiment}/batch-policies")["items"]
    assert [rules_of(policy["allocation"]) for policy in policies] == [[NORTH, {}], [LARGE, {}], [{}]]


def test_declared_attributes_take_part_in_rules_and_still_refuse_other_values(api, monkeypatch):
    experiment = api.create(context={"size": {"bins": [10, 20]}, "branch": {"type": "category"}})
    dictate(monkeypatch, rule := {"size": {"in": ["under 10", "20 or more"]}})
    api.approve(experiment, allocation=only("new", "old", rules=rules_of(api.learn(experiment)["allocation"])))

    assert served(api, "a", size=25) == ("new", rule, "batch")
    assert served(api, "b", size=15) == ("old", {}, "batch")
    assert served(api, "c", branch="York") == ("old", None, "unknown_segment")
    assert api.route("a")["context"] == {"size": "20 or more", "branch": None}


def test_only_the_shares_of_the_proposed_rules_can_be_edited(api, monkeypatch):
    experiment = played(api)
    dictate(monkeypatch, LARGE)
    proposal = f"/proposals/{api.learn(experiment, 1000)['id']}"

    def refusal(*rules):
        body = {"allocation": only(*["new"] * len(rules), rules=rules)}
        return api.post(f"{proposal}/approve", body, status=422)["detail"]

    assert "The proposal has no such rule" in refusal({"amount": {"from": 5000}}, {})
    assert "The rule (all other cases) is missing" in refusal(LARGE)
    estimate = api.post(f"{proposal}/what-if", {"allocation": only("old", "new", rules=[{}, LARGE])})
    assert estimate["edited"]["reward"] > estimate["proposed"]["reward"] > estimate["default"]["reward"]


def test_an_older_proposal_cannot_promote_a_variant_that_newer_rules_flag(api, monkeypatch):
    experiment = played(api)
    dictate(monkeypatch, LARGE)
    older = f"/proposals/{api.learn(experiment, 1000)['id']}"
    dictate(monkeypatch, {"amount": {"from": None, "below": 2000}}, NORTH, flagged=[0])
    api.learn(experiment, 1000)

    refused = api.post(f"{older}/approve", {"allocation": only("old", "new", rules=[LARGE, {}])}, status=409)

    assert "flagged “new” (amount below 2,000)" in refused["detail"]
    api.post(f"{older}/approve", {"allocation": only("new", "old", rules=[LARGE, {}])}, status=201)


def test_a_decision_serves_the_final_rules_and_may_overrule_one(api, monkeypatch):
    fixed = [{"key": "old"}, {"key": "new", "parameters": {"limit": {"min": 3, "max": 3, "initial": 3}}}]
    experiment = played(api, variants=fixed)
    dictate(monkeypatch, LARGE, NORTH)
    api.post(f"/experiments/{experiment}/cool-off")
    api.learn(experiment, 1000)

    decided = api.post(f"/experiments/{experiment}/decision", {"winners": [{"segment": NORTH, "variant": "new"}]})

    assert [(row["segment"], row["variant"]) for row in decided["winners"]] == [
        (LARGE, "new"),
        (NORTH, "new"),
        ({}, "old"),
    ]
    assert served(api, "a", amount=1, branch="leeds") == ("new", NORTH, "decided")
    assert served(api, "b") == ("old", {}, "decided")
    api.post(f"/experiments/{experiment}/stop")
    assert served(api, "c", amount=9000) == ("old", {}, "stopped")
    api.create()
    assert (api.complete("a")["segment"], api.route("a")["parameters"]) == (NORTH, {"limit": 3})
    assert api.call("DELETE", f"/experiments/{experiment}") == {"instances": 203}


def test_an_early_decision_names_a_winner_for_each_of_the_latest_rules(api, monkeypatch):
    experiment = played(api)
    dictate(monkeypatch, LARGE)
    api.learn(experiment, 1000)
    api.post(f"/experiments/{experiment}/cool-off")
    decision, rest = f"/experiments/{experiment}/decision", {"segment": {}, "variant": "old"}

    assert "(amount from 6,000) is missing" in api.post(decision, {"winners": [rest]}, status=422)["detail"]
    api.post(decision, {"winners": [{"segment": LARGE, "variant": "new"}, rest]})
    assert served(api, "a", amount=9000) == ("new", LARGE, "decided")


def test_an_experiment_with_open_attributes_can_be_followed(api):
    experiment = api.create(context=OPEN)
    api.approve(api.create("payout", follows="loans"))
    api.approve(experiment)
    first = api.play(40, lambda _: None, context=loan)

    later = api.play(40, lambda _: None, process="payout")

    assert [each["segment"]["previous_variant"] for each in later] == [each["variant"] for each in first]
    assert (
        sum(each["started"] for row in api.learn(experiment, 50)["allocation"] for each in row["evidence"].values())
        == 40
    )


def test_exports_hold_the_attributes_and_keep_text_harmless(api, monkeypatch):
    experiment = api.create(context=OPEN)
    dictate(monkeypatch, LARGE)
    api.learn(experiment)
    api.approve(experiment, batch_size=3)
    contexts = [{"amount": 7000.5, "branch": "=1|a:b"}, {"branch": "York"}, {"amount": -2, "branch": "=1|A:B"}, {}]
    api.play(4, lambda _: 150, context=contexts.__getitem__)

    text, examples = (
        api.send("GET", f"/experiments/{experiment}/exports/{kind}").text for kind in ("instances", "experience")
    )

    assert [
        (row["rule"], row["context.amount"], row["context.branch"]) for row in csv.DictReader(io.StringIO(text))
    ] == [
        ("1", "7000.5", "'=1|a:b"),
        ("2", "", "York"),
        ("2", "-2.0", "'=1|A:B"),
        ("", "", ""),
    ]
    lines = [example.splitlines() for example in examples.strip().split("\n\n")]
    assert [each[0].removeprefix("shared |Context s0 ") for each in lines] == ["a0:7000.5 a1=0", "a1=1", "a0:-2 a1=0"]
    agent = vowpalwabbit.Workspace("--cb_explore_adf -q CV", quiet=True)
    agent.learn(lines[0])
    assert sum(agent.predict(lines[1])) == pytest.approx(1)
