"""Continuous parameters through the API."""

import csv
import io
import json
from statistics import NormalDist, mean, stdev

import pytest

from app.proposals.content import says_the_same
from tests.support.api import experiment_body
from tests.support.parameters import BEST_WAIT, CUSTOMERS, WAIT, tuned_experiment, variants

GOV = {"customer": "gov"}


def only(variant, segment=None, **parameters):
    shares = {"old": 0, "new": 0} | {variant: 1}
    return {"segment": segment or {}, "probabilities": shares, "parameters": {variant: parameters}}


def route(api, count):
    return api.bulk("instances", [{"key": f"k{number}"} for number in range(count)])


def waits(proposal, number="mean"):
    return {row["segment"]["customer"]: row["parameters"]["new"]["wait"][number] for row in proposal["allocation"]}


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"wait": WAIT | {"min": 80}}, "wait.max: Must not be below"),
        ({"wait": WAIT | {"initial": 73}}, "wait.initial: Must lie between"),
        ({"wait": {"min": 1, "max": 2}}, "required"),
        ({"wait": WAIT | {"max": 1e300}}, "less than or equal"),
        ({"wait": {"min": 1, "max": 1 + 1e-12, "initial": 1}}, "wait.max: Is too close"),
        ({"variantry_variant": WAIT}, "holds the variant"),
        ({f"p{number}": WAIT for number in range(10)}, "11 continuous parameters; the limit is 10"),
    ],
)
def test_a_bad_declaration_is_refused_with_its_cause(api, parameters, cause):
    body = experiment_body(variants=variants(old={"limit": WAIT}, new=parameters))

    assert cause in api.post("/processes/loans/experiments", body, status=422)["detail"]


def test_an_experiment_without_parameters_never_hears_of_them(api):
    experiment = api.create()

    shown = [api.proposal(experiment), api.approve(experiment), api.get(f"/experiments/{experiment}")]

    assert "parameters" not in json.dumps(shown)


def test_a_batch_serves_the_approved_mean_with_independent_noise_of_the_approved_scale(api):
    fixed = {"min": 3, "max": 3, "initial": 3}
    experiment = api.create(variants=variants(new={"wait": WAIT, "retries": fixed, "limit": WAIT}))
    edit = {"mean": 36, "scale": 5}
    api.approve(experiment, batch_size=1000, allocation=[only("new", wait=edit, limit=edit)])

    instances = route(api, 1000)

    values = [each["parameters"]["wait"] for each in instances]
    assert (mean(values), stdev(values)) == pytest.approx((36, 5), abs=0.8)
    assert stdev(each["parameters"]["wait"] - each["parameters"]["limit"] for each in instances) > 6
    assert {each["parameters"]["retries"] for each in instances} == {3}
    assert instances[0]["draws"].keys() == {"wait", "limit"}
    assert instances[0]["draws"]["wait"]["density"] == pytest.approx(NormalDist(36, 5).pdf(values[0]))
    assert route(api, 1000) == instances


def test_clipping_puts_mass_on_the_bound(api):
    experiment = api.create(variants=variants())
    api.approve(experiment, batch_size=400, allocation=[only("new", wait={"mean": 1, "scale": 5})])

    draws = [each["draws"]["wait"] for each in route(api, 400)]

    assert min(each["value"] for each in draws) == 1
    assert 150 < draws.count({"value": 1, "mean": 1, "scale": 5, "mass": 0.5}) < 250


def test_outside_a_batch_the_default_gets_its_approved_mean_and_once_stopped_its_initial_value(api):
    def served(key, context=GOV):
        instance = api.route(key, context=context)
        assert instance["draws"] == {}
        return instance["reason"], instance["parameters"]["wait"]

    experiment = api.create(variants=variants(old={"wait": WAIT}), context=CUSTOMERS)
    assert served("before") == ("no_batch", 24)
    rows = [only("old", {"customer": "public"}), only("old", GOV, wait={"mean": 30})]
    api.approve(experiment, batch_size=1, allocation=rows)
    assert api.route("inside", context=GOV)["draws"]["wait"]["mean"] == 30

    assert served("between") == ("no_batch", 30)
    assert served("other", {"customer": "public"}) == ("no_batch", 24)
    assert served("stranger", {}) == ("unknown_segment", 24)
    api.post(f"/experiments/{experiment}/cool-off")
    assert served("cooling") == ("cool_off", 30)
    api.post(f"/experiments/{experiment}/stop")
    assert served("after") == ("stopped", 24)


