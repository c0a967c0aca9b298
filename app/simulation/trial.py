"""An experiment on a made-up process, with the product's own learner and no service around it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from app.learning.advice import Advice
from app.learning.capacity.rota import draw_variant, serving_variant, window_length
from app.learning.data.arrays import Floats
from app.learning.data.experience import Experience, Status
from app.learning.data.scale import RewardScale, history_quantiles
from app.learning.data.setup import Setup
from app.learning.learner import advise
from app.simulation.process import Process
from app.simulation.units import Units

HISTORY_CASES, STEPS = 500, 20
TRUTH_CASES = 20_000  # Drawn to find a behaviour's true mean reward.


class Trial:
    """Everything left to chance is drawn at the start, so one seed gives every method the same cases."""

    counted = 1.0  # The share of all time that its clock counts.

    def __init__(self, process: Process, cases: int, seed: int, scale: RewardScale | None = None, **setup: Any) -> None:
        rng, variants = np.random.default_rng(seed), len(process.behaviours[0])
        scale = scale or RewardScale(history_quantiles(process.history(rng, HISTORY_CASES), STEPS))
        names = tuple(f"v{variant}" for variant in range(variants))
        self.setup = Setup(names, 0, process.shape or (len(process.behaviours),), scale, **setup)
        self.seed, self.cases, self.routed = seed, cases, 0
        self.started = rng.exponential(process.interarrival, cases).cumsum()
        self.segment, self._lot = rng.choice(len(process.shares), cases, p=process.shares), rng.random(cases)

        # Case by variant: what would happen, and what it earns on average.
        self._duration, self._failed, self.true_reward = np.zeros((3, cases, variants))
        for first, behaviours in sorted({0: process.behaviours, **process.changes}.items()):
            for segment, variant in np.ndindex(self.setup.table):
                behaviour, rows = behaviours[segment][variant], first + np.flatnonzero(self.segment[first:] == segment)
                self._duration[rows, variant], self._failed[rows, variant] = behaviour.draw(rng, len(rows))
                durations, failed = behaviour.draw(np.random.default_rng(0), TRUTH_CASES)
                self.true_reward[rows, variant] = (scale.reward(durations) * ~failed).mean()
        self.variant, self._batch, self._window = np.zeros((3, cases), np.int64)
        self._turn, self._turn_ends = (-1, 0, 1.0), -np.inf  # The latest window's number, variant and probability.
        units = Units(process, self.segment, rng) if len(process.units) else None
        if units:
            units.make_alike(self._duration, self._failed)
        self._units = None if self.setup.shared_capacity else units  # Windows bind no unit.
        self._probability = np.zeros(cases)

    @property
    def now(self) -> float:
        return float(self.started[self.routed - 1]) if self.routed else 0.0

    def serve(self, allocation: Floats, cases: int) -> None:
        """Route the next cases as one batch."""
        rows, number = slice(self.routed, min(self.routed + cases, self.cases)), max(self.setup.policies, default=0) + 1
        self.variant[rows] = (self._lot[rows, None] >= allocation.cumsum(axis=1)[self.segment[rows], :-1]).sum(axis=1)
        if self.setup.shared_capacity:
            self._take_turns(allocation[0].tolist(), rows)
        self._probability[rows], self._batch[rows] = allocation[self.segment[rows], self.variant[rows]], number
        if self._units:
            self.variant[rows], self._probability[rows] = self._units.bind(rows, self.variant[rows], allocation, number)
        self.setup, self.routed = replace(self.setup, policies={number: allocation}), rows.stop

    def _take_turns(self, shares: list[float], rows: slice) -> None:
        for case, started in enumerate(self.started[rows].tolist(), rows.start):
            if started >= self._turn_ends:
                length = self.counted * window_length(
                    self.setup.scale, self.started[:case] / self.counted, self.counted
                )
                self._turn_ends = started + length - ((started - self._turn_ends) % length if case else 0)
                variant = draw_variant(self.seed, number := self._turn[0] + 1, shares)
                self._turn = number, variant, shares[variant]
            self._window[case], self.variant[case] = self._turn[0], serving_variant(*self._turn[1:], shares)

    def experience(self, wait: float = 0.0) -> Experience:
        """The instances as they stand `wait` seconds after the latest one started."""
        rows = np.arange(self.routed)
        variant, age = self.variant[rows], self.now + wait - self.started[rows]
        duration = self._duration[rows, variant]
        ending = np.where(self._failed[rows, variant], Status.FAILED, Status.COMPLETED)
        return Experience(
            segment=self.segment[rows],
            variant=variant,
            probability=self._probability[rows],
            batch=self._batch[rows],
            age=age,
            duration=np.minimum(duration, age),
            status=np.where(duration <= age, ending, Status.RUNNING),
            window=self._window[rows] if self.setup.shared_capacity else None,
            **(self._units.columns(rows) if self._units else {}),
        )

    def advice(self, wait: float = 0.0) -> Advice:
        return advise(self.setup, [self.experience(wait)], np.random.default_rng([self.seed, self.routed]))

    def play(self, growth: float = 0.0) -> Iterator[Advice]:
        """Approve each proposal as it stands. With `growth`, a batch is at least that share of the cases so far."""
        allocation = self.setup.in_force
        while self.routed < self.cases:
            self.serve(allocation, max(self.setup.batch_size, int(growth * self.routed)))
            advice = self.advice()
            allocation, self.setup = advice.allocation, replace(self.setup, previous=advice.verdict)
            yield advice

    def regret(self) -> Floats:
        """Per routed case, the reward lost on average against its segment's best variant."""
        rewards = self.true_reward[: self.routed]
        lost: Floats = rewards.max(axis=1) - rewards[np.arange(self.routed), self.variant[: self.routed]]
        return lost
