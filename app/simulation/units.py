"""Returning customers in a made-up process."""

from typing import Any

import numpy as np

from app.learning.data.arrays import Floats, Ints, normalised
from app.simulation.process import Process


class Units:
    def __init__(self, process: Process, segment: Ints, rng: np.random.Generator) -> None:
        count, cases = len(process.units), len(segment)
        self._segment, self._unit = segment, rng.choice(count, cases, p=normalised(np.array(process.units, np.float64)))
        own, luck = rng.normal(size=count)[self._unit], rng.normal(size=cases)
        self._slowness = np.sqrt(process.likeness) * own + np.sqrt(1 - process.likeness) * luck
        self._bound: dict[
            int, tuple[int, int, Floats]
        ] = {}  # By unit: its variant, and the batch and shares it is from.
        self._batch, self._shares = np.zeros(cases, np.int64), np.zeros((cases, len(process.behaviours[0])))

    def make_alike(self, duration: Floats, failed: Floats) -> None:
        """Deals each segment's fates out again, the slowest to the slowest cases. Both tables are case by variant."""
        for segment in np.unique(self._segment):
            rows = np.flatnonzero(self._segment == segment)
            rows = rows[self._slowness[rows].argsort()]
            order = duration[rows].argsort(axis=0)
            duration[rows], failed[rows] = (np.take_along_axis(each[rows], order, 0) for each in (duration, failed))

    def bind(self, rows: slice, drawn: Ints, allocation: Floats, batch: int) -> tuple[Ints, Floats]:
        """The cases' variants and probabilities. A unit keeps its variant while that has a share, as in routing."""
        variants = drawn.copy()
        for place, case in enumerate(range(rows.start, rows.stop)):
            unit, shares = int(self._unit[case]), allocation[self._segment[case]]
            if unit not in self._bound or not shares[self._bound[unit][0]]:
                self._bound[unit] = drawn[place], batch, shares
            variants[place], self._batch[case], self._shares[case] = self._bound[unit]
        return variants, self._shares[rows][np.arange(len(variants)), variants]

    def columns(self, rows: Ints) -> dict[str, Any]:
        """What `Experience` holds of units."""
        return {"unit": self._unit[rows], "unit_batch": self._batch[rows], "shares": self._shares[rows]}
