"""Metrics in the learner. Variant 0 is the default."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.learning.data.metric import Metric
from app.learning.learner import advise
from app.simulation.process import Process
from benchmarks.trials.metric_trial import MetricTrial, Source
from tests.support.trials import HOUR, advice_on, evenly, takes, what_if

COST = Metric("cost", share=0.5, wait=8 * HOUR)
GUARD = Metric("rework", guardrail=True)
SETTLED = 100 * HOUR
ALIKE = (takes(1), takes(1))
FINITE = st.floats(allow_nan=False, allow_infinity=False)


def cost(factor=1.0, metric=COST, **options):
    return Source(metric, lambda rng, variant, _: rng.lognormal(4, 0.3, variant.shape) * factor**variant, **options)


def rework(rates=(0.3, 0.3), metric=GUARD, **options):
    return Source(
        metric, lambda rng, variant, _: 1.0 * (rng.random(variant.shape) < np.take(rates, variant)), **options
    )


def reporting(*shares):
    return lambda variant, value: np.take(shares, variant)


def hides_the_worst(hider, above):
    return lambda variant, value: 1.0 - (variant == hider) * (value > above)


def trial_with(source, variants=ALIKE, cases=2000, seed=0, per_hour=40, **setup):
    return MetricTrial(Process([variants], HOUR / per_hour), [source], cases, seed, **setup)


def leads(trial, wait):
    """The second variant's lead in score: among the reports as they come, and as the learner counts it."""
    rows, (metric,) = trial.experience(wait), trial.setup.metrics
    plain = [np.nanmean(metric.score(rows.reports(1)[rows.variant == variant])) for variant in (0, 1)]
    counted = advice_on(rows, replace(trial.setup, metrics=(replace(metric, share=1),))).evidence.mean_reward[0]
    return plain[1] - plain[0], counted[1] - counted[0]


@pytest.mark.parametrize(
    ("history", "higher", "worst_to_best"),
    [([0] * 99 + [1], False, [1, 0]), ([0] * 50, False, [1, 0]), ([1, 4] + [5] * 98, True, [1, 2, 3, 4, 5])],
)
def test_a_history_full_of_ties_still_separates_good_from_bad(history, higher, worst_to_best):
    scores = Metric("m", higher, history=tuple(history)).score(worst_to_best)

    assert (np.diff(scores) > 0).all()
    assert scores[-1] - scores[0] >= 0.29


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(FINITE, min_size=1, max_size=8), st.lists(FINITE, min_size=2, max_size=8), st.booleans())
def test_a_better_value_never_scores_less_and_the_history_averages_the_middle(history, values, higher):
    metric = Metric("m", higher, history=tuple(history))

    scores = metric.score(sorted(values, reverse=not higher))

    assert (np.diff(scores, prepend=0, append=1) >= -1e-12).all()
    assert metric.score(history).mean() == pytest.approx(0.5)


def test_a_value_that_lost_a_digit_is_still_the_historys_best():
    metric = Metric("m", history=(0.1 + 0.2, 1))

    assert metric.score(0.3) == metric.score(0.1 + 0.2) < 1


@pytest.mark.parametrize(("share", "better"), [(0.1, 1), (0.7, 0)])
@pytest.mark.parametrize("reported", [1, 0.3])
def test_the_weight_decides_between_faster_and_cheaper_however_few_report(share, better, reported):
    source = cost(1.4, replace(COST, share=share), chance=reporting(reported, reported))
    advice = evenly(trial_with(source, (takes(1), takes(0.7)), cases=10_000)).advice(SETTLED)

    assert (advice.verdict.winner[0], advice.allocation[0].argmax()) == (better, better)


def test_each_segment_gets_the_variant_that_is_cheaper_there():
    trial = evenly(MetricTrial(Process([ALIKE, ALIKE], HOUR / 40), [cost()], 2000, 0))
    rows = trial.experience(SETTLED)
    rows = replace(rows, metrics=rows.metrics * np.where(rows.segment == rows.variant, 0.7, 1)[:, None])

    assert advise(trial.setup, [rows], np.random.default_rng(0)).verdict.winner.tolist() == [0, 1]


@pytest.mark.parametrize("fate", [{"fails": 0.6}, {"stuck": 0.6}])
def test_cheap_cases_that_fail_or_never_end_earn_nothing(fate):
    source = cost(0.7, replace(COST, share=0.9))
    advice = evenly(trial_with(source, (takes(1), takes(1, **fate)), guardrails=False)).advice(SETTLED)

    assert advice.allocation[0, 0] > 0.95
    assert advice.evidence.mean_reward[0, 1] < 0.4


