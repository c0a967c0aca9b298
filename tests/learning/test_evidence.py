from dataclasses import replace

import numpy as np
import pytest

from tests.support.trials import HOUR, SCALE, SETUP, advice_on, evenly, instances, takes, trial_of


def test_many_settled_instances_give_their_plain_figures():
    durations = np.tile([1, 2, 1.5, 0.5, 1.5, 0.1], 1000) * HOUR
    rows = instances([0, 0, 0, 1, 1, 1] * 1000, durations, failed=([False] * 5 + [True]) * 1000)

    evidence = advice_on(rows).evidence

    assert evidence.started.tolist() == [[3000, 3000]]
    assert evidence.failed.tolist() == [[0, 1000]]
    plain_rewards = [SCALE.reward(durations[:3]).mean(), SCALE.reward(durations[3:5]).sum() / 3]
    assert evidence.mean_reward[0] == pytest.approx(plain_rewards, abs=0.001)
    assert evidence.median_duration[0] == pytest.approx([1.5 * HOUR, HOUR])
    assert evidence.time_saved[0] == pytest.approx([0, 1.5 * HOUR - (2 * HOUR + SCALE.far_tail) / 3], rel=0.01)


def test_a_few_instances_show_less_of_a_difference_than_their_plain_means():
    saved = advice_on(instances([0, 1] * 3, np.array([1.2, 0.8, 1.6, 1, 0.8, 0.6]) * HOUR)).evidence.time_saved[0, 1]

    assert 0 < saved < 0.3 * HOUR


def test_figures_are_corrected_for_censoring():
    trial = evenly(trial_of([takes(10), takes(7)], cases=8000, per_hour=200))

    evidence = trial.advice().evidence

    assert evidence.running.sum() > 1500
    assert evidence.mean_reward[0] == pytest.approx(trial.true_reward[0], abs=0.012)
    assert evidence.median_duration[0] / HOUR == pytest.approx([10, 7], rel=0.04)
    assert evidence.p90_duration[0] / HOUR == pytest.approx(np.array([10, 7]) * np.exp(1.2816 * 0.5), rel=0.05)
    assert evidence.time_saved[0, 1] / HOUR == pytest.approx(3 * np.exp(0.125), rel=0.1)


def test_a_figure_beyond_the_ages_reached_is_unknown():
    evidence = evenly(trial_of([takes(10), takes(2)], cases=200)).advice().evidence

    assert np.isnan([evidence.median_duration[0, 0], evidence.mean_reward[0, 0], evidence.time_saved[0, 1]]).all()
    assert evidence.median_duration[0, 1] == pytest.approx(2 * HOUR, rel=0.2)


def test_intervals_cover_the_true_reward_and_are_not_needlessly_wide():
    trial = evenly(trial_of(*[[takes(10), takes(8)]] * 100, cases=20_000, per_hour=500))

    evidence, truth = trial.advice().evidence, trial.true_reward[0]

    assert ((evidence.reward_low <= truth) & (truth <= evidence.reward_high)).mean() >= 0.93
    assert np.median(evidence.reward_high - evidence.reward_low) < 0.11


def test_rewards_by_batch_stay_level_when_each_variant_is_left_with_the_segment_that_suits_it():
    trial = trial_of([takes(0.7), takes(0.4)], [takes(1.4), takes(2.5)], cases=3000)
    trial.serve(trial.setup.in_force, 600)
    for _ in range(8):
        trial.serve(np.array([[0.003, 0.997], [0.997, 0.003]]), 300)

    rewards = trial.advice(wait=100 * HOUR).progress.batch_reward

    assert rewards == pytest.approx(np.tile(trial.true_reward.mean(axis=0), (9, 1)), abs=0.05)


def test_progress_shows_completions_by_age_rewards_by_batch_and_the_time_saved():
    trial = trial_of([takes(1), takes(0.5)], cases=600)
    for _ in range(3):
        trial.serve(np.array([[0.5, 0.5]]), 200)

    progress = trial.advice(wait=100 * HOUR).progress

    assert np.interp(HOUR, progress.ages, progress.finished[0]) == pytest.approx(0.5, abs=0.07)
    assert progress.batches.tolist() == [1, 2, 3]
    assert progress.batch_reward == pytest.approx(np.tile(trial.true_reward[0], (3, 1)), abs=0.05)
    assert progress.time_saved == pytest.approx(300 * 0.5 * np.exp(0.125) * HOUR, rel=0.2)


def test_the_sentence_names_the_winner_and_the_time_it_saves():
    [sentence] = advice_on(instances([0, 1] * 1000, [2 * HOUR, HOUR / 2] * 1000)).explanations

    assert sentence == (
        "new is the winner, saving about 1 h 30 min per case against current. "
        "The evidence is conclusive, and it gets 99.8% of new cases."
    )


def test_with_nothing_to_choose_the_final_advice_keeps_the_default():
    rows = instances([0, 1] * 100, np.repeat(np.random.default_rng(0).lognormal(np.log(HOUR), 0.5, 100), 2))

    advice = advice_on(rows, replace(SETUP, default=1, final=True))

    assert advice.verdict.recommended.tolist() == [1]
    assert advice.time_saved is None
    assert advice.explanations[0].startswith("Keep new. No other variant has shown itself to be better")


def test_a_healthy_experiment_gets_no_warning():
    assert not any(advice.warnings for advice in trial_of([takes(1), takes(0.01)]).play())


def test_served_counts_that_do_not_fit_the_probabilities_get_a_warning():
    rows = instances([0] * 300 + [1] * 150, HOUR)

    [warning] = advice_on(rows, replace(SETUP, policies={1: np.array([[0.5, 0.5]])})).warnings

    assert warning.startswith("new got 150 of the latest 450 cases")


@pytest.mark.parametrize("duration", [1, 100 * HOUR])
def test_a_history_that_no_longer_separates_the_variants_gets_a_warning(duration):
    [warning] = advice_on(instances([0, 1] * 50, duration)).warnings

    assert "no longer separates" in warning
