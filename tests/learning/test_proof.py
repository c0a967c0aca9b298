from dataclasses import replace

import numpy as np
import pytest

from app.learning.learner import advise
from app.learning.policy.shares import FLOOR
from app.simulation.process import Behaviour
from tests.support.trials import HOUR, SETUP, advice_on, evenly, instances, takes, trial_of


def raised(advice):
    return {name for name, flag in advice.flags.items() if flag.any()}


@pytest.mark.parametrize("share", [0.5, 0.03])
def test_identical_variants_seldom_get_a_proof_or_a_flag_however_often_one_looks(share):
    proofs = flags = 0
    for seed in range(20):
        trial = trial_of([takes(1, fails=0.1, stuck=0.05)] * 2, cases=3000, seed=seed)
        trial.serve(np.array([[1 - share, share]]), 3000)
        looks = [advice_on(trial.experience()[:cases], trial.setup) for cases in (100, 200, 400, 800, 1500, 3000)]
        proofs += any(advice.verdict.proven or advice.verdict.winner[0] >= 0 for advice in looks)
        flags += any(map(raised, looks))

    assert proofs <= 1
    assert flags <= 1


@pytest.mark.parametrize("slowdown", [1.15, 3])
def test_a_slow_week_during_which_the_allocation_shifted_is_no_difference(slowdown):
    trial = trial_of([takes(1), takes(1)], cases=8000, changes={4010: [[takes(slowdown), takes(slowdown)]]})
    trial.serve(np.array([[0.95, 0.05]]), 4010)
    trial.serve(np.array([[0.05, 0.95]]), 3990)

    advice = trial.advice()

    assert advice.verdict.winner.tolist() == [-1]
    assert advice.verdict.recommended.tolist() == [0]
    assert advice.evidence.mean_reward[0, 0] == pytest.approx(advice.evidence.mean_reward[0, 1], abs=0.03)
    assert not raised(advice)


def test_a_stated_confidence_is_borne_out_and_intervals_cover():
    rng, stated, right, covered = np.random.default_rng(0), [], [], []
    for seed in range(60):
        factors = np.exp(rng.normal(0, 0.15, 3) * (rng.random(3) < 0.7))
        trial = trial_of(*[[takes(1), takes(factor)] for factor in factors], cases=600, seed=seed, per_hour=100)
        advice = evenly(trial).advice()
        stated += list(advice.verdict.confidence)
        # Where the variants differ by under 2%, either choice is right.
        right += list((advice.verdict.recommended == (factors < 1)) | (abs(factors - 1) < 0.02) & (factors != 1))
        durations, found = takes(1).durations(rng, 20_000) * np.append(1, factors)[:, None], advice.evidence
        means = durations.clip(max=trial.setup.scale.far_tail).mean(axis=1)
        saved = means[0] - means[1:]
        covered += list((found.time_saved_low[:, 1] <= saved) & (saved <= found.time_saved_high[:, 1]))
    stated, right = np.array(stated), np.array(right)

    for low, high, slack in ((0, 0.8, 0.15), (0.8, 0.95, 0.1), (0.95, 1, 0.03)):
        these = (low < stated) & (stated <= high)
        assert these.sum() >= 20
        assert right[these].mean() == pytest.approx(stated[these].mean(), abs=slack)
    assert np.mean(covered) >= 0.9


def test_a_proof_stands_when_the_evidence_merely_weakens_and_falls_when_it_clearly_turns():
    def verdict_after(factor, previous):
        duration = np.repeat(takes(1).durations(np.random.default_rng(0), 200), 2) * np.tile([1, factor], 200)
        return advice_on(instances([0, 1] * 200, duration), replace(SETUP, previous=previous)).verdict

    proof = verdict_after(0.7, None)

    assert proof.proven
    assert not verdict_after(0.98, None).proven
    assert (verdict_after(0.98, proof).proven, verdict_after(0.98, proof).recommended[0]) == (True, 1)
    assert (verdict_after(1.3, proof).proven, verdict_after(1.3, proof).recommended[0]) == (False, 0)


