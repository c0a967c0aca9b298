"""A bounded sample of all instances, in which rare cells stay whole and only crowded ones are thinned."""

import numpy as np

from app.learning.data.arrays import Bools, Floats, ratio
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup

PER_CELL, FEWEST, MOST = 32, 2**17, 2**19  # Instances kept. The fewest give a reward to within 0.002.
GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread evenly over [0, 1) and follow no period in the traffic.


class FairSample:
    """Whether an instance is kept depends on its place and its cell, never on how it went."""

    def __init__(self, setup: Setup, capacity: int | None = None) -> None:
        self._setup, self._capacity = setup, capacity or np.clip(PER_CELL * np.prod(setup.table), FEWEST, MOST)
        self._parts: list[tuple[Experience, Floats]] = []  # Each instance comes with its lot, from 0 to 1.
        self.started, self.running, self.failed = np.zeros((3, *setup.table))  # Exact counts of all instances.

    def extend(self, rows: Experience) -> None:
        lots = (self.started.sum() + np.arange(len(rows))) * GOLDEN
        self.started += self._setup.total(rows)
        self.running += self._setup.total(rows, rows.running)
        self.failed += self._setup.total(rows, rows.failed)
        self._parts.append((rows, lots - np.floor(lots)))
        if self.started.sum() > self._capacity:
            self._parts[-1] = self._thinned(*self._parts[-1])
            if sum(len(lots) for _, lots in self._parts) > 2 * self._capacity:
                self._parts = [self._thinned(*part) for part in self._parts]

    @property
    def rows(self) -> Experience:
        return Experience.joined([self._thinned(*part)[0] for part in self._parts] or [Experience.empty()])

    def recount(self, setup: Setup, rows: Experience) -> None:
        """Spreads each variant's counts over segments that were found in its sample, `rows`."""

        def spread(counts: Floats, counted: Bools | None) -> Floats:
            sampled = setup.total(rows, counted)
            running_total = (ratio(sampled, sampled.sum(axis=0)) * counts.sum(axis=0)).cumsum(axis=0)
            return np.diff(running_total.round(), axis=0, prepend=0)

        self.started, self.running = spread(self.started, None), spread(self.running, rows.running)
        self.failed = spread(self.failed, rows.failed)

    def _thinned(self, rows: Experience, lots: Floats) -> tuple[Experience, Floats]:
        """A cell's share only ever falls, so whatever is dropped now would be dropped later too."""
        kept = np.flatnonzero(lots * self.started.ravel()[self._setup.cell(rows)] <= self._quota())
        return rows[kept], lots[kept]

    def _quota(self) -> float:
        """The most that one cell may keep, so that all together fill the capacity."""
        sizes = np.sort(self.started, axis=None)
        smaller = np.cumsum(sizes) - sizes
        return float(((self._capacity - smaller) / np.arange(len(sizes), 0, -1)).max())
