import statistics
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.learning.data.scale import RewardScale, history_quantiles

SCALE = RewardScale(history_quantiles([10, 30], 20))  # q[i] is 10 + i.


def test_quantiles_run_from_the_minimum_to_the_maximum_by_linear_interpolation():
    assert history_quantiles([40, 10, 20], 4).tolist() == [10, 15, 20, 30, 40]


def test_quicker_than_the_whole_history_earns_one():
    assert SCALE.reward([0, 10 - 1e-6]).tolist() == [1, 1]


def test_the_maximum_and_beyond_earn_nothing():
    assert SCALE.reward([30, 31, np.inf]).tolist() == [0, 0, 0]


@pytest.mark.parametrize("i", range(1, 21))
def test_a_step_includes_its_lower_boundary_and_excludes_its_upper(i):
    lower, upper = SCALE.quantiles[i - 1 : i + 1]

    assert SCALE.reward([lower, upper - 1e-6]) == pytest.approx(0.8 - 0.03 * i)


def test_the_number_of_steps_and_their_range_can_be_set():
    scale = RewardScale(history_quantiles([0, 100], 2), upper=0.9, lower=0.1)

    assert scale.reward([0, 50, 100]).tolist() == [0.5, 0.1, 0]


def test_a_duration_on_a_tie_falls_past_all_the_tied_steps():
    scale = RewardScale(history_quantiles([1, 5, 5, 5, 9], 4))

    assert scale.reward([4.9, 5]).tolist() == [0.65, 0.2]


def test_nothing_beats_a_history_that_starts_with_zeros():
    scale = RewardScale(history_quantiles([0, 0, 0, 4, 8], 4))

    assert scale.reward([0, 4]).tolist() == [0.35, 0.2]


def test_a_history_of_one_value_only_tells_quicker_from_not():
    assert RewardScale(history_quantiles([7], 20)).reward([6.9, 7, 7.1]).tolist() == [1, 0, 0]


def test_a_duration_exactly_on_a_quantile_is_not_moved_by_rounding():
    history = np.arange(1, 102) / 10

    assert RewardScale(history_quantiles(history, 100)).step(history.round(6)).tolist() == list(range(1, 102))


seconds = st.integers(0, 30) | st.integers(0, 10**9)


@given(st.lists(seconds, min_size=1, max_size=40), st.integers(1, 100), seconds)
def test_the_reward_is_that_of_the_first_quantile_above_the_duration(history, steps, duration):
    exact = [min(history), *statistics.quantiles(map(Fraction, history), n=steps, method="inclusive"), max(history)]
    first = next((i for i, quantile in enumerate(exact) if duration < quantile), None)

    expected = 0 if first is None else 1 if first == 0 else 0.8 - first * 0.6 / steps

    assert RewardScale(history_quantiles(history, steps)).reward(duration) == pytest.approx(expected)
