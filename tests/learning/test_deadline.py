from dataclasses import replace

import numpy as np
import pytest

from app.learning.inference.guardrails import check_guardrails
from app.learning.policy.shares import CONTROL
from app.simulation.process import Behaviour
from benchmarks.deadlines import DEADLINE, USUAL, play, quick_or_late
from tests.support.trials import HOUR, SETUP, advice_on, evenly, instances, takes, trial_of


@pytest.mark.parametrize("per_day", [24, 120])
def test_a_variant_with_a_better_mean_that_is_late_more_often_meets_few_cases(per_day):
    met, was_flagged, is_recommended = play(Behaviour(quick_or_late), per_day, seed=0, growth=0.3)

    assert met < 0.3
    assert (was_flagged, is_recommended) == (True, False)


def test_no_other_guardrail_would_stop_that_variant():
    trial = evenly(trial_of([USUAL, Behaviour(quick_or_late)], cases=3000, per_hour=1))

    assert trial.advice().verdict.winner.tolist() == [1]


def test_identical_variants_are_hardly_ever_flagged_however_often_one_looks():
    flagged = 0
    for seed in range(25):
        trial, looks = trial_of([USUAL] * 2, cases=3000, seed=seed, per_hour=2, deadline=DEADLINE, guardrails=False), []
        for cases in (200, 200, 400, 700, 1500):
            trial.serve(np.array([[0.25, 0.75]]), cases)
            looks.append(check_guardrails(trial.setup, trial.experience(), []).flagged.any())
        flagged += any(looks)

    assert flagged <= 1


def test_the_late_share_counts_cases_that_run_past_the_deadline_and_none_that_failed_in_time():
    hours = np.array([1, 1, 2, 3, 1, np.inf, 3, 0.5] * 10)
    rows = instances([0, 1] * 40, hours * HOUR, age=4 * HOUR, failed=hours == 0.5)

    assert advice_on(rows, replace(SETUP, deadline=2 * HOUR)).evidence.late_share[0] == pytest.approx([0.25, 0.5])


def test_the_default_stays_a_control_until_cases_are_old_enough_to_be_late():
    trial = evenly(trial_of([takes(1, 0.1), takes(0.3, 0.1, stuck=0.1)], cases=4000, per_hour=2000, guardrails=False))
    rows = trial.experience()

    without, advice = (advice_on(rows, replace(trial.setup, deadline=each)) for each in (None, 3 * HOUR))

    assert without.allocation[0, 0] < 0.01
    assert advice.allocation[0, 0] == pytest.approx(CONTROL)
    assert "until it is clear that punctuality does not get worse" in advice.explanations[0]
    assert np.isnan(advice.evidence.late_share[0, 1])


def test_a_deadline_that_nobody_comes_near_holds_nothing_back():
    advice = evenly(trial_of([takes(1), takes(0.5)], deadline=1000 * HOUR)).advice(wait=100 * HOUR)

    assert advice.allocation[0, 1] > 0.99
    assert advice.evidence.late_share.tolist() == [[0, 0]]
