"""Valuing a first choice by later policies, with no service. Durations are hours."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.learning.data.replay import Replay
from app.learning.later.step import NOT_REACHED, UNRECORDED, LaterStep
from app.learning.later.thinning import thin
from app.learning.later.transitions import transitions
from benchmarks.trials.two_steps import TwoSteps, TwoStepTrial
from tests.support.trials import HOUR, SCALE, SETUP, advice_on, instances

SECOND = np.array([[0.0, 1.0]])


def followed_by(*policies):
    return [LaterStep("review", np.array(policy), 0) for policy in policies]


def with_later(rows, *cells):
    return replace(rows, later=np.column_stack(cells))


@given(st.integers(1, 12), st.lists(st.integers(1, 20), min_size=1, max_size=6))
def test_a_transition_never_spans_two_cases_or_the_rings_seam(capacity, chunks):
    replay, cases = Replay(capacity), np.arange(sum(chunks))
    ends_early = cases % 3 == 0
    rows = with_later(
        instances(cases % 2, 600 + 60 * cases, segment=cases), np.where(ends_early, NOT_REACHED, 2 * cases + 1)
    )
    for chunk in np.split(cases, np.cumsum(chunks)[:-1]):
        replay.extend(rows[chunk])

    kept = replay.contents()
    pairs = transitions(kept, kept.duration, 0, later_variants=2)

    assert pairs.state.tolist() == cases[-capacity:].tolist()
    assert pairs.done.tolist() == ends_early[-capacity:].tolist()
    assert (pairs.next_state == np.where(pairs.done, -1, pairs.state)).all()
    assert (pairs.next_action == np.where(pairs.done, -1, 1)).all()
    assert pairs.advantage.tolist() == (600 + 60 * pairs.state).tolist()


def test_the_value_is_right_with_early_ends_running_cases_and_a_policy_that_moved():
    rng, size = np.random.default_rng(1), 30_000
    age = np.linspace(4, 0.01, size)
    until_step, goes_on, finding = rng.uniform(0.2, 0.6, size), rng.random(size) < 0.7, rng.integers(2, size=size)
    rest = np.array([[1.5, 0.5], [0.4, 1.2]])[finding] * rng.lognormal(0, 0.3, (size, 1)) * goes_on[:, None]
    action = (rng.random(size) < np.where(age > 2, 0.5, np.where(finding, 0.1, 0.9))).astype(int)
    cell = np.where(goes_on & (until_step < age), 2 * finding + action, NOT_REACHED)
    took, would_take = (until_step + rest[np.arange(size), each] for each in (action, 1 - finding))
    rows = with_later(instances(1, took * HOUR, age * HOUR), cell)

    aware, unaware = (advice_on(rows, later_steps=steps).evidence for steps in (followed_by([[0, 1.0], [1, 0]]), ()))

    truth = SCALE.reward(would_take * HOUR).mean()
    assert aware.reward_low[0, 1] < truth < aware.reward_high[0, 1] < truth + 0.02
    assert unaware.reward_high[0, 1] < truth


def test_with_two_later_steps_only_cases_that_match_both_count():
    second, third = np.random.default_rng(0).integers(2, size=(2, 400))

    kept, _ = thin(SETUP, followed_by(SECOND, [[1.0, 0]]), with_later(instances(np.ones(400), HOUR), second, third))

    assert kept.later.tolist() == [[1, 0]] * np.count_nonzero(second & ~third.astype(bool))


def test_unrecorded_cases_count_only_while_the_later_step_serves_what_they_ran():
    rows = with_later(instances(np.zeros(60), HOUR), np.repeat([UNRECORDED, 0, 1], 20))

    assert [len(thin(SETUP, followed_by(policy), rows)[0]) for policy in ([[1.0, 0]], SECOND)] == [40, 20]


@pytest.mark.parametrize(("cell_of_failures", "is_flagged"), [(0, False), (NOT_REACHED, True)])
def test_failures_are_forgiven_only_if_a_later_choice_that_is_given_up_caused_them(cell_of_failures, is_flagged):
    rng = np.random.default_rng(0)
    variant, unlucky = rng.integers(2, size=600), rng.random(600) < 0.4
    failed = unlucky & (variant == 1)
    rows = with_later(instances(variant, HOUR, failed=failed), np.where(failed, cell_of_failures, ~unlucky))

    assert advice_on(rows).flags["fails_more"][0, 1]
    assert advice_on(rows, later_steps=followed_by(SECOND)).flags["fails_more"][0, 1] == is_flagged


def test_adding_a_later_experiment_does_not_lift_a_flag():
    variant, cell = np.arange(620) % 2, np.append(np.full(600, UNRECORDED), np.ones(20, int))
    rows = with_later(instances(variant, HOUR, failed=(variant == 1) & (cell < 0)), cell)

    assert advice_on(rows, replace(SETUP, automatic=True), later_steps=followed_by(SECOND)).allocation[0, 1] == 0


def test_a_later_choice_that_was_never_served_leaves_the_question_open():
    variant = np.arange(600) % 2
    rows = with_later(instances(variant, np.where(variant, 2, 1) * HOUR), 2 * variant)

    advice = advice_on(rows, later_steps=followed_by([[1.0, 0], [0, 1]]))

    assert advice.verdict.winner[0] == -1
    assert np.isnan(advice.evidence.mean_reward[0, 1])
    assert advice.allocation[0, 1] > 0.1


def test_following_finds_the_first_choice_that_looks_worse_until_the_second_is_learned():
    later = np.array([[[1, 1.1, 1.1]], [[2.5, 0.5, 2.5]]])
    process = TwoSteps(np.array([0.5, 0.5]) * HOUR, later * HOUR, np.array([0.2, 0.2]), HOUR / 20)

    def regret(link):
        trials = [TwoStepTrial(process, 800, seed, link) for seed in range(3)]
        for trial in trials:
            list(trial.play())
        return sum(trial.regret() for trial in trials)

    assert regret("follows") < 0.75 * regret("told")
