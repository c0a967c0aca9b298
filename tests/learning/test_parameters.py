"""Exploring and learning continuous parameters. Values run from 0 to 1."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.learning.learner import advise
from app.learning.parameters.noise import draw_value
from app.learning.parameters.parameter import Parameter
from benchmarks.trials.tuned_trial import TunableProcess, TunedTrial
from tests.support.trials import HOUR, SETUP, instances


def valley(best, depth=4):
    return lambda value: HOUR * (1 + depth * (value - best) ** 2)


def advice_on(hours, cases=1000, mean=0.5, scale=0.3, shape=(), age=1000 * HOUR, seed=0, **setup):
    """Half of the cases get the default, which takes an hour; the others take `hours(value, segment)`."""
    rng, segments = np.random.default_rng(seed), int(np.prod(shape))
    variant, segment = rng.integers(2, size=cases), rng.integers(segments, size=cases)
    means = np.broadcast_to(mean, cases)
    value = (means + scale * rng.standard_normal(cases)).clip(0, 1)
    duration = HOUR * np.where(variant, hours(value, segment), 1) * rng.lognormal(0, 0.5, cases)
    draws = np.column_stack([value, means, np.full(cases, scale)])[:, None]
    rows = replace(instances(variant, duration, age, segment), draws=draws)
    parameter = Parameter(1, 0, 0.0, 1.0, np.full(segments, means[-1]), np.full(segments, scale))
    return advise(replace(SETUP, shape=shape, **setup), [rows[:300], rows[300:]], rng, [parameter])


@given(st.floats(0, 1), st.floats(0.2, 1))
def test_the_stored_weights_undo_the_noise(mean, scale):
    draws = [draw_value({"mean": mean, "scale": scale}, 0, 1, lot) for lot in (np.arange(2000) + 0.5) / 2000]

    for bound in (0, 1):
        landed = [draw["mass"] for draw in draws if draw["value"] == bound]
        assert landed == pytest.approx([len(landed) / 2000] * len(landed), abs=0.001)
    near = [1 / draw["density"] for draw in draws if 0 < draw["value"] < 1 and abs(draw["value"] - mean) < 0.2]
    assert sum(near) / 2000 == pytest.approx(min(mean + 0.2, 1) - max(mean - 0.2, 0), abs=0.005)


def test_a_value_is_the_quantile_of_its_lot():
    assert draw_value({"mean": 24, "scale": 7}, 1, 72, NormalDist().cdf(1))["value"] == pytest.approx(31)


@pytest.mark.parametrize("optima", [[0.65], [1.0], [0.2, 0.8]])
def test_it_ends_near_each_segments_optimum_with_less_noise(optima):
    trial = TunedTrial(TunableProcess([valley(best) for best in optima], 0.3, 0.3, HOUR / 150), 3000, seed=0)

    *_, last = trial.play(growth=0.3)

    assert last.tunings[0].mean == pytest.approx(optima, abs=0.1)
    assert last.tunings[0].scale.max() < 0.15
    assert (last.verdict.recommended == 1).all()
    assert last.verdict.proven


def test_without_an_effect_the_mean_stays():
    means = [advice_on(lambda value, _: 1, mean=0.37, seed=seed).tunings[0].mean[0] for seed in range(20)]

    assert means.count(0.37) >= 19


def test_a_process_that_speeds_up_as_the_mean_moves_is_not_taken_for_an_effect():
    later = np.arange(2000) >= 1000

    [tuning] = advice_on(lambda *_: 1 - 0.5 * later, 2000, mean=0.2 + 0.6 * later, scale=0.1).tunings

    assert tuning.effect < 0.5
    assert tuning.mean == 0.8


def test_a_slow_period_does_not_push_the_mean_off_the_optimum():
    later = np.arange(6000) >= 3000

    def hours(value, _):
        return (0.6 + 2 * (value - 0.7) ** 2) * (1 + later)

    [tuning] = advice_on(hours, 6000, mean=0.3 + 0.4 * later, scale=0.2).tunings

    assert tuning.mean == pytest.approx(0.7, abs=0.1)


def test_values_whose_instances_never_end_count_against_themselves():
    # Judged by the finished instances alone, the high values would be the quickest.
    def hours(value, _):
        return np.where(value < 0.5, 1, np.where(np.arange(1000) % 4, np.inf, 0.5))

    [tuning] = advice_on(hours, age=np.linspace(3, 0, 1000) * HOUR).tunings

    assert tuning.mean < 0.4


def test_nothing_moves_while_the_instances_are_young():
    [tuning] = advice_on(lambda value, _: 0.2 + value, age=0.25 * HOUR).tunings

    assert (tuning.mean, tuning.scale) == (0.5, 0.3)
    assert np.isnan(tuning.reward).all()


def test_a_thousand_segments_borrow_from_those_that_share_an_attribute():
    best = np.where(np.arange(1000) < 500, 0.25, 0.75)

    def hours(value, segment):
        return 0.7 + 3 * (value - best[segment]) ** 2

    [tuning] = advice_on(hours, 4000, shape=(2, 20, 25)).tunings

    assert (np.abs(tuning.mean - best) <= 0.15).mean() > 0.9


@pytest.mark.parametrize("final", [False, True])
def test_a_variant_is_judged_by_its_best_value_and_not_by_its_noise(final):
    advice = advice_on(lambda value, _: 0.7 + 6 * (value - 0.5) ** 2, 3000, final=final)

    assert advice.evidence.mean_reward[0, 1] < advice.evidence.mean_reward[0, 0]
    assert advice.verdict.recommended == 1
    assert advice.verdict.winner != 0
    assert advice.allocation[0, 1] > 0.5


def test_tuning_does_not_excuse_a_variant_that_is_slower_at_every_value():
    advice = advice_on(lambda value, _: 1.3 + value)

    assert advice.verdict.recommended == 0
    assert advice.allocation[0, 1] < 0.1


def test_the_curve_and_its_band_follow_the_truth():
    process = TunableProcess([valley(0.6)], 0.3, 0.5, HOUR / 150)
    trial = TunedTrial(process, 2000, seed=1)
    trial.serve(trial.setup.in_force, 2000)

    [tuning] = trial.advice().tunings

    truth = process.true_rewards(trial.setup.scale)[:, ::5]
    assert ((tuning.reward_low <= truth) & (truth <= tuning.reward_high)).mean() >= 0.8
    assert (tuning.reward_high - tuning.reward_low).max() < 0.15
