"""Metrics through the API: from declaring them to proposals and exports."""

import csv
import io
import sys
from datetime import timedelta

import pytest

from app.runs.schedule import learn_if_news
from tests.support.api import LONG_AGO, at, experiment_body

COST = {"better": "lower", "weight": 1, "history": list(range(50, 151))}
REWORK = {"better": "lower", "guardrail": True}
LATER = 100_000  # Seconds, by which every case has ended and every wait has run out.


def started(api, cases=400, fate=lambda instance: 150, **settings):
    experiment = api.create(batch_size=cases, **settings)
    api.approve(experiment)
    return experiment, api.play(cases, fate)


def report(api, instances, **values):
    """Each value is a function of the instance's variant and number. It gives None for no report."""
    sent = [
        {"key": each["key"], "metrics": metrics}
        for number, each in enumerate(instances)
        if (metrics := {name: v for name, value in values.items() if (v := value(each["variant"], number)) is not None})
    ]
    assert not [result for result in api.bulk("completions", sent) if "error" in result]


def quicker_when_new(instance):
    return 140 if instance["variant"] == "new" else 150


def dearer_when_new(variant, number):
    return (130 if variant == "new" else 80) + number % 2


@pytest.mark.parametrize(
    ("declared", "field", "cause"),
    [
        ({"cost": {"weight": 1, "history": [1]}}, "metrics.cost.better", "required"),
        ({"cost": {"better": "lower", "weight": 1}}, "metrics.cost", "needs a history"),
        ({"cost": {"better": "lower", "history": [1]}}, "metrics.cost", "give it a weight"),
        ({"cost": COST | {"weight": -1}}, "metrics.cost.weight", "greater than or equal to 0"),
        ({"cost": COST | {"history": [1, "2"]}}, "metrics.cost.history.1", "number"),
        ({'a"b': REWORK}, "metrics", "double quote"),
        ({f"m{i}": REWORK for i in range(6)}, "metrics", "at most 5"),
    ],
)
def test_a_bad_declaration_is_refused_with_its_cause(api, declared, field, cause):
    problem = api.post("/processes/loans/experiments", experiment_body(metrics=declared), status=422)

    assert problem["field"].startswith(field)
    assert cause in problem["detail"]


def test_an_experiment_without_metrics_shows_no_trace_of_them(api):
    experiment, instances = started(api, 20)
    api.learn(experiment, LATER)
    report(api, instances, cost=dearer_when_new)

    assert "metrics" not in api.get(f"/experiments/{experiment}")["settings"]
    assert not {"metrics", "trade"} & api.learn(experiment, LATER)["allocation"][0]["evidence"]["new"].keys()


def test_a_long_history_is_condensed_and_keeps_its_ties(api):
    experiment = api.create(metrics={"rework": COST | {"history": [0] * 9000 + [1] * 1000}})

    kept = api.get(f"/experiments/{experiment}")["settings"]["metrics"]["rework"]["history"]

    assert (len(kept), set(kept)) == (201, {0, 1})
    assert sum(kept) / len(kept) == pytest.approx(0.1, abs=0.005)


def test_the_instance_earns_for_duration_and_metric_and_nothing_if_it_fails(api):
    api.create(metrics={"cost": COST | {"weight": 3}})
    for key in ("cheap", "failed"):
        api.route(key, started_at=at(0))

    unreported = api.complete("cheap", ended_at=at(102))
    reported = api.complete("cheap", metrics={"cost": 10})
    failed = api.complete("failed", ended_at=at(102), outcome="failed", metrics={"cost": 10})

    assert unreported["reward"] == pytest.approx(0.25 * 0.77 + 0.75 * 0.5)
    assert reported["reward"] == pytest.approx(0.25 * 0.77 + 0.75 * 1)
    assert failed["reward"] == 0


@pytest.mark.parametrize("name", ["cost", "Kosten in € (netto)", "a.b[0]'; --%s :x"])
def test_the_proposal_shows_the_trade_and_goes_by_the_combined_reward(api, name):
    experiment, instances = started(api, fate=quicker_when_new, metrics={name: COST})
    report(api, instances, **{name: lambda variant, number: 130 if variant == "new" else 80})

    [row] = api.learn(experiment, LATER)["allocation"]

    old, new = row["evidence"].values()
    assert (row["winner"], row["probabilities"]["old"] > 0.9) == ("old", True)
    assert (old["trade"], new["trade"].replace("49.9", "50")) == (None, f"10 s faster, 50 more {name} per case")
    assert f"new against old: {new['trade']}." in row["explanation"]
    assert new["metrics"][name]["low"] < new["metrics"][name]["mean"] == pytest.approx(130, abs=0.1)
    assert new["metrics"][name]["reported"] == 1
    assert old["mean_reward"] == pytest.approx(api.complete(key_of(instances, "old"))["reward"], abs=0.001)


def key_of(instances, variant):
    return next(each["key"] for each in instances if each["variant"] == variant)