def test_a_case_slower_than_all_history_still_earns_for_its_metric():
    source = cost(0.1, replace(COST, share=0.9))

    assert evenly(trial_with(source, (takes(1), takes(8)), guardrails=False)).advice(SETTLED).verdict.winner[0] == 1


@pytest.mark.parametrize(
    ("chance", "misleads", "is_uneven"),
    [
        pytest.param(reporting(0.4, 0.4), False, False, id="at random"),
        pytest.param(reporting(1, 0.4), False, True, id="more for the challenger"),
        pytest.param(reporting(0.4, 1), False, True, id="more for the default"),
        pytest.param(hides_the_worst(1, 60), True, True, id="the challenger's bad ones"),
        pytest.param(hides_the_worst(0, 60), True, True, id="the default's bad ones"),
    ],
)
def test_missing_values_favour_neither_of_two_like_variants(chance, misleads, is_uneven):
    trials = [evenly(trial_with(cost(chance=chance), cases=4000, seed=seed)) for seed in range(4)]

    plain, counted = np.mean([leads(trial, SETTLED) for trial in trials], axis=0)

    assert (abs(plain) > 0.08) == misleads
    assert abs(counted) < 0.012
    for advice in (trial.advice(SETTLED) for trial in trials):
        assert advice.verdict.winner[0] == -1
        assert any("fewer of its completed cases" in warning for warning in advice.warnings) == is_uneven


def test_a_slower_variant_does_not_look_cheap_while_its_dear_cases_still_run():
    same_bill = Source(COST, lambda rng, variant, duration: duration / 2**variant)
    trials = [evenly(trial_with(same_bill, (takes(1), takes(2)), seed=seed, per_hour=600)) for seed in range(4)]

    assert np.mean([leads(trial, 0)[0] for trial in trials]) > 0.05
    for trial in trials:
        (cost,) = trial.advice().metrics
        assert abs(cost.difference[0, 1]) < cost.difference_margin[0, 1]


def test_a_dearer_variant_cannot_escape_its_cost_by_reporting_less():
    advice = evenly(trial_with(cost(1.6, chance=reporting(1, 0.3)), (takes(1), takes(0.8)))).advice(SETTLED)

    assert advice.verdict.recommended[0] == 0
    assert advice.allocation[0, 0] > 0.9


def test_a_faster_variant_that_never_reports_is_neither_proven_nor_recommended():
    advice = evenly(trial_with(cost(3, chance=reporting(1, 0)), (takes(1), takes(0.7)))).advice(SETTLED)

    assert (advice.verdict.winner[0], advice.verdict.recommended[0]) == (-1, 0)
    assert "100% fewer" in advice.warnings[0]


def test_shares_are_held_while_a_metric_is_awaited_and_go_by_duration_once_it_is_given_up():
    trial = evenly(trial_with(cost(chance=reporting(0, 0)), (takes(1), takes(0.6)), per_hour=1000))

    awaited, given_up = trial.advice(4 * HOUR), trial.advice(SETTLED)

    assert awaited.allocation[0] == pytest.approx([0.5, 0.5], abs=0.01)
    assert (awaited.warnings, given_up.verdict.winner[0], given_up.allocation[0].argmax()) == ([], -1, 1)
    assert "No completed case has reported cost" in given_up.warnings[0]


def test_late_reports_neither_look_like_a_change_nor_unsettle_the_leader():
    looks = list(trial_with(cost(0.75, delay=8 * HOUR)).play())

    assert min(advice.allocation[0, 1] for advice in looks[6:]) > 0.9
    assert not [advice for advice in looks if advice.warnings or "shifted" in advice.explanations[0]]


def test_intervals_cover_the_truth_and_widen_when_reports_are_few():
    def interval(seed, share):
        found = (
            evenly(trial_with(cost(chance=reporting(share, share)), cases=400, seed=seed)).advice(SETTLED).metrics[0]
        )
        return found.low[0, 0], found.high[0, 0]

    low, high = np.transpose([interval(seed, 0.25) for seed in range(20)])

    assert np.mean((low < np.exp(4.045)) & (np.exp(4.045) < high)) >= 0.85
    assert (high - low).mean() > 1.5 * np.ptp(interval(0, 1))


