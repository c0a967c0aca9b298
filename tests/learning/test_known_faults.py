"""Each test is a way in which a simpler learner was seen to go wrong."""

from dataclasses import replace

import numpy as np
import pytest

from app.learning.learner import advise
from app.learning.policy.vw_text import examples
from tests.support.trials import HOUR, SETUP, evenly, instances, takes, trial_of


@pytest.mark.parametrize("seed", range(3))
def test_context_is_used_so_opposite_winners_are_found(seed):
    advice = evenly(trial_of([takes(1), takes(0.6)], [takes(1), takes(1.6)], seed=seed)).advice()

    assert advice.verdict.winner.tolist() == [1, 0]
    assert advice.allocation[[0, 1], [1, 0]].min() > 0.95


def test_a_variant_that_never_finishes_is_not_proposed():
    advice = evenly(trial_of([takes(1), takes(1, stuck=1)], cases=200, guardrails=False)).advice()

    assert advice.allocation[0, 1] < 0.02


def test_a_variant_that_is_always_cancelled_is_not_proposed():
    advice = evenly(trial_of([takes(1), takes(0.1, fails=1)], cases=200, guardrails=False)).advice()

    assert advice.allocation[0, 1] < 0.02


def test_labels_carry_the_probability_that_was_served():
    rows = instances([0, 1], 0, probability=[0.875, 0.125])

    assert [text.split("0:0:")[1].split()[0] for text in examples(SETUP, rows)] == ["0.875", "0.125"]


def test_a_variant_that_was_served_little_is_judged_by_its_results():
    trial = trial_of([takes(1), takes(0.6)])
    trial.serve(np.array([[0.95, 0.05]]), 1000)

    assert trial.advice().allocation[0, 1] > 0.95


def test_a_run_depends_on_its_instances_and_seed_alone():
    trial, other = evenly(trial_of([takes(1), takes(1)])), evenly(trial_of([takes(1), takes(9)]))

    before, _, after = trial.advice(), other.advice(), trial.advice()

    assert np.array_equal(before.allocation, after.allocation)
    assert before.explanations == after.explanations


def test_any_number_of_variants_and_segments_works():
    segments = [[takes(0.5 if variant == best else 1) for variant in range(5)] for best in (4, 0, 2)]

    assert evenly(trial_of(*segments, cases=1500)).advice().allocation.argmax(axis=1).tolist() == [4, 0, 2]


def test_users_text_never_reaches_the_agent():
    rows = instances([0, 1] * 20, [2 * HOUR, HOUR] * 20)
    odd = replace(SETUP, variants=("tier:2 |x", "a\nb"))

    plain_advice, odd_advice = (advise(setup, [rows], np.random.default_rng(0)) for setup in (SETUP, odd))

    assert np.array_equal(plain_advice.allocation, odd_advice.allocation)
    assert list(examples(odd, rows)) == list(examples(SETUP, rows))
