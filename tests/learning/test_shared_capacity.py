from dataclasses import replace

import numpy as np
import pytest

from app.learning.capacity.ledger import Ledger
from app.learning.capacity.overtaking import find_overtaking
from app.learning.capacity.rota import DAY, HOUR, WEEK, draw_variant, window_length
from app.learning.data.experience import Status
from app.learning.data.metric import Metric
from app.simulation.process import Process
from benchmarks.trials.clerks import Pool, QueueTrial
from benchmarks.trials.office import Office, OfficeTrial
from tests.support.trials import SETUP, advice_on, evenly, instances, scale_of, takes, trial_of

JUMPS = Pool(0.88, jumps=(False, True), clerks=3, per_day=40)
SAVES = Pool(0.85, work=(1, 0.75), clerks=3, per_day=40)


def is_noticed(advice):
    return any("seems to jump a queue" in warning for warning in advice.warnings)


def test_windows_find_what_everyone_would_save():
    trial = evenly(QueueTrial(SAVES, 200, seed=0, shared_capacity=True))
    side_by_side = evenly(QueueTrial(SAVES, 200, seed=0)).advice()

    advice = trial.advice()

    assert advice.verdict.proven
    assert advice.time_saved.low < trial.true_saving(1) < advice.time_saved.high
    assert side_by_side.time_saved.high < advice.time_saved.low


def test_a_queue_that_outlasts_its_window_does_not_hide_the_saving():
    busy = replace(SAVES, load=0.88)
    trials = [evenly(QueueTrial(busy, 200, seed, shared_capacity=True)) for seed in range(8)]

    found, truth = np.mean([(each.advice().time_saved.estimate, each.true_saving(1)) for each in trials], axis=0)

    assert found == pytest.approx(truth, rel=0.15)


