import numpy as np
import pytest

from tests.support.trials import HOUR, evenly, takes, trial_of, what_if

OLD, NEW = np.array([[1.0, 0.0]]), np.array([[0.0, 1.0]])


def test_an_allocation_is_valued_by_segment_and_despite_censoring():
    trial = evenly(trial_of([takes(10), takes(6)], [takes(10), takes(14)], cases=6000, per_hour=150, traffic=[3, 1]))
    allocation = np.array([[0.2, 0.8], [1, 0]])
    truth = (trial.true_reward * allocation[trial.segment]).sum(axis=1).mean()

    found = what_if(trial.advice(), allocation)

    assert found.low < truth < found.high < found.low + 0.03


def test_a_slow_period_in_which_one_variant_was_favoured_does_not_count_against_it():
    trial = trial_of([takes(1), takes(1)], cases=8000, changes={4000: [[takes(2), takes(2)]]})
    trial.serve(np.array([[0.9, 0.1]]), 4000)
    trial.serve(np.array([[0.1, 0.9]]), 4000)

    advice = trial.advice()

    assert what_if(advice, OLD).estimate == pytest.approx(what_if(advice, NEW).estimate, abs=0.025)


def test_weight_on_what_was_never_served_widens_the_interval_by_as_much():
    trial = trial_of([takes(1), takes(1)])
    trial.serve(OLD, 1000)
    advice = trial.advice(wait=100 * HOUR)

    served, partly, never = (what_if(advice, shares) for shares in (OLD, 0.7 * OLD + 0.3 * NEW, NEW))

    assert served.high - served.low < 0.04
    assert partly.high - partly.low == pytest.approx(0.32, abs=0.02)
    assert (never.low, never.high) == (0, 1)
