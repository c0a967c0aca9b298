import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from app.learning.data.scale import history_quantiles
from app.learning.estimation.kaplan_meier import KaplanMeier, censored_quantiles

durations = st.lists(st.integers(0, 50).map(float), min_size=1, max_size=40)


def curves_of(duration, ended, group=None):
    group = np.zeros(len(duration), np.int64) if group is None else np.array(group)
    return KaplanMeier.fit(group, group.max() + 1, np.array(duration, float), np.array(ended))


def test_masses_follow_a_kaplan_meier_table_worked_by_hand():
    curves = curves_of([1, 2, 3, 3, 4, 5], [True, False, False, True, True, False])

    assert curves.mass == pytest.approx([1 / 6, 0, 5 / 24, 0, 5 / 16, 0])
    assert curves.unseen == pytest.approx([5 / 16])


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.integers(0, 2)), min_size=1, max_size=40))
def test_groups_do_not_affect_each_other(cases):
    duration, ended, group = map(np.array, zip(*cases, strict=True))
    last = group == group.max()

    together, alone = curves_of(duration, ended, group), curves_of(duration[last], ended[last])

    assert together.mass[together.group == group.max()] == pytest.approx(alone.mass)


@given(st.lists(st.tuples(st.integers(0, 20), st.booleans()), min_size=1, max_size=40))
def test_the_curve_is_scipys(cases):
    duration, ended = map(np.array, zip(*cases, strict=True))
    theirs = stats.ecdf(stats.CensoredData.right_censored(duration, ~ended)).cdf

    ours = curves_of(duration, ended)

    assert [ours.total(duration <= age)[0] for age in range(21)] == pytest.approx(theirs.evaluate(np.arange(21)))


@given(durations)
def test_the_median_of_finished_cases_is_the_plain_one(values):
    everyone = np.ones(len(values), bool)

    assert curves_of(values, everyone).quantile(0.5, everyone) == pytest.approx([np.median(values)])


@given(durations, st.integers(1, 100))
def test_a_history_without_open_cases_has_its_plain_quantiles(values, steps):
    assert np.array_equal(censored_quantiles(values, [True] * len(values), steps), history_quantiles(values, steps))


@given(durations)
def test_a_case_that_has_only_just_started_changes_nothing(values):
    values = np.array(values) + 1

    quantiles = censored_quantiles([*values, 0], [True] * len(values) + [False], 20)

    assert quantiles == pytest.approx(history_quantiles(values, 20))


def test_open_cases_keep_the_quantiles_from_favouring_quick_ones():
    rng = np.random.default_rng(0)
    true, age = rng.exponential(10, 20_000), rng.uniform(0, 60, 20_000)

    median = censored_quantiles(np.minimum(true, age), true <= age, 2)[1]

    assert median == pytest.approx(10 * np.log(2), rel=0.03)
    assert np.median(true[true <= age]) < 0.85 * median


@pytest.mark.parametrize("finished", [0, 10, 60])
def test_there_are_no_quantiles_while_much_is_unseen(finished):
    values = np.minimum(np.arange(100), finished)

    assert censored_quantiles(values, np.arange(100) < finished, 20) is None


def test_the_oldest_case_ending_does_not_speak_for_all_the_open_ones():
    assert censored_quantiles([1, 2, *range(3, 99), 100], [True] * 2 + [False] * 96 + [True], 20) is None


def test_cases_that_never_end_are_given_up_on_in_time():
    ended = np.arange(100) < 90

    assert censored_quantiles(np.where(ended, np.arange(100), 100), ended, 20) is None
    assert censored_quantiles(np.where(ended, np.arange(100), 500), ended, 20)[-1] == 89
