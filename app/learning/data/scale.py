"""The quantile reward: how a duration compares with the default variant's history."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.learning.data.arrays import Floats

HALF_TICK = 5e-7  # Seconds. Times are stored to the microsecond, so anything closer to a quantile lies on it.
FAR_TAIL = 1.5  # Times the history's 95th percentile.


def history_quantiles(durations: ArrayLike, steps: int) -> Floats:
    """q[0..K], evenly spaced and linearly interpolated: q[0] is the minimum and q[K] the maximum."""
    ordered = np.sort(np.asarray(durations, dtype=np.float64))
    # Multiplying before dividing keeps a position exact where it is a whole number.
    return np.interp(np.arange(steps + 1) * (len(ordered) - 1) / steps, np.arange(len(ordered)), ordered)


@dataclass(frozen=True)
class RewardScale:
    """Below q[0] earns 1, at or above q[K] earns 0, and the K steps between fall from `upper` to `lower`."""

    quantiles: Floats
    upper: float = 0.8
    lower: float = 0.2

    @cached_property
    def rewards(self) -> Floats:
        """The reward of each of the K + 2 steps."""
        steps = len(self.quantiles) - 1
        between = self.upper - np.arange(1, steps + 1) * (self.upper - self.lower) / steps
        return np.concatenate([[1.0], between.round(12), [0.0]])

    def step(self, durations: ArrayLike) -> NDArray[np.intp]:
        """The first index i where duration < q[i], or K + 1 if there is none."""
        return np.searchsorted(self.quantiles - HALF_TICK, np.asarray(durations), side="right")

    def reward(self, durations: ArrayLike) -> Floats:
        return self.rewards[self.step(durations)]

    def duration_at(self, share: ArrayLike) -> Floats:
        """The duration within which that share of the history ended."""
        return np.asarray(np.interp(np.asarray(share), np.linspace(0, 1, len(self.quantiles)), self.quantiles))

    def spread(self, cases: int) -> Floats:
        """That many durations that stand for the history, from quick to slow."""
        return self.duration_at((np.arange(cases) + 0.5) / cases)

    @property
    def longest(self) -> float:
        return float(self.quantiles[-1])

    @property
    def far_tail(self) -> float:
        """The duration beyond which a case is very slow. A few freak cases in the history do not move it."""
        return FAR_TAIL * float(self.duration_at(0.95))

    @property
    def overdue(self) -> float:
        """The age beyond which a running case counts as stuck."""
        return max(self.far_tail, self.longest)
