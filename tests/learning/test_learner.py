from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.learning import learner
from app.learning.data.scale import RewardScale, history_quantiles
from app.learning.data.setup import Setup
from app.learning.learner import advise
from app.learning.policy.agent import train_agent
from app.learning.policy.shares import FLOOR
from app.learning.policy.vw_text import ExampleWriter
from app.simulation.process import Behaviour
from tests.support.trials import HOUR, SETUP, evenly, instances, takes, trial_of, what_if


def shares_of_new(trial, segment=0):
    return np.array([advice.allocation[segment, 1] for advice in trial.play()])


def test_without_instances_the_advice_is_an_even_split_and_the_default():
    advice = advise(replace(SETUP, default=1, shape=(3,)), [], np.random.default_rng(0))

    assert advice.allocation.tolist() == [[0.5, 0.5]] * 3
    assert advice.verdict.winner.tolist() == [-1] * 3
    assert advice.verdict.recommended.tolist() == [1] * 3
    assert np.isnan(advice.evidence.mean_reward).all()


def test_the_loser_keeps_a_floor_of_exploration():
    assert shares_of_new(trial_of([takes(1), takes(3)]))[-1] == pytest.approx(FLOOR)


def test_the_agent_alone_tells_opposite_segments_apart(monkeypatch):
    monkeypatch.setattr(learner, "propose_shares", lambda setup, agent, *_, **__: agent)

    advice = evenly(trial_of([takes(1), takes(0.5)], [takes(1), takes(2)])).advice()

    assert advice.allocation[[0, 1], [1, 0]].min() > 0.8


def test_the_agent_is_taught_with_the_probabilities_that_were_served(monkeypatch):
    trial, taught, write = trial_of([takes(1), takes(1)]), set(), ExampleWriter.served_only
    trial.serve(np.array([[0.75, 0.25]]), 400)

    def noting(self, segment, variant, cost, probability):
        taught.add((variant, probability))
        return write(self, segment, variant, cost, probability)

    monkeypatch.setattr(ExampleWriter, "served_only", noting)
    trial.advice()

    assert taught == {(0, 0.75), (1, 0.25)}


def test_the_proposal_follows_the_agent_where_the_evidence_is_level(monkeypatch):
    trial = evenly(trial_of([takes(1), takes(1)]))
    usual = trial.advice().allocation[0, 1]
    monkeypatch.setattr(learner, "train_agent", lambda *given: train_agent(*given) * [1, 10])

    leaning = trial.advice().allocation[0, 1]

    assert leaning / (1 - leaning) == pytest.approx(10 * usual / (1 - usual), rel=0.3)


def test_a_variant_whose_quick_cases_report_first_is_held_back_and_then_dropped():
    quick_or_very_slow = Behaviour(lambda rng, size: rng.choice([HOUR, 60 * HOUR], size, p=[0.25, 0.75]))
    trial = trial_of([takes(20, 0.25), quick_or_very_slow], cases=2000, guardrails=False)

    shares = shares_of_new(trial)

    assert shares[:3] == pytest.approx(0.5, abs=0.05)
    assert shares[-1] < 0.02


def test_while_it_is_too_early_an_edited_allocation_is_held():
    trial = trial_of([takes(100), takes(50)])
    trial.serve(np.array([[0.9, 0.1]]), 100)

    advice = trial.advice()

    assert advice.allocation[0] == pytest.approx([0.9, 0.1], abs=0.01)
    assert "too early" in advice.explanations[0]


def test_a_variant_that_was_never_served_gets_its_chance():
    trial = trial_of([takes(1), takes(1)])
    trial.serve(np.array([[1.0, 0.0]]), 500)

    assert 0.1 < trial.advice().allocation[0, 1] < 0.9


def test_a_segment_without_instances_learns_from_the_others():
    advice = evenly(trial_of(*[[takes(1), takes(0.6)]] * 6, traffic=[1] * 5 + [0])).advice()

    assert advice.allocation[5, 1] > 0.9
    assert advice.verdict.winner[5] == -1


def test_a_segment_without_instances_learns_from_those_that_share_an_attribute():
    segments = [[takes(1), takes(new)] for new in [0.6] * 5 + [1.6] * 5]

    advice = evenly(trial_of(*segments, cases=2000, shape=(2, 5), traffic=[0] + [1] * 8 + [0])).advice()

    assert advice.allocation[[0, 9], [1, 0]].min() > 0.8


def test_a_rare_exception_is_found_among_many_alike():
    segments = [[takes(1), takes(2.5)]] + [[takes(1), takes(0.6)]] * 10

    trials = [trial_of(*segments, cases=2500, traffic=[0.3] + [1] * 10, seed=seed) for seed in range(5)]

    assert np.median([shares_of_new(trial)[-1] for trial in trials]) < 0.1


@pytest.mark.parametrize("spread", [0.5, 2.0])
def test_a_leader_that_turns_bad_is_dropped_however_heavy_the_tail(spread):
    before, after = ([[takes(1, spread), takes(np.exp(shift * spread), spread)]] for shift in (-0.7, 0.8))

    shares = shares_of_new(trial_of(*before, cases=2200, changes={1500: after}))

    assert shares[14] > 0.9
    assert shares[-4:].mean() < 0.15