def test_what_if_and_the_exports_agree_with_the_instances_rewards(api):
    experiment, instances = started(api, 40, quicker_when_new, metrics={"cost": COST})
    report(api, instances, cost=lambda variant, number: 130 if variant == "new" else 80)
    earns = {variant: api.complete(key_of(instances, variant))["reward"] for variant in ("old", "new")}
    only_new = {"allocation": [{"segment": {}, "probabilities": {"old": 0, "new": 1}}]}

    estimates = api.post(f"/proposals/{api.learn(experiment, LATER)['id']}/what-if", only_new)
    table = api.send("GET", f"/experiments/{experiment}/exports/instances").text
    examples = api.send("GET", f"/experiments/{experiment}/exports/experience").text

    assert [estimates[name]["reward"] for name in ("default", "edited")] == pytest.approx(
        list(earns.values()), abs=0.005
    )
    assert {
        (r["variant"], float(r["reward"]), float(r["metrics.cost"])) for r in csv.DictReader(io.StringIO(table))
    } == {
        ("old", earns["old"], 80),
        ("new", earns["new"], 130),
    }
    costs = sorted({float(line.split(":")[1]) for line in examples.splitlines() if line.startswith("0:")})
    assert costs == pytest.approx([1 - earns["old"], 1 - earns["new"]], abs=1e-5)


def test_a_run_does_not_see_the_metrics_of_cases_that_end_after_its_moment(api):
    experiment, instances = started(api, 40, metrics={"cost": COST})
    report(api, instances, cost=dearer_when_new)

    before, after = (api.learn(experiment, moment)["allocation"][0]["evidence"]["new"] for moment in (140, 200))

    assert before["metrics"]["cost"] == dict.fromkeys(("mean", "low", "high", "reported"))
    assert after["metrics"]["cost"]["mean"] == pytest.approx(130.5, abs=1.5)


@pytest.mark.parametrize(("declared", "is_news"), [({"cost": COST}, True), ({}, False)])
def test_a_late_metric_is_news_once_and_only_where_it_is_declared(app, api, declared, is_news):
    experiment, instances = started(api, 40, metrics=declared)
    api.learn(experiment, LATER)

    def has_run():
        with app.app_context():
            return learn_if_news(experiment, LONG_AGO + timedelta(seconds=LATER)) is not None

    assert not has_run()
    report(api, instances, cost=dearer_when_new)
    assert has_run() == is_news
    report(api, instances, cost=dearer_when_new)
    assert not has_run()


def test_the_final_proposal_waits_for_a_metric_but_not_for_ever(app, api):
    experiment, _ = started(api, 100, quicker_when_new, metrics={"cost": COST | {"wait": 1000}})
    api.post(f"/experiments/{experiment}/cool-off")

    waiting = api.post(f"/experiments/{experiment}/learning-runs", {"as_of": at(1200)})
    with app.app_context():
        learn_if_news(experiment, LONG_AGO + timedelta(seconds=1260))
    final = api.proposal(experiment)

    assert waiting["proposal"] is None
    assert "yet to report metrics" in waiting["note"]
    assert (final["kind"], final["allocation"][0]["winner"]) == ("final", None)
    assert "No completed case has reported cost" in final["warnings"][0]


def test_the_final_proposal_comes_as_soon_as_every_metric_has(api):
    experiment, instances = started(api, 20, metrics={"cost": COST | {"wait": LATER}, "shown": {"better": "lower"}})
    report(api, instances, cost=dearer_when_new)
    api.post(f"/experiments/{experiment}/cool-off")

    assert api.learn(experiment, 200)["kind"] == "final"


def test_automatic_approval_takes_a_flagged_variant_out_even_with_other_guardrails_off(api):
    experiment = api.create(approval="automatic", guardrails=False, metrics={"rework": REWORK})
    instances = api.play(400, quicker_when_new)
    report(api, instances, rework=lambda variant, number: int(variant == "new" and number % 2))

    [row] = api.learn(experiment, LATER)["allocation"]

    assert row["evidence"]["new"]["flags"] == ["metric:rework"]
    assert "new does worse on rework than old, so it is taken out of traffic" in row["explanation"]
    assert {each["variant"] for each in api.play(200, lambda instance: None, first=400)} == {"old"}


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_largest_numbers_overflow_nothing(api):
    most = sys.float_info.max
    experiment, instances = started(api, 60, metrics={"cost": COST | REWORK | {"history": [-most, 5e-324, most]}})
    report(api, instances, cost=lambda variant, number: (most, -most, 5e-324)[number % 3])

    [row] = api.learn(experiment, LATER)["allocation"]

    assert sum(row["probabilities"].values()) == pytest.approx(1)
    assert None not in row["evidence"]["new"]["metrics"]["cost"].values()
    assert 0 < row["evidence"]["new"]["mean_reward"] < 1


def test_a_parameter_is_tuned_by_the_combined_reward(api):
    variants = [{"key": "old"}, {"key": "new", "parameters": {"discount": {"min": 0, "max": 100, "initial": 50}}}]
    experiment, instances = started(api, 600, variants=variants, metrics={"cost": COST})
    report(api, instances, cost=lambda variant, number: 50 + instances[number]["parameters"].get("discount", 50))

    assert api.learn(experiment, LATER)["allocation"][0]["parameters"]["new"]["discount"]["mean"] < 35


def test_a_late_metric_of_the_case_teaches_its_later_step(api):
    _, cases = started(api, 300, lambda instance: None)
    later = api.create("review", follows="loans", batch_size=300, metrics={"cost": COST})
    api.approve(later)
    steps = api.play(300, lambda instance: None, process="review")
    api.bulk("completions", [{"key": case["key"], "ended_at": at(number + 150)} for number, case in enumerate(cases)])
    report(api, steps, cost=lambda variant, number: 70 if variant == "new" else 130)

    assert [row["recommended"] for row in api.learn(later, LATER)["allocation"]] == ["new", "new"]
    assert api.proposal(later)["allocation"][0]["evidence"]["new"]["metrics"]["cost"]["reported"] == 1