def test_rush_hours_are_not_taken_for_a_backlog_that_lingers():
    rng = np.random.default_rng(0)
    started = np.sort(rng.uniform(0, 2 * DAY, 60_000))
    started = started[rng.random(len(started)) < 0.5 + 0.4 * np.sin(2 * np.pi * started / DAY)]
    window, usual = (started // HOUR).astype(np.int64), takes(0.1).durations(rng, len(started))
    variant = np.array([draw_variant(0, each, [0.5, 0.5]) for each in range(48)])[window]
    rows, scale = instances(variant, usual * 0.7**variant, 2 * DAY - started), scale_of(takes(0.1))

    saved = advice_on(replace(rows, window=window), replace(SHARED, scale=scale)).time_saved

    truth = (usual.clip(max=scale.far_tail) - (0.7 * usual).clip(max=scale.far_tail)).mean()
    assert saved.low < truth < saved.high
    assert saved.estimate == pytest.approx(truth, rel=0.15)


def test_windows_give_nothing_for_jumping_the_queue():
    found = [evenly(QueueTrial(JUMPS, 100, seed, shared_capacity=True)).advice() for seed in range(6)]

    assert not any(advice.verdict.proven or is_noticed(advice) for advice in found)
    assert all(advice.evidence.time_saved_low[0, 1] < 0 < advice.evidence.time_saved_high[0, 1] for advice in found)
    assert all(advice.allocation.tolist() == [[0.5, 0.5]] for advice in found)


@pytest.mark.parametrize("seed", range(3))
def test_a_window_s_mean_duration_does_not_depend_on_who_goes_first(seed):
    """Every case takes an hour of one clerk, so the order changes who waits and nothing else."""
    rng = np.random.default_rng(seed)
    started = rng.exponential(1.1 * HOUR, 600).cumsum()
    window = (started // (3 * DAY)).astype(np.int64)
    ends = np.maximum.accumulate(started - HOUR * np.arange(600)) + HOUR * np.arange(1, 601)
    jumped, waiting = np.empty(600), set(range(600))
    for end in ends:
        case = min((each for each in waiting if started[each] <= end - HOUR + 1), key=lambda i: (-(window[i] % 2), i))
        jumped[case] = end
        waiting.remove(case)
    setup = replace(SETUP, scale=scale_of(takes(300)))

    in_order, overtaking = (
        Ledger.of(setup, replace(instances(window % 2, ended - started, ends[-1] + 1 - started), window=window))
        for ended in (ends, jumped)
    )

    assert (jumped != ends).any()
    assert overtaking.mean_duration == pytest.approx(in_order.mean_duration)


def taking_turns(windows, hours=(1, 1), seed=0, size=100):
    """Windows of a day, in which the variants alternate."""
    rng, window = np.random.default_rng(seed), np.arange(windows).repeat(size)
    durations = np.array(hours)[window % 2] * takes(1).durations(rng, len(window))
    return replace(instances(window % 2, durations, (len(window) - np.arange(len(window))) * DAY / size), window=window)


SHARED = replace(SETUP, shared_capacity=True)


def test_weeks_that_differ_anyway_prove_nothing():
    proofs = 0
    for seed in range(20):
        rows = taking_turns(12, seed=seed, size=40)
        luck = np.random.default_rng([seed, 1]).lognormal(0, 0.3, 12)[rows.window]
        advice = advice_on(replace(rows, duration=rows.duration * luck), SHARED)
        proofs += advice.verdict.proven or any(flag.any() for flag in advice.flags.values())

    assert proofs <= 1


@pytest.mark.parametrize("windows", range(5))
def test_a_few_windows_recommend_nothing(windows):
    advice = advice_on(taking_turns(windows, hours=(1, 0.5)), SHARED)

    assert (advice.verdict.recommended.tolist(), advice.allocation.tolist()) == ([0], [[0.5, 0.5]])


def test_a_variant_that_fails_is_taken_out_within_its_first_window():
    rows = taking_turns(2)
    fails = (rows.variant == 1) & (np.arange(len(rows)) % 3 > 0) & ~rows.running

    advice = advice_on(replace(rows, status=np.where(fails, Status.FAILED, rows.status)), SHARED)

    assert advice.flags["fails_more"].tolist() == [[False, True]]
    assert advice.allocation.tolist() == [[1, 0]]


def test_cases_that_never_end_count_against_their_own_variant():
    rows = taking_turns(30, hours=(1, 0.9))
    stuck = (rows.variant == 1) & (np.arange(len(rows)) % 4 == 0)
    rows = replace(rows, duration=np.where(stuck, rows.age, rows.duration), status=rows.status * ~stuck)

    advice = advice_on(rows, SHARED)

    assert advice.evidence.time_saved_high[0, 1] < 0
    assert advice.flags["gets_stuck"][0, 1]


def test_cases_that_miss_their_batch_do_not_dilute_the_effect():
    rows = taking_turns(40)
    missed = np.arange(len(rows)) % 2 == 0
    variant = rows.variant * ~missed
    rows = replace(rows, variant=variant, batch=1 * ~missed, duration=rows.duration * np.where(variant, 0.5, 1))

    saved = advice_on(rows, SHARED).time_saved

    assert saved.estimate == pytest.approx(0.5 * rows.duration[variant == 0].mean(), rel=0.2)


def test_a_metric_can_outweigh_the_time_saved():
    rows = taking_turns(30, hours=(1, 0.8))
    cost = np.random.default_rng(1).normal(10 + 2 * rows.variant)
    metric = Metric("cost", share=0.5, history=tuple(np.linspace(5, 17, 50)))

    advice = advice_on(replace(rows, metrics=cost[:, None]), replace(SHARED, metrics=(metric,)))

    assert advice.evidence.time_saved_low[0, 1] > 0
    assert advice.metrics[0].difference[0, 1] == pytest.approx(2, abs=0.2)
    assert advice.verdict.recommended.tolist() == [0]


def test_all_segments_get_the_same_advice_beside_their_own_figures():
    trial = trial_of([takes(1), takes(0.6)], [takes(3), takes(1.8)], cases=6000, per_hour=0.5, shared_capacity=True)

    advice = evenly(trial).advice()

    assert advice.verdict.recommended.tolist() == [1, 1]
    assert advice.allocation[0].tolist() == advice.allocation[1].tolist()
    assert advice.evidence.started.sum() == 6000
    assert advice.evidence.median_duration / HOUR == pytest.approx(np.array([[1, 0.6], [3, 1.8]]), rel=0.1)


@pytest.mark.parametrize(
    ("hours", "per_day", "length"),
    [(0.001, 5000, HOUR), (0.3, 90, DAY), (2, 90, WEEK), (0.3, 2.5, 3 * WEEK), (240, 90, 6 * WEEK)],
)
def test_windows_are_longer_for_slow_cases_for_long_queues_and_for_thin_traffic(hours, per_day, length):
    assert window_length(scale_of(takes(hours)), np.arange(200) * DAY / per_day) == length


def test_a_pause_after_a_few_test_cases_does_not_stretch_the_window():
    assert window_length(scale_of(takes(0.3)), np.append(np.arange(30) * 900, 300 * DAY)) == DAY


@pytest.mark.parametrize("variants", [2, 3, 5])
def test_with_even_shares_each_round_has_every_variant(variants):
    drawn = [draw_variant(7, window, [1 / variants] * variants) for window in range(1, 1 + 20 * variants)]
    rounds = np.reshape(drawn, (20, variants))

    assert (np.sort(rounds) == np.arange(variants)).all()
    assert len(np.unique(rounds, axis=0)) > 1


def test_uneven_shares_are_kept():
    drawn = [draw_variant(7, window, [0.2, 0, 0.8]) for window in range(900)]

    assert np.bincount(drawn) / 900 == pytest.approx([0.2, 0, 0.8], abs=0.02)


@pytest.mark.parametrize("pool", [JUMPS, replace(JUMPS, hours=Office(), sizes=(0.5, 1.5))])
def test_untold_a_variant_that_jumps_the_queue_is_noticed_and_gains_nothing(pool):
    found = list(QueueTrial(pool, 60, seed=1, batch_size=400).play())

    assert not any(advice.verdict.proven for advice in found)
    assert found[-1].warnings[0].startswith("v1 seems to jump a queue that it shares with v0")
    assert not found[-1].verdict.recommended.any()


def test_untold_a_variant_that_jumps_and_saves_work_is_recommended_without_proof():
    advice = evenly(QueueTrial(replace(SAVES, jumps=(False, True)), 100, seed=0)).advice()

    assert is_noticed(advice)
    assert (advice.verdict.recommended.tolist(), advice.verdict.proven) == ([1], False)


def test_untold_a_variant_that_waits_its_turn_is_proven():
    advice = evenly(QueueTrial(SAVES, 60, seed=0)).advice()

    assert advice.verdict.proven
    assert not is_noticed(advice)


@pytest.mark.parametrize("hours", [2, 12])
def test_nights_weekends_and_seasons_are_not_taken_for_a_queue(hours):
    for seed in range(3):
        process = Process([[takes(hours), takes(hours / 2)]], interarrival=300)
        trial = evenly(OfficeTrial(process, Office(swing=0.4), 3000, seed))

        assert find_overtaking(trial.setup, trial.experience()).pair is None