def test_young_instances_of_quick_and_slow_segments_are_not_taken_for_a_change():
    trial = evenly(trial_of([takes(10)] * 2, [takes(30)] * 2, cases=20_000, per_hour=500))

    assert "shifted" not in " ".join(trial.advice().explanations)


def test_a_starved_variant_that_turns_good_is_picked_up():
    trial = trial_of([takes(1), takes(1.6)], cases=6000, changes={800: [[takes(1), takes(0.4)]]}, guardrails=False)

    shares = shares_of_new(trial)

    assert shares[7] < 0.1
    assert shares[-1] > 0.9


def test_a_winner_is_withdrawn_once_it_has_changed():
    trial = trial_of([takes(1), takes(0.4)], cases=1500, changes={1000: [[takes(1), takes(2)]]})

    winners = [advice.verdict.winner[0] for advice in trial.play()]

    assert winners[9] == 1
    assert winners[-1] != 1


@pytest.mark.parametrize("seed", range(3))
def test_a_change_in_one_segment_keeps_what_was_learned_of_the_others(seed):
    before = [[takes(1), takes(0.6)]] * 4
    trial = trial_of(*before, cases=3000, seed=seed, changes={1800: [[takes(1), takes(2)], *before[1:]]})

    advice = evenly(trial).advice()

    assert advice.evidence.changed.tolist() == [[False, True]] + [[False, False]] * 3
    assert "shifted" in advice.explanations[0]
    assert advice.verdict.recommended.tolist() == [0, 1, 1, 1]


def advice_after_a_slow_week(factor, seed):
    """The default gets no more cases from some time before the week is over."""
    rng, slow = np.random.default_rng(seed), np.arange(3000) < 1500
    segment, variant = rng.integers(6, size=3000), np.where(np.arange(3000) < 1000, rng.integers(2, size=3000), 1)
    duration = HOUR * (1 + 0.5 * slow) * factor**variant * rng.lognormal(0, 0.5, 3000)
    return advise(replace(SETUP, shape=(6,), final=True), [instances(variant, duration, segment=segment)], rng)


def test_the_end_of_a_slow_week_is_no_reason_to_leave_a_starved_default():
    switches = [advice_after_a_slow_week(1, seed).verdict.recommended for seed in range(20)]

    assert np.mean(switches) < 0.05


def test_a_lead_from_a_slow_week_still_counts_after_it():
    assert (advice_after_a_slow_week(0.7, seed=0).verdict.recommended == 1).all()


def test_deciding_soonest_spreads_traffic_over_the_contenders_until_one_has_won():
    trial = trial_of([takes(1), takes(0.8), takes(4)], cases=2000, goal="decide_soonest")

    run = list(trial.play())

    assert run[2].allocation[0, :2] == pytest.approx(0.5, abs=0.01)
    assert run[-1].verdict.winner.tolist() == [1]
    assert run[-1].allocation[0, 1] > 0.95


def test_chunks_give_the_same_allocation_as_one_piece():
    trial = evenly(trial_of([takes(1), takes(0.95)], [takes(1), takes(1)]))
    rows = trial.experience()

    whole, pieces = (
        advise(trial.setup, iter(chunks), np.random.default_rng(0))
        for chunks in ([rows], [rows[:1], rows[1:1], rows[1:700], rows[700:]])
    )

    assert np.array_equal(whole.allocation, pieces.allocation)


seconds = st.sampled_from([0.0, 1e-6, 1.0, 5.0, 5.5, 60.0, 3e9])


@given(
    history=st.lists(seconds, min_size=1, max_size=6),
    steps=st.sampled_from([1, 3, 20, 100]),
    shape=st.sampled_from([(), (1,), (3,), (2, 2), (1, 2, 3)]),
    variants=st.integers(2, 4),
    kinds=st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11), seconds, seconds, st.booleans()), max_size=8),
    repeats=st.sampled_from([1, 40]),
    probability=st.sampled_from([1e-9, 0.5, 1.0]),
    options=st.fixed_dictionaries(
        {"goal": st.sampled_from(["lose_least", "decide_soonest"]), "automatic": st.booleans(), "final": st.booleans()}
    ),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_experience_gives_sound_advice(history, steps, shape, variants, kinds, repeats, probability, options):
    setup = Setup(tuple("abcd"[:variants]), 1, shape, RewardScale(history_quantiles(history, steps)), **options)
    segment, variant, duration, age, failed = np.array(kinds * repeats).reshape(-1, 5).T
    rows = instances(variant % variants, duration, age, segment % setup.segments, probability, failed)

    advice = advise(setup, [rows], np.random.default_rng(0))
    estimate = what_if(advice, advice.allocation)

    evidence, known = advice.evidence, ~np.isnan(advice.evidence.mean_reward)
    assert (advice.allocation >= 0).all()
    assert advice.allocation.sum(axis=1) == pytest.approx(1)
    assert ((advice.verdict.confidence >= 0) & (advice.verdict.confidence <= 1)).all()
    assert evidence.started.sum() == len(rows)
    assert ((evidence.reward_low <= evidence.mean_reward) & (evidence.mean_reward <= evidence.reward_high))[known].all()
    assert not np.isinf([evidence.median_duration, evidence.p90_duration, evidence.time_saved]).any()
    assert 0 <= estimate.low <= estimate.estimate <= estimate.high <= 1
