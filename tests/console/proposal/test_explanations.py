"""The sentences above a segment's table must not contradict the numbers in it."""

from dataclasses import replace

import numpy as np

from app.console.shared.formats import saving
from app.learning.learner import advise
from tests.support.trials import HOUR, SETUP, instances


def advice_where_new_takes(factor, setup=SETUP):
    durations = np.random.default_rng(0).lognormal(np.log(HOUR), 0.5, 100)
    rows = instances([0, 1] * 100, np.outer(durations, [1, factor]).ravel())
    return advise(setup, [rows], np.random.default_rng(0))


def test_an_unsure_leader_that_gets_most_cases_is_called_the_leader():
    advice = advice_where_new_takes(0.925)

    assert advice.allocation[0, 1] > 0.6
    assert advice.explanations[0].startswith("new leads so far and gets")
    assert "so current is still recommended" in advice.explanations[0]


def test_keeping_the_default_names_a_rival_that_is_likelier_to_be_best():
    advice = advice_where_new_takes(0.87, replace(SETUP, final=True))

    assert advice.verdict.confidence[0] < 0.5
    assert advice.explanations[0].startswith(f"Keep current. new is {1 - advice.verdict.confidence[0]:.0%}")
    assert advice.explanations[0].endswith("but the evidence is too thin to switch.")


def test_the_table_shows_the_saving_that_the_sentence_names():
    advice = advice_where_new_takes(0.3)

    *amount, word = saving(advice.evidence.time_saved[0, 1]).split()

    assert word == "faster"
    assert f"saving about {' '.join(amount)} per case" in advice.explanations[0]