def test_a_proof_does_not_pass_from_a_flagged_variant_to_one_that_is_merely_likely():
    duration = np.repeat(takes(1).durations(np.random.default_rng(0), 200), 3) * np.tile([1, 0.5, 0.872], 200)
    setup = replace(SETUP, variants=("current", "broken", "likely"))
    proof = advice_on(instances([0, 1, 2] * 200, duration), setup).verdict

    rows = instances([0, 1, 2] * 200, duration, failed=np.arange(600) % 12 == 1)
    verdict = advice_on(rows, replace(setup, previous=proof)).verdict

    assert (proof.proven, proof.recommended[0]) == (True, 1)
    assert (verdict.proven, verdict.recommended[0]) == (False, 2)


def test_quick_cases_that_report_first_prove_nothing():
    quick_or_never = takes(0.1, stuck=0.7)

    assert evenly(trial_of([takes(100), quick_or_never])).advice().verdict.winner.tolist() == [-1]


def test_young_instances_can_prove_a_winner_once_all_have_ended():
    rows = instances([0, 1] * 100, [0.6 * HOUR, 60] * 100, age=0.7 * HOUR)

    assert advise(SETUP, [rows], np.random.default_rng(0)).verdict.winner.tolist() == [1]


sometimes_very_slow = Behaviour(lambda rng, size: rng.choice([0.2 * HOUR, 4 * HOUR], size, p=[0.85, 0.15]))


@pytest.mark.parametrize(
    ("guardrail", "behaviour"),
    [
        ("fails_more", takes(0.2, fails=0.12)),
        ("gets_stuck", takes(0.2, stuck=0.12)),
        ("worse_tail", sometimes_very_slow),
    ],
)
def test_a_flagged_variant_is_not_promoted_despite_its_higher_reward(guardrail, behaviour):
    advice = evenly(trial_of([takes(1), behaviour])).advice()

    assert guardrail in raised(advice)
    assert advice.evidence.mean_reward[0, 1] > advice.evidence.mean_reward[0, 0]
    assert advice.allocation[0, 1] == pytest.approx(FLOOR)
    assert (advice.verdict.winner[0], advice.verdict.recommended[0]) == (-1, 0)
    assert "so it is not promoted" in advice.explanations[0]


def test_with_automatic_approval_a_variant_that_fails_at_once_is_taken_out_at_once():
    rows = instances([0, 1] * 50, [HOUR, 1] * 50, age=np.linspace(30, 2, 100), failed=[False, True] * 50)

    advice = advise(replace(SETUP, automatic=True), [rows], np.random.default_rng(0))

    assert advice.allocation.tolist() == [[1, 0]]


def test_the_default_wins_when_its_only_rival_is_flagged_and_earns_less():
    *_, last = trial_of([takes(1), takes(0.7, stuck=0.4)], cases=500).play()

    assert last.verdict.winner.tolist() == [0]


def test_failing_sooner_is_not_failing_more():
    assert not raised(evenly(trial_of([takes(100, fails=0.2), takes(5, fails=0.2)])).advice())


def test_a_flag_spares_the_segment_whose_own_instances_are_fine():
    advice = evenly(trial_of([takes(1), takes(0.5, fails=0.3)], [takes(1), takes(0.5)])).advice()

    assert advice.flags["fails_more"].tolist() == [[False, True], [False, False]]
    assert advice.verdict.winner[1] == 1


def test_a_flag_that_only_all_segments_together_prove_says_so():
    advice = evenly(trial_of(*[[takes(1, fails=0.05), takes(1, fails=0.2)]] * 30)).advice()

    assert advice.flags["fails_more"][:, 1].mean() > 0.9
    assert sum("Over all segments together, v1 fails more often" in text for text in advice.explanations) > 25


def test_guardrails_can_be_turned_off():
    advice = evenly(trial_of([takes(1), takes(0.2, fails=0.12)], guardrails=False)).advice()

    assert not raised(advice)
    assert advice.verdict.winner.tolist() == [1]
