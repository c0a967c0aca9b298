"""Rules in open attributes. Even attributes are numbers from 0 to 100, and odd ones are categories."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.learning.attributes.levels import Levels
from app.learning.data.rules import ONE_RULE, Among, Between, first_match
from app.learning.data.sample import FairSample
from app.learning.policy.vw_text import ExampleWriter
from benchmarks.trials.open_trial import OpenProcess, OpenTrial
from tests.support.trials import HOUR, SETUP, advice_on, instances

SETTLED = 1000 * HOUR
BELOW_40 = OpenProcess(lambda a: [np.where(a[:, 0] < 40, 0.55, 1.5)])
ALIKE = OpenProcess(lambda _: [1])


def evenly(process, cases=1500, seed=0, **setup):
    trial = OpenTrial(process, cases, seed, **setup)
    trial.serve(ONE_RULE, trial.setup.in_force, cases)
    return trial


def test_a_threshold_is_found_and_missing_values_keep_the_default():
    advice = evenly(BELOW_40).advice(SETTLED, final=True)

    [condition], last = advice.rules
    assert (condition.attribute, condition.low, last) == (0, -np.inf, ())
    assert condition.high == pytest.approx(40, abs=3)
    assert advice.verdict.recommended.tolist() == [1, 0]


@pytest.mark.parametrize(
    "factors",
    [
        lambda a: [np.where(a[:, 3] % 3 == 0, 1.9, 0.6)],
        lambda a: [np.where((a[:, 1] == 0) & (a[:, 4] >= 35), 0.5, 1.4)],
        lambda a: [np.where(a[:, 0] < 50, 0.6, 1.4), np.where(a[:, 0] >= 50, 0.6, 1.4)],
    ],
    ids=["some values", "two conditions", "a variant for each half"],
)
def test_a_few_rules_keep_nearly_all_of_the_gain(factors):
    trial = evenly(OpenProcess(factors), 3000)

    advice = trial.advice(SETTLED, final=True)

    assert trial.kept(advice) > 0.9
    assert len(advice.rules) <= 4


def test_rules_stay_steady_and_are_proven_only_by_cases_that_came_after_them():
    run = list(OpenTrial(BELOW_40, 1600, seed=0).play())
    found = next(look for look, advice in enumerate(run) if advice.rules != ONE_RULE)

    assert not run[found].verdict.proven
    assert (run[found].verdict.winner == -1).all()
    assert run[-1].verdict.proven
    assert len({advice.rules for advice in run[found:]}) <= 2


def test_a_final_proposal_drops_a_rule_that_changes_nothing():
    needed, needless = (Between(0, high=40),), (Between(0, high=45),)

    advice = evenly(BELOW_40, 3000).advice(SETTLED, final=True, previous_rules=(needed, needless, ()))

    assert advice.rules == (needed, ())


def test_however_plain_a_rule_is_its_own_cases_do_not_prove_it():
    verdict = evenly(BELOW_40, 4000).advice(SETTLED).verdict

    assert verdict.confidence.min() > 0.99
    assert (verdict.proven, verdict.winner.max()) == (False, -1)


def test_fifty_useless_attributes_hardly_ever_give_a_rule_or_a_proof():
    found = [evenly(replace(ALIKE, attributes=50), 1000, seed).advice() for seed in range(12)]

    assert sum(advice.rules != ONE_RULE for advice in found) <= 1
    assert not any(advice.verdict.proven for advice in found)


def test_shares_that_earlier_rules_gave_to_slow_cases_are_not_taken_for_an_effect():
    trial = OpenTrial(replace(ALIKE, foretold=0.8), 3000, seed=0)
    trial.serve(((Between(2, 50),), ()), [[0.9, 0.1], [0.1, 0.9]], 3000)

    advice = trial.advice(SETTLED)

    assert (advice.rules, advice.time_saved) == (ONE_RULE, None)
    assert advice.evidence.time_saved_low[0, 1] < 0 < advice.evidence.time_saved_high[0, 1]


def test_attributes_that_foretell_the_duration_narrow_the_interval():
    trial = evenly(OpenProcess(lambda _: [0.9], foretold=0.8))
    rows = trial.experience(SETTLED)

    adjusted = trial.advice(SETTLED).evidence
    plain = advice_on(replace(rows, attributes=None, shares=None), replace(trial.setup, is_number=())).evidence

    widths = [(each.time_saved_high - each.time_saved_low)[0, 1] for each in (adjusted, plain)]
    assert widths[0] < 0.7 * widths[1]


def test_a_variant_that_fails_only_under_one_rule_is_flagged_there():
    trial = evenly(OpenProcess(lambda _: [0.7]), 3000)
    rows = trial.experience(SETTLED)
    fails = (rows.variant == 1) & (rows.attributes[:, 0] >= 60) & (np.arange(3000) % 3 > 0)

    advice = advice_on(replace(rows, status=rows.status + fails), trial.setup)

    low, high = first_match(advice.rules, np.array([[20.0] * 12, [80.0] * 12]))
    assert advice.flags["fails_more"][[low, high], 1].tolist() == [False, True]
    assert advice.verdict.recommended[[low, high]].tolist() == [1, 0]


def test_the_agent_is_taught_the_raw_attributes(monkeypatch):
    taught, write = [], ExampleWriter.served_only
    monkeypatch.setattr(ExampleWriter, "served_only", lambda *given: taught.append(lines := write(*given)) or lines)

    evenly(BELOW_40, 300).advice()

    assert sum(" a0:" in context and " a11=" in context for context, _ in taught) > 0.8 * len(taught) > 0


def test_counts_by_rule_add_up_to_all_instances_when_only_a_sample_is_kept():
    sample = FairSample(SETUP, capacity=500)
    sample.extend(instances(np.arange(5001) % 2, HOUR))
    rows = replace(sample.rows, segment=np.arange(len(sample.rows)) % 3)

    sample.recount(replace(SETUP, shape=(3,)), rows)

    assert sample.started.sum(axis=0).tolist() == [2501, 2500]
    assert sample.started == pytest.approx(np.full((3, 2), 833), rel=0.25)


numbers = st.sampled_from([np.nan, 0.0, 1.0, -1e308, 1e308, 5e-324, 0.1, 0.3, 2024.0, 2025.0])


@given(st.lists(numbers, min_size=1, max_size=30))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_number_falls_in_the_level_that_a_condition_on_its_cut_gives(values):
    levels = Levels.of(np.array(values)[:, None], (True,), 4)

    for level, cut in enumerate(levels.cuts[0], 2):
        assert Between(0, cut).matches(np.array(values)).tolist() == (levels.of_case[:, 0] >= level).tolist()


@settings(max_examples=20)
@given(
    kinds=st.lists(st.tuples(numbers, st.sampled_from([np.nan, 0, 7]), st.integers(0, 2), st.floats(0, 3)), max_size=6),
    repeats=st.sampled_from([1, 60]),
    final=st.booleans(),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_attributes_give_sound_advice(kinds, repeats, final):
    number, code, variant, hours = np.array(kinds * repeats).reshape(-1, 4).T
    shares = np.full((len(number), 3), 1 / 3)
    rows = replace(
        instances(variant, hours * HOUR, 2 * HOUR), attributes=np.column_stack([number, code]), shares=shares
    )
    earlier = ((Between(0, 0.2),), (Among(1, frozenset({7, 99})),), ())
    setup = replace(SETUP, variants=tuple("abc"), shape=(3,), is_number=(True, False), final=final)

    advice = advice_on(rows, replace(setup, rules=earlier, previous_rules=earlier))

    assert advice.rules[-1] == ()
    assert advice.allocation.sum(axis=1) == pytest.approx([1] * len(advice.rules))
    assert advice.evidence.started.sum() == len(rows)
