"""A made-up process with two decisions in each case, played by two experiments with no service around them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from app.learning.advice import Advice
from app.learning.data.arrays import Floats, Ints
from app.learning.data.experience import Experience, Status
from app.learning.data.scale import RewardScale, history_quantiles
from app.learning.data.setup import Setup
from app.learning.later.step import NOT_REACHED, LaterStep
from app.learning.learner import advise
from app.simulation.trial import HISTORY_CASES, STEPS, TRUTH_CASES

# `told` and `blind` are independent experiments. The later one has the first's variant in its context, or has not.
Link = Literal["follows", "told", "blind"]


@dataclass(frozen=True)
class TwoSteps:
    """Durations are log-normal around these medians. Variant 0 is the default of each step."""

    first: Floats  # Per first variant: until the later step, or the early end.
    later: Floats  # First variant by finding by later variant. Findings become known between the steps.
    ends_early: Floats  # Per first variant: the share of cases that never reach the later step.
    interarrival: float
    spread: float = 0.4

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Floats, Floats, Ints]:
        """Per case, the first step's duration by variant, the later one's by both variants, and the finding."""
        luck, finding = rng.lognormal(0, self.spread, (2, size, 1)), rng.integers(self.later.shape[1], size=size)
        goes_on = rng.random((size, 1)) >= self.ends_early
        later = self.later[:, finding].transpose(1, 0, 2) * (luck[1] * goes_on)[:, :, None]
        return self.first * luck[0], later, finding


class _Step:
    """One experiment's record of the cases. A case that it has not routed has batch 0."""

    def __init__(self, setup: Setup, cases: int, rng: np.random.Generator) -> None:
        self.setup, self.policy, self._lot = setup, setup.in_force, rng.random(cases)
        self.segment, self.variant, self.batch = np.zeros((3, cases), np.int64)
        self.probability, self.started = np.zeros((2, cases))

    def serve(self, cases: Ints, segment: Ints | int, at: Floats, batch: int) -> None:
        self.segment[cases], self.started[cases], self.batch[cases] = segment, at, batch
        edges = self.policy.cumsum(axis=1)[self.segment[cases], :-1]
        self.variant[cases] = (self._lot[cases, None] >= edges).sum(axis=1)
        self.probability[cases] = self.policy[self.segment[cases], self.variant[cases]]
        self.setup = replace(self.setup, policies={batch: self.policy})

    def approve(self, advice: Advice) -> None:
        self.policy, self.setup = advice.allocation, replace(self.setup, previous=advice.verdict)

    def experience(self, ended: Floats, now: float) -> Experience:
        cases = np.flatnonzero(self.batch)
        cases = cases[np.argsort(self.started[cases])]
        age, duration = now - self.started[cases], (ended - self.started)[cases]
        status = np.where(duration <= age, Status.COMPLETED, Status.RUNNING)
        routed = self.segment[cases], self.variant[cases], self.probability[cases], self.batch[cases]
        return Experience(*routed, age, np.minimum(duration, age), status)


class TwoStepTrial:
    """One seed gives every kind of link the same cases."""

    def __init__(self, process: TwoSteps, cases: int, seed: int, link: Link = "follows", batch_size: int = 100) -> None:
        rng, (variants, findings, later_variants) = np.random.default_rng(seed), process.later.shape
        first, later, _ = process.draw(rng, HISTORY_CASES)
        whole, rest = first[:, 0] + later[:, 0, 0], later[later[:, 0, 0] > 0, 0, 0]
        shape = (findings,) if link == "blind" else (variants, findings)
        self.first, self.later = (
            _Step(Setup(tuple(map(str, range(count))), 0, segments, scale, batch_size=batch_size), cases, rng)
            for count, segments, scale in ((variants, (), _scale(whole)), (later_variants, shape, _scale(rest)))
        )
        self._process, self._link, self._rng = process, link, np.random.default_rng([seed, 1])
        self._started = rng.exponential(process.interarrival, cases).cumsum()
        self._first_takes, self._later_takes, self._finding = process.draw(rng, cases)

    def play(self) -> Iterator[Advice]:
        """The first experiment's advice after each batch. Both learn at once, and then both are approved."""
        cases, size = np.arange(len(self._started)), self.first.setup.batch_size
        for batch, new in enumerate(np.split(cases, range(size, len(cases), size)), 1):
            now = float(self._started[new[-1]])
            self.first.serve(new, 0, self._started[new], batch)
            ended = self._serve_later(now, batch)
            advice = self._advise_first(ended, now)
            later = advise(self.later.setup, [self.later.experience(ended, now)], self._rng)
            self.first.approve(advice)
            self.later.approve(later)
            yield advice
        self._serve_later(np.inf, batch + 1)

    def true_rewards(self) -> Floats:
        """Finding by first variant by later variant, on the first experiment's scale."""
        first, later, finding = self._process.draw(np.random.default_rng(0), TRUTH_CASES)
        rewards = self.first.setup.scale.reward(first[:, :, None] + later)
        return np.array([rewards[finding == each].mean(axis=0) for each in range(self._process.later.shape[1])])

    def regret(self) -> float:
        """The reward lost over all cases, on the first experiment's scale, against the best pair of policies."""
        true, chosen = self.true_rewards(), (np.arange(len(self._started)), self.first.variant)
        best = true.max(axis=2).mean(axis=0).argmax()
        luck = self._first_takes[:, best] + self._later_takes[chosen[0], best, true.argmax(axis=2)[self._finding, best]]
        took = self._first_takes[chosen] + self._later_takes[*chosen, self.later.variant]
        return float((self.first.setup.scale.reward(luck) - self.first.setup.scale.reward(took)).sum())

    def _serve_later(self, now: float, batch: int) -> Floats:
        """Routes the cases that have reached the later step by now, and gives each case's end."""
        chosen = np.arange(len(self._started)), self.first.variant
        arrives, goes_on = self._started + self._first_takes[chosen], self._later_takes[*chosen, 0] > 0
        new = np.flatnonzero((self.first.batch > 0) & (self.later.batch == 0) & goes_on & (arrives <= now))
        previous = 0 if self._link == "blind" else self.first.variant[new]
        self.later.serve(new, previous * self._process.later.shape[1] + self._finding[new], arrives[new], batch)
        ended: Floats = arrives + self._later_takes[*chosen, self.later.variant]
        return ended

    def _advise_first(self, ended: Floats, now: float) -> Advice:
        rows, steps = self.first.experience(ended, now), []
        if self._link == "follows":
            cell = self.later.segment * len(self.later.setup.variants) + self.later.variant
            rows = replace(rows, later=np.where(self.later.batch, cell, NOT_REACHED)[: len(rows), None])
            steps = [LaterStep("later", self.later.policy, 0)]
        return advise(self.first.setup, [rows], self._rng, later_steps=steps)


def _scale(history: Floats) -> RewardScale:
    return RewardScale(history_quantiles(history, STEPS))
