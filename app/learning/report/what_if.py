"""The reward that any shares would earn, read from a proposal's own evidence so that the two cannot disagree."""

import numpy as np

from app.learning.data.arrays import Floats, ratio
from app.learning.report.impact import Interval


def expected_reward(shares: Floats, started: Floats, mean: Floats, low: Floats, high: Floats) -> Interval:
    """The mean over the traffic so far. A cell whose reward is not known (NaN) may earn anything from 0 to 1."""
    weight = shares * ratio(started.sum(axis=1, keepdims=True), started.sum(), 1 / len(started))
    known, unknown = float(np.nansum(weight * mean)), float(weight[np.isnan(mean)].sum())
    below, above = (float(np.sqrt(np.nansum((weight * (end - mean)) ** 2))) for end in (low, high))
    return Interval(*np.clip([known + unknown / 2, known - below, known + unknown + above], 0, 1).tolist())