@pytest.mark.parametrize(
    ("parameters", "field"),
    [
        ({"new": {"wait": {"mean": 73}}}, "new.wait.mean"),
        ({"new": {"wait": {"scale": -1}}}, "new.wait.scale"),
        ({"new": {"wait": {"scale": 72}}}, "new.wait.scale"),
        ({"new": {"wait": {"scale": 1e-320}}}, "new.wait.scale"),
        ({"new": {"wait": {"sigma": 2}}}, "new.wait.sigma"),
        ({"new": {"pause": {"mean": 2}}}, "new.pause"),
        ({"old": {"retries": {"mean": 3}}}, "old.retries"),
        ({"newer": {}}, "parameters"),
    ],
)
@pytest.mark.parametrize("call", ["approve", "what-if"])
def test_a_bad_edit_is_refused_and_approves_nothing(api, call, parameters, field):
    experiment = api.create(variants=variants(old={"retries": {"min": 3, "max": 3, "initial": 3}}))

    problem = api.post(f"/proposals/1/{call}", {"allocation": [only("new") | {"parameters": parameters}]}, status=422)

    assert problem["field"].endswith(field)
    assert api.proposal(experiment)["status"] == "open"


def test_an_edit_is_audited_and_is_where_the_next_proposal_starts(api):
    experiment = api.create(variants=variants())
    [row] = api.proposal(experiment)["allocation"]
    proposed, edited = row["parameters"], {"new": {"wait": {"mean": 40, "scale": 0}}}

    policy = api.approve(experiment, allocation=[row | {"parameters": edited}])

    [edit] = api.get(f"/experiments/{experiment}/audit")["items"][0]["details"]["edits"]
    assert (edit["proposed_parameters"], edit["approved_parameters"]) == (proposed, edited)
    assert proposed["new"]["wait"]["mean"] == 24
    assert policy["allocation"][0]["parameters"] == edited
    assert {each["parameters"].get("wait") for each in api.play(100, lambda _: 150)} == {None, 40}
    assert api.learn(experiment, 1000)["allocation"][0]["parameters"]["new"]["wait"]["mean"] == 40


def test_each_segment_is_tuned_and_a_decision_fixes_the_values(api):
    experiment = tuned_experiment(api)
    assert waits(api.proposal(experiment)) == pytest.approx(BEST_WAIT, abs=7)
    assert all(0 < scale < 15 for scale in waits(api.proposal(experiment), "scale").values())
    api.post(f"/experiments/{experiment}/cool-off")
    final = api.learn(experiment, 2000)
    assert waits(final, "scale") == {"public": 0, "gov": 0}

    def decide(wait, status):
        winners = [{"segment": GOV, "variant": "new", "parameters": {"wait": wait}}]
        return api.post(f"/experiments/{experiment}/decision", {"winners": winners}, status=status)

    assert decide(100, 422)["field"] == "winners.0.parameters.wait"
    decided = decide(48.5, None)

    values = [{"wait": waits(final)["public"]}, {"wait": 48.5}]
    assert [winner["parameters"] for winner in decided["winners"]] == values
    assert [api.route(name, context={"customer": name})["parameters"] for name in ("public", "gov")] == values
    audited = api.get(f"/experiments/{experiment}/audit")["items"][0]["details"]["winners"]
    assert [each.get("proposed_parameters") for each in audited] == [None, {"wait": waits(final)["gov"]}]


def test_an_early_decision_fixes_the_approved_mean(api):
    experiment = api.create(variants=variants())
    api.approve(experiment, allocation=[only("new", wait={"mean": 30})])
    api.post(f"/experiments/{experiment}/cool-off")

    api.post(f"/experiments/{experiment}/decision", {"winners": [{"segment": {}, "variant": "new"}]})

    assert api.route("a")["parameters"] == {"wait": 30}


def test_of_several_parameters_only_the_one_that_matters_moves(api):
    experiment = api.create(variants=variants(old={"wait": WAIT}, new={"limit": WAIT, "wait": WAIT}))
    api.approve(experiment, batch_size=600)
    api.play(600, lambda instance: 190 - instance["parameters"]["wait"] if instance["variant"] == "new" else 150)

    [row] = api.learn(experiment, 2000)["allocation"]

    assert row["parameters"]["new"]["wait"]["mean"] > 65
    assert row["parameters"]["old"]["wait"]["mean"] == 24
    assert row["responses"]["new"]["limit"]["effect"] < row["responses"]["new"]["wait"]["effect"]


def test_a_moved_mean_is_news_and_a_nudged_one_is_not(api):
    proposal = api.proposal(api.create(variants=variants()))
    [row] = proposal["allocation"]

    def with_mean(value):
        gaussian = row["parameters"]["new"]["wait"] | {"mean": value}
        return proposal | {"allocation": [row | {"parameters": {"new": {"wait": gaussian}}}]}

    assert says_the_same(proposal, with_mean(24.5))
    assert not says_the_same(proposal, with_mean(50))


def test_the_export_has_each_value_and_what_weighs_it(api):
    experiment = api.create(variants=variants())
    api.approve(experiment, allocation=[only("new")])
    instance = api.route("a")

    [row] = csv.DictReader(io.StringIO(api.send("GET", f"/experiments/{experiment}/exports/instances").text))

    assert [json.loads(row[name]) for name in ("parameters", "draws")] == [instance["parameters"], instance["draws"]]
