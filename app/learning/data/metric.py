"""A declared metric, and what each of its values earns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from app.learning.data.arrays import Floats

LARGEST = 1e100  # Values beyond count as this, so that sums of their squares stay finite.
ROUNDING = 1e-9  # A value this close to an end of the history, relatively, is that value after a trip through text.
FLAG_PREFIX = "metric:"


@dataclass(frozen=True)
class Metric:
    name: str
    higher_is_better: bool = False
    share: float = 0.0  # Of the reward. Duration has what the metrics leave.
    history: tuple[float, ...] = ()  # Needed for a share.
    guardrail: bool = False
    wait: float = 0.0  # Seconds after an instance's end for which its value is expected.
    upper: float = 0.8
    lower: float = 0.2

    @property
    def neutral(self) -> float:
        """The history's mean score."""
        return (self.upper + self.lower) / 2

    def goodness(self, values: ArrayLike) -> Floats:
        """The values, turned so that higher is better."""
        return np.clip(np.asarray(values, np.float64), -LARGEST, LARGEST) * (1 if self.higher_is_better else -1)

    def score(self, values: ArrayLike) -> Floats:
        """From `lower` to `upper` by the share of the history that is worse; 0 and 1 beyond its ends. NaN stays."""
        good, (known, ranks) = self.goodness(values), self._ranked_history
        within = self.lower + (self.upper - self.lower) * np.interp(good, known, ranks)
        worst, best = known[0] - ROUNDING * abs(known[0]), known[-1] + ROUNDING * abs(known[-1])
        return np.select([np.isnan(good), good < worst, good > best], [np.nan, 0.0, 1.0], within)

    @cached_property
    def _ranked_history(self) -> tuple[Floats, Floats]:
        return mid_ranks(self.goodness(self.history))


def mid_ranks(values: Floats) -> tuple[Floats, Floats]:
    """The distinct values, and the share of all that lies below each. Ties count half, so no two rank alike."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct, (np.cumsum(counts) - counts / 2) / max(len(values), 1)


def metrics_share(metrics: Sequence[Metric]) -> float:
    return sum(metric.share for metric in metrics)


def completed_reward(
    metrics: Sequence[Metric], for_duration: ArrayLike, values: Floats, fill: Callable[[Floats], Floats] = np.asarray
) -> Floats:
    """The combined reward of completed instances. `values` ends in an axis of metrics.

    `fill` may replace the missing scores of a metric. Those that it leaves are neutral.
    """
    reward = (1 - metrics_share(metrics)) * np.asarray(for_duration, np.float64)
    for index, metric in enumerate(metrics):
        if metric.share:
            reward = reward + metric.share * np.nan_to_num(fill(metric.score(values[..., index])), nan=metric.neutral)
    return reward.round(12)
