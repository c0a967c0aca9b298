"""A trial in which all variants draw on one pool of clerks, so that a case's duration depends on the other cases."""

import heapq
from dataclasses import dataclass

import numpy as np

from app.learning.data.scale import RewardScale, history_quantiles
from app.simulation.process import Behaviour, Process
from app.simulation.trial import STEPS, Trial
from benchmarks.trials.office import Office

DAY = 86400
HISTORY_DAYS = 60


@dataclass(frozen=True)
class Pool:
    """The first variant is the default. With `hours`, days and durations are working time."""

    load: float  # The share of the clerks' time that the default takes.
    work: tuple[float, ...] = (1, 1)  # Per variant, as a multiple of the default's.
    jumps: tuple[bool, ...] = (False, False)  # Per variant: its cases are taken before the others.
    clerks: int = 5
    per_day: float = 90
    sizes: tuple[float, ...] = (1,)  # Per segment, its work as a multiple of the mean.
    delay: float = 0.0  # The mean seconds for which a case then waits for someone else, such as its customer.
    hours: Office | None = None

    @property
    def interarrival(self):
        return (self.hours.hours * 3600 if self.hours else DAY) / self.per_day

    @property
    def process(self):
        mean = self.load * self.clerks * self.interarrival
        behaviours = [
            [Behaviour(lambda rng, n, scale=mean * size / 2: rng.gamma(2, scale, n))] * len(self.work)
            for size in self.sizes
        ]
        return Process(behaviours, self.interarrival)

    def clock(self, working):
        if self.hours is None:
            return working
        return np.where(np.isinf(working), np.inf, self.hours.clock(np.nan_to_num(working, posinf=0)))


class Queue:
    """The cases of one draw. A clerk who falls free takes the oldest case, but those that jump come first."""

    def __init__(self, pool, arrivals, work, rng):
        self.pool, self.arrivals, self._work = pool, arrivals, work
        self._delay = rng.exponential(pool.delay, len(work))
        self._done, self._free_from, self._waiting = np.full(len(work), np.inf), [0.0] * pool.clerks, []

    def admit(self, first, variants):
        for case, variant in enumerate(variants.tolist(), first):
            self.advance(self.arrivals[case])
            heapq.heappush(self._waiting, (not self.pool.jumps[variant], case, self.pool.work[variant]))

    def advance(self, until):
        while self._waiting and self._free_from[0] <= until:
            _, case, factor = heapq.heappop(self._waiting)
            self._done[case] = max(self._free_from[0], self.arrivals[case]) + factor * self._work[case]
            heapq.heapreplace(self._free_from, self._done[case])

    @property
    def durations(self):
        """Infinite for the cases that no clerk has taken yet."""
        return self.pool.clock(self._done + self._delay) - self.pool.clock(self.arrivals)

    def with_everyone_on(self, variant):
        self.admit(0, np.full(len(self._work), variant))
        self.advance(np.inf)
        return self.durations


class QueueTrial(Trial):
    def __init__(self, pool, days, seed, **setup):
        rng, past = np.random.default_rng([seed, 5]), int(HISTORY_DAYS * pool.per_day)
        arrivals, work = rng.exponential(pool.interarrival, past).cumsum(), pool.process.history(rng, past)
        history = Queue(pool, arrivals, rng.permutation(work), rng).with_everyone_on(0)
        scale = RewardScale(history_quantiles(history, STEPS))
        super().__init__(pool.process, int(days * pool.per_day), seed, scale, **setup)
        arrivals, work = self.started, self._duration[:, 0].copy()
        self._new_queue = lambda: Queue(pool, arrivals, work, np.random.default_rng([seed, 6]))
        self._queue, self.started = self._new_queue(), pool.clock(arrivals)

    def serve(self, allocation, cases):
        first = self.routed
        super().serve(allocation, cases)
        self._queue.admit(first, self.variant[first : self.routed])
        self._queue.advance(self._queue.arrivals[self.routed - 1] if self.routed < self.cases else np.inf)
        self._duration[:] = self._queue.durations[:, None]

    def true_saving(self, variant):
        """The mean seconds saved with every case on that variant, up to the horizon."""
        default, other = (self._new_queue().with_everyone_on(each) for each in (0, variant))
        return float((default.clip(max=self.setup.scale.far_tail) - other.clip(max=self.setup.scale.far_tail)).mean())
