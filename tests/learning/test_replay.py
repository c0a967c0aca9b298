import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.learning.data.replay import Replay, SumTree, draw_by_priority
from app.learning.data.sample import FairSample
from tests.support.trials import SETUP, instances


@given(st.integers(1, 20), st.lists(st.integers(0, 50), max_size=8))
def test_the_ring_holds_the_latest_instances_in_order(capacity, chunks):
    replay, written = Replay(capacity), 0
    for size in chunks:
        replay.extend(instances(0, np.arange(written, written + size)))
        written += size

    assert replay.contents().duration.tolist() == list(range(written))[-capacity:]


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40).filter(any))
def test_the_sum_tree_finds_what_a_running_sum_would(priorities):
    masses = np.arange(0, sum(priorities), 0.5)

    found = SumTree(np.array(priorities, float)).find(masses)

    assert found.tolist() == np.searchsorted(np.cumsum(priorities), masses, side="right").tolist()


def test_rounding_never_finds_a_leaf_without_priority():
    tree = SumTree(np.array([0.1, 0.2, 0.0]))

    assert tree.find(np.array([tree.total])).tolist() == [1]


def test_each_instance_is_drawn_about_as_often_as_its_priority_says():
    drawn = draw_by_priority(np.array([1.0, 0, 3, 6]), 100, np.random.default_rng(0))

    assert np.bincount(drawn).tolist() == [10, 0, 30, 60]


def test_the_fair_sample_stays_bounded_and_keeps_a_rare_cell_whole():
    sample, variant = FairSample(SETUP, capacity=1000), np.arange(100_000) % 500 == 0
    for rows in np.arange(100_000).reshape(20, -1):
        sample.extend(instances(variant[rows], rows))

    crowded = sample.rows.duration[sample.rows.variant == 0]
    assert sample.started.tolist() == [[99_800, 200]]
    assert (sample.rows.variant == 1).sum() == 200
    assert len(crowded) == pytest.approx(800, abs=10)
    assert crowded.mean() == pytest.approx(50_000, rel=0.02)
