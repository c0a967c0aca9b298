"""A trial whose cases also report metrics: late, in part, or not at all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.learning.data.arrays import Floats, Ints
from app.learning.data.experience import Experience
from app.learning.data.metric import Metric
from app.simulation.process import Process
from app.simulation.trial import HISTORY_CASES, Trial


@dataclass(frozen=True)
class Source:
    metric: Metric  # Its history is drawn from the default variant.
    values: Callable[[np.random.Generator, Ints, Floats], Floats]  # From each case's variant and duration.
    chance: Callable[[Ints, Floats], Floats | float] = lambda variant, value: 1.0  # That a value is ever reported.
    delay: float = 0.0  # Seconds from the end to the report.


class MetricTrial(Trial):
    """`true_reward` and `regret` remain those of duration alone."""

    def __init__(self, process: Process, sources: Sequence[Source], cases: int, seed: int, **setup: Any) -> None:
        super().__init__(process, cases, seed, **setup)
        rng, variant = np.random.default_rng([seed, 1]), np.indices(self._duration.shape)[1]
        metrics, columns = [], []
        for source in sources:
            durations = process.history(rng, HISTORY_CASES)
            history = source.values(rng, np.zeros(HISTORY_CASES, np.int64), durations)
            metrics.append(replace(source.metric, history=tuple(history.tolist())))
            values = source.values(rng, variant, self._duration)
            columns.append(np.where(rng.random(values.shape) < source.chance(variant, values), values, np.nan))
        self.setup = replace(self.setup, metrics=tuple(metrics))
        self._values, self._delays = np.stack(columns, axis=-1), np.array([source.delay for source in sources])

    def experience(self, wait: float = 0.0) -> Experience:
        rows = super().experience(wait)
        has_arrived = ~rows.running[:, None] & ((rows.age - rows.duration)[:, None] >= self._delays)
        return replace(rows, metrics=np.where(has_arrived, self._values[np.arange(len(rows)), rows.variant], np.nan))
