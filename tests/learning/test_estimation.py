"""The model's estimators, against SciPy's and against the truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, linalg, stats

from app.learning.estimation.effects import Effects
from app.learning.estimation.life_table import LifeTable
from app.learning.inference.e_values import EXPECTED_LEAD, log_e_anywhere, log_e_value
from app.learning.objective.metrics import reward
from tests.support.trials import HOUR, SCALE, SETUP, evenly, instances, takes, trial_of


def effects_of(setup, rows):
    return Effects.of(setup, rows, reward(setup, rows))


@pytest.mark.parametrize("seed", range(3))
def test_once_all_cases_have_ended_the_effects_are_those_of_least_squares_with_a_level_per_block(seed):
    trial = evenly(trial_of([takes(1), takes(0.8), takes(1.1)], cases=900, seed=seed))
    rows = trial.experience(wait=1000 * HOUR)
    effects = effects_of(trial.setup, rows)
    design = np.hstack([np.eye(3)[rows.variant, 1:], np.eye(len(effects.blocks.segment))[effects.blocks.block]])

    fitted, squares, *_ = linalg.lstsq(design, trial.setup.scale.reward(rows.duration))

    variance = squares / (len(rows) - design.shape[1]) * linalg.inv(design.T @ design).diagonal()[:2]
    assert effects.contrasts.effect[0, 1:] == pytest.approx(fitted[:2], abs=0.001)
    assert effects.contrasts.variance[0, 1:, 0] == pytest.approx(variance, rel=0.25)


def test_the_life_table_expects_of_a_new_case_what_scipys_kaplan_meier_curve_does():
    rng = np.random.default_rng(0)
    rows = instances(0, 1.3 * HOUR * rng.lognormal(0, 0.5, 6000), np.linspace(8, 0, 6000) * HOUR)
    curve = stats.ecdf(stats.CensoredData.right_censored(rows.duration, rows.running)).cdf

    expected = LifeTable.fit(SETUP, rows, reward(SETUP, rows)).expected[0, 0]

    masses = np.diff(curve.probabilities, prepend=0)
    assert expected == pytest.approx(masses @ SCALE.reward(curve.quantiles), abs=0.003)


def test_with_many_cases_running_the_effect_is_unbiased_and_its_error_is_as_stated():
    def error(seed):
        trial = evenly(trial_of([takes(10), takes(8.5)], cases=600, per_hour=15, seed=seed))
        contrasts = effects_of(trial.setup, trial.experience()).contrasts
        return (contrasts.effect[0, 1] - np.diff(trial.true_reward[0])[0]) / np.sqrt(contrasts.variance[0, 1, 0])

    errors = np.array([error(seed) for seed in range(100)])

    assert abs(errors.mean()) < 0.3
    assert 0.75 < errors.std() < 1.15


@given(st.floats(-1, 1), st.floats(0.05, 2))
def test_an_e_value_is_the_likelihood_ratio_averaged_over_a_half_normal_lead(lead, error):
    def weighted(true):
        return stats.halfnorm.pdf(true, scale=EXPECTED_LEAD) * np.exp((2 * lead - true) * true / (2 * error**2))

    expected = integrate.quad(weighted, 0, 4, points=[0.01, max(lead, 0.02)])[0]

    assert log_e_value(np.array(lead), np.array(error**2)) == pytest.approx(np.log(expected), abs=1e-4)


@pytest.mark.parametrize("segments", [1, 2, 12])
def test_without_a_lead_the_evidence_of_all_segments_averages_one(segments):
    leads = np.random.default_rng(0).normal(0, 0.7, (segments, 100_000))

    each = log_e_value(leads, np.full_like(leads, 0.7**2))

    assert np.exp(log_e_anywhere(each, each[0])).mean() == pytest.approx(1, abs=0.02)
