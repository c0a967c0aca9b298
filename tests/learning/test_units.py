from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.learning.estimation.blocks import Blocks
from app.learning.estimation.effects import Effects
from app.learning.inference.e_values import ERROR_RATE, log_e_value
from app.learning.objective.metrics import reward
from app.simulation.process import Process
from app.simulation.trial import Trial
from benchmarks.units import CUSTOMERS
from tests.support.trials import HOUR, SETUP, advice_on, evenly, instances, takes

FEW_BRING_MOST = next(iter(CUSTOMERS.values()))


def trial_with(units, factor=1, seed=0, cases=1500):
    return Trial(Process([[takes(1), takes(factor)]], HOUR / 20, units=units, likeness=0.5), cases, seed)


def shows_a_winner(setup, rows):
    """By the least evidence that any proof takes, in either direction."""
    contrasts = Effects.of(setup, rows, reward(setup, rows)).contrasts
    lead, variance = abs(contrasts.effect[0, 1]), contrasts.variance[0, 1, 0]
    return log_e_value(lead / contrasts.deviation, variance / contrasts.deviation**2)[0] >= -np.log(ERROR_RATE)


@pytest.mark.parametrize("units", [FEW_BRING_MOST, [1] * 12], ids=["a few bring most", "there are only a few"])
def test_false_winners_stay_at_5_percent_where_ignoring_units_would_make_them_common(units):
    false = np.zeros(2)
    for seed in range(40):
        trial = evenly(trial_with(units, seed=seed))
        looks = [trial.experience()[:cases] for cases in (200, 600, 1500)]
        false[0] += any(shows_a_winner(trial.setup, rows) for rows in looks)
        false[1] += shows_a_winner(trial.setup, replace(looks[-1], unit=None))

    assert false[0] <= 2
    assert false[1] >= 12


def test_a_real_gain_is_still_proven():
    assert evenly(trial_with(FEW_BRING_MOST, factor=0.65)).advice().verdict.winner.tolist() == [1]


def test_one_large_customer_that_always_fails_raises_no_flag():
    unit = np.where(np.arange(1000) % 2, -1, np.arange(1000))
    rows = instances((unit < 0) | (unit % 4 == 0), HOUR, failed=unit < 0)

    assert advice_on(rows).flags["fails_more"].any()
    assert not advice_on(replace(rows, unit=unit)).flags["fails_more"].any()


def test_slow_regulars_from_an_even_split_are_not_compared_with_quick_newcomers_who_mostly_get_one_variant():
    rng, place = np.random.default_rng(0), np.arange(4000)
    is_regular = (place < 500) | (place % 2 == 0)
    unit, share = np.where(is_regular, place % 500, place), np.where(is_regular, 0.5, 0.95)
    variant = rng.random(4000)[unit] < share
    duration = takes(1).durations(rng, 4000) * np.where(is_regular, 1, 0.5)
    rows = replace(instances(variant, duration, batch=1 + (place >= 500)), unit=unit)

    assert advice_on(rows).verdict.proven
    advice = advice_on(replace(rows, shares=np.column_stack([1 - share, share])))
    assert not advice.verdict.proven
    assert advice.evidence.time_saved_low[0, 1] < 0 < advice.evidence.time_saved_high[0, 1]


@pytest.mark.parametrize("segments", [1, 4])
def test_repeating_each_units_case_does_not_narrow_the_interval(segments):
    rng, setup = np.random.default_rng(0), replace(SETUP, shape=(segments,))
    once = instances([0, 1] * 100, takes(1).durations(rng, 200), segment=np.arange(200) // 2 % segments)
    unit = np.tile(np.arange(200), 8)
    repeated = replace(once[unit], unit=unit, segment=(once.segment[unit] + np.arange(1600) // 200) % segments)

    def widths(rows):
        found = advice_on(rows, setup).evidence
        return np.mean([found.time_saved_high - found.time_saved_low, found.reward_high - found.reward_low], (1, 2))

    assert (widths(repeated) > 0.85 * widths(once)).all()
    assert (widths(replace(repeated, unit=None)) < 0.7 * widths(once)).all()


def test_units_of_one_case_change_nothing():
    rows = evenly(trial_with((), factor=0.9, cases=500)).experience()

    plain, alone = (advice_on(each).evidence for each in (rows, replace(rows, unit=np.arange(500))))

    assert alone.time_saved_low == pytest.approx(plain.time_saved_low)
    assert alone.reward_low == pytest.approx(plain.reward_low)


@given(st.lists(st.integers(1, 400), min_size=1, max_size=30), st.integers(1, 4))
def test_blocks_are_numbered_without_gaps_and_lie_in_one_segment_whatever_the_units_sizes(sizes, segments):
    rng = np.random.default_rng(0)
    unit = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    rows = replace(instances(unit % 2, HOUR, segment=rng.integers(segments, size=len(unit))), unit=unit)

    blocks = Blocks.of(replace(SETUP, shape=(segments,)), rows)

    assert np.unique(blocks.block).tolist() == list(range(len(blocks.segment)))
    assert (blocks.segment[blocks.block] == rows.segment).all()