def test_what_if_does_not_credit_what_missing_reports_could_hide():
    def lead(chance):
        advice = evenly(trial_with(cost(chance=chance))).advice(SETTLED)
        return what_if(advice, np.array([[0.0, 1.0]])).estimate - what_if(advice, np.array([[1.0, 0.0]])).estimate

    assert lead(hides_the_worst(1, 60)) == pytest.approx(lead(reporting(1, 1)), abs=0.015)


@pytest.mark.parametrize("chance", [reporting(1, 1), reporting(0.1, 0.1), hides_the_worst(0, 0), hides_the_worst(1, 0)])
def test_like_variants_are_hardly_ever_proven_apart_or_flagged_however_often_one_looks(chance):
    alarms = 0
    for seed in range(10):
        trial = evenly(trial_with(rework(metric=replace(GUARD, share=0.5), chance=chance), cases=3000, seed=seed))
        looks = [advice_on(trial.experience(SETTLED)[:cases], trial.setup) for cases in (200, 500, 1200, 3000)]
        alarms += any(advice.verdict.winner[0] >= 0 or advice.flags["metric:rework"].any() for advice in looks)

    assert alarms <= 1


def test_a_guardrail_keeps_the_default_as_a_control_until_it_trips():
    trial = trial_with(rework((0.1, 0.3)), (takes(1), takes(0.6)), automatic=True)

    looks = list(trial.play())

    assert any("may do worse on rework" in advice.explanations[0] for advice in looks)
    assert not [each for each in looks if each.verdict.winner[0] == 1 and "may do worse" in each.explanations[0]]
    assert looks[-1].flags["metric:rework"][0].tolist() == [False, True]
    assert (looks[-1].allocation[0].tolist(), looks[-1].verdict.recommended[0]) == ([1, 0], 0)


def test_the_control_ends_once_the_guardrail_is_satisfied():
    looks = list(trial_with(rework((0.1, 0.1)), (takes(1), takes(0.6))).play())

    assert looks[1].allocation[0, 0] == pytest.approx(0.25, abs=0.01)
    assert "v0 keeps 25% until it is clear that rework does not get worse" in looks[1].explanations[0]
    assert looks[-1].allocation[0, 1] > 0.99


def test_a_final_proposal_does_not_recommend_a_suspect():
    advice = evenly(trial_with(rework((0.1, 0.3)), (takes(1), takes(0.5)), cases=200, final=True)).advice(SETTLED)

    assert not advice.flags["metric:rework"].any()
    assert advice.explanations[0].startswith("Keep v0. v1 against v0:")
    assert advice.explanations[0].endswith("v1 may do worse on rework than v0, so it is not recommended.")


@pytest.mark.parametrize("chance", [reporting(1, 0), lambda variant, value: 1 - 0.75 * variant * value])
def test_a_variant_cannot_pass_a_guardrail_by_not_reporting(chance):
    advice = evenly(trial_with(rework((0.1, 0.3), chance=chance), (takes(1), takes(0.5)))).advice(SETTLED)

    assert (advice.verdict.winner[0], advice.verdict.recommended[0]) == (-1, 0)
    assert advice.allocation[0] == pytest.approx([0.5, 0.5])
    assert "v1 reports rework for" in advice.warnings[0]


def test_a_history_in_the_wrong_unit_is_pointed_out():
    trial = evenly(trial_with(cost(), cases=200))
    trial.setup = replace(trial.setup, metrics=(replace(COST, history=(0.5, 0.6)),))

    assert "The history of cost does not separate the variants" in trial.advice(SETTLED).warnings[0]


def test_the_trade_gives_a_yes_or_no_metric_in_cases_of_a_hundred():
    advice = evenly(trial_with(rework((0.1, 0.4)))).advice(SETTLED)

    assert float(re.search(r"rework in (.+) more of 100 cases", advice.trades[0][1])[1]) == pytest.approx(30, abs=5)


def test_the_trade_does_not_call_a_flagged_metric_unclear():
    trial = MetricTrial(Process([ALIKE] * 12, HOUR / 40), [rework((0.1, 0.35))], 900, 0)

    flagged = [text for text in evenly(trial).advice(SETTLED).explanations if "does worse on rework" in text]

    assert len(flagged) >= 10
    assert not any(re.search(r"no clear difference in [^.;]*rework", text) for text in flagged)


def test_the_trade_does_not_state_noise_as_a_difference_in_time():
    assert evenly(trial_with(cost())).advice(SETTLED).trades[0][1] == "no clear difference in time or cost"
