"""Variants that come and go, stragglers in cool-off, and holdouts."""

from dataclasses import replace

import numpy as np
import pytest

from app.learning.data.experience import Experience
from app.learning.data.metric import Metric
from app.learning.learner import advise_in_cool_off
from benchmarks.trials.changing import behaviours, with_changes, with_holdout
from tests.support.trials import HOUR, SETUP, advice_on, instances

FINAL = replace(SETUP, final=True)


def batch(number, hours, count=600):
    """An even split among variants whose cases typically take those hours."""
    rng = np.random.default_rng(number)
    variant = rng.integers(len(hours), size=count)
    durations = np.array(hours)[variant] * HOUR * rng.lognormal(0, 0.5, count)
    return instances(variant, durations, probability=1 / len(hours), batch=number)


def test_an_added_variant_owes_nothing_to_what_happened_before_it():
    setup = replace(SETUP, variants=("current", "new", "late"), added=(2,))
    since = batch(2, [0.8, 1.6, 0.8])
    rows = Experience.joined([batch(1, [1.2, 0.7], count=3000), since])

    found, alone = advice_on(rows, setup), advice_on(since, setup).evidence

    assert found.evidence.time_saved[0, 2] == pytest.approx(alone.time_saved[0, 2], abs=0.03 * HOUR)
    assert found.evidence.time_saved_low[0, 2] < 0 < found.evidence.time_saved_high[0, 2]


def test_false_winners_stay_rare_as_variants_are_added_and_retired_across_seasons():
    eras = [behaviours(*[season] * 4) for season in (1, 0.6, 1.3)]

    runs = [with_changes(eras, seed, retire=[2], batches=2, batch_size=150) for seed in range(20)]

    assert sum(any(each.verdict.proven or each.verdict.winner[0] >= 0 for each in looks) for looks in runs) <= 1


def test_an_added_variant_that_is_better_takes_over():
    last = with_changes([behaviours(1, 0.8, 0.5)] * 2, seed=0)[-1]

    assert (last.verdict.recommended[0], last.verdict.proven) == (2, True)
    assert last.allocation[0, 2] > 0.9


def test_a_proof_whose_cases_were_all_deleted_has_no_impact_to_show():
    proven = advice_on(batch(1, [1, 0.5])).verdict
    assert proven.proven

    assert advice_on(Experience.empty(), replace(SETUP, previous=proven)).time_saved is None


def wait_for(rows, setup=FINAL):
    return advise_in_cool_off(setup, [rows], np.random.default_rng(0))[1]


@pytest.mark.parametrize(("running", "waits"), [(6, False), (400, True)])
def test_the_final_proposal_waits_only_for_cases_that_could_change_it(running, waits):
    young = instances(np.arange(running) % 2, HOUR, age=0.1 * HOUR, batch=2)

    wait = wait_for(Experience.joined([batch(1, [1, 0.7], count=300), young]))

    assert (wait > 0) == waits
    assert wait < 0.7 * SETUP.scale.longest


def test_it_waits_for_reports_that_could_raise_a_flag():
    cost = Metric("cost", False, 0, (), guardrail=True, wait=2000 * HOUR, upper=0.8, lower=0.2)
    rows, values = batch(1, [1, 0.7]), np.random.default_rng(0).random((600, 1))
    setup, early = replace(FINAL, metrics=(cost,)), np.arange(600)[:, None] < 200

    assert wait_for(replace(rows, metrics=np.where(early, values, np.nan)), setup) > 0
    assert wait_for(replace(rows, metrics=values), setup) == 0


@pytest.mark.parametrize(("factor", "is_flagged"), [(0.7, False), (1.6, True)])
def test_a_holdout_flags_only_a_winner_that_turns_bad(factor, is_flagged):
    looks = [advice for _, advice in with_holdout(factor, seed=0, looks=2)]

    assert [each.flags["turned_worse"][0, 1] for each in (looks[0], looks[-1])] == [False, is_flagged]
    assert looks[-1].verdict.recommended[0] == (not is_flagged)
    assert (looks[-1].realised.estimate < 0) == is_flagged
