"""What real processes do to a learner: drift, weekends, stragglers, outliers and unlike segments."""

from dataclasses import replace

import numpy as np
import pytest

from app.learning.learner import advise
from app.simulation.process import Behaviour, Process
from benchmarks.trials.office import Office, OfficeTrial
from tests.support.trials import HOUR, SETUP, advice_on, evenly, instances, scale_of, takes, trial_of

DAY = 24 * HOUR


def test_identical_variants_that_both_get_quicker_while_the_shares_swap_give_no_reason_to_switch():
    def switches(seed):
        rng, place = np.random.default_rng(seed), np.arange(2000)
        chance = np.where(place < 1000, 0.1, 0.9)
        variant = rng.random(2000) < chance
        duration = HOUR * (1 - 0.15 * place / 2000) * rng.lognormal(0, 0.5, 2000)
        rows = instances(variant, duration, probability=np.where(variant, chance, 1 - chance), batch=1 + place // 1000)
        return advice_on(rows, replace(SETUP, final=True)).verdict.recommended[0]

    assert sum(map(switches, range(24))) <= 2


def test_weekends_are_not_taken_for_a_change_and_the_recommendation_holds():
    process = Process([[takes(12), takes(9)]], 6 * 60)

    for seed in range(3):
        verdicts = [advice.verdict for advice in OfficeTrial(process, Office(), 2000, seed).play()]
        proven = [verdict.proven for verdict in verdicts]

        assert not any(verdict.changes for verdict in verdicts)
        assert proven == sorted(proven)
        assert all(verdict.proven and verdict.recommended[0] == 1 for verdict in verdicts[10:])


def test_identical_variants_in_strong_seasons_are_hardly_ever_told_apart():
    process, office = Process([[takes(20), takes(20)]] * 2, 10 * 60), Office(swing=0.6, season=20)

    runs = [list(OfficeTrial(process, office, 2000, seed, batch_size=250).play()) for seed in range(10)]

    assert sum(any(advice.verdict.proven for advice in run) for run in runs) <= 1
    assert sum(run[-1].verdict.recommended.any() for run in runs) <= 1


@pytest.mark.parametrize("last", [3, 8])
@pytest.mark.parametrize("fate", ["never reported", "failed"])
def test_the_fate_of_the_last_few_cases_does_not_reverse_the_advice(last, fate):
    rng, variant = np.random.default_rng(0), np.arange(400) % 2
    duration, is_last = HOUR * (20 - 5 * variant) * rng.lognormal(0, 0.2, 400), np.arange(400) >= 400 - last
    setup = replace(SETUP, scale=scale_of(takes(20, 0.2)))
    age = np.linspace(400, 100, 400) * HOUR
    if fate == "failed":
        rows = instances(variant, duration, age, failed=is_last)
    else:
        rows = instances(variant, np.where(is_last, np.inf, duration), age)

    advice = advice_on(rows, setup)

    assert advice.verdict.winner.tolist() == [1]
    assert advice.time_saved.estimate / HOUR == pytest.approx(5, abs=1)


def test_one_freak_case_does_not_reverse_the_time_saved():
    variant = np.arange(600) % 2
    duration = HOUR * (1 - 0.3 * variant) * np.random.default_rng(0).lognormal(0, 0.5, 600)
    plain = advice_on(instances(variant, duration, 300 * DAY)).evidence.time_saved[0, 1]
    duration[301] = 200 * DAY

    assert advice_on(instances(variant, duration, 300 * DAY)).evidence.time_saved[0, 1] == pytest.approx(plain, rel=0.1)


def test_failed_cases_save_no_time():
    advice = evenly(trial_of([takes(1), takes(1, fails=0.4)], guardrails=False)).advice(wait=100 * HOUR)

    assert advice.evidence.time_saved_high[0, 1] < 0
    assert advice.progress.time_saved < 0


@pytest.mark.parametrize("seed", range(3))
def test_running_cases_are_judged_by_their_own_segment(seed):
    at_once_or_late = Behaviour(lambda rng, size: rng.choice([60, 300 * HOUR], size, p=[0.85, 0.15]))
    segments = [takes(400, 0.6), takes(520, 0.6)], [takes(150, 0.3), takes(115, 0.3)], [at_once_or_late] * 2
    trial = trial_of(*segments, cases=3000, per_hour=3, seed=seed, batch_size=300)

    verdicts = [advice.verdict for advice in trial.play()]

    assert all(each.recommended[0] == 0 for each in verdicts if each.confidence[0] >= 0.95)
    assert verdicts[-1].recommended[:2].tolist() == [0, 1]


def test_a_repaired_variant_is_cleared():
    broken, repaired = [[takes(1), takes(0.6, fails=0.5)]], [[takes(1), takes(0.6)]]
    trial = evenly(trial_of(*broken, cases=1500, changes={700: repaired}))
    rows = trial.experience(wait=100 * HOUR)

    before, after = (advise(trial.setup, [part], np.random.default_rng(0)) for part in (rows[:700], rows))

    assert before.flags["fails_more"][0, 1]
    assert not after.flags["fails_more"][0, 1]
    assert after.verdict.winner.tolist() == [1]


@pytest.mark.parametrize("seed", range(3))
def test_a_repair_shows_in_the_time_saved_though_the_reward_never_reversed(seed):
    broken, repaired = [[takes(1), takes(0.6, fails=0.25)]], [[takes(1), takes(0.6)]]
    trial = evenly(trial_of(*broken, cases=1200, seed=seed, changes={400: repaired}))

    for cases in (800, 1000, 1200):
        advice = advice_on(trial.experience(wait=100 * HOUR)[:cases], trial.setup)
        assert advice.time_saved.estimate / HOUR == pytest.approx(0.45, abs=0.12)


def test_at_low_volume_the_default_keeps_cases_until_the_gain_is_proven():
    trial = trial_of([takes(1), takes(0.7)], cases=400, per_hour=1, batch_size=20)

    run = list(trial.play())

    assert run[-1].verdict.proven
    assert np.mean([advice.allocation[0, 0] for advice in run if not advice.verdict.proven]) > 0.2
