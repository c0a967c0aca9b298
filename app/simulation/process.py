"""A made-up process: how long each variant takes in each segment, and how often cases arrive."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from app.learning.data.arrays import Bools, Floats, normalised

Durations = Callable[[np.random.Generator, int], Floats]


def lognormal(median: float, spread: float) -> Durations:
    return lambda rng, size: median * rng.lognormal(0, spread, size)


def like_history(quantiles: Floats, factor: float = 1.0) -> Durations:
    """Durations that follow these evenly spaced quantiles, each multiplied by `factor`."""
    return lambda rng, size: factor * np.interp(rng.random(size), np.linspace(0, 1, len(quantiles)), quantiles)


@dataclass(frozen=True)
class Behaviour:
    """One variant in one segment."""

    durations: Durations
    fails: float = 0.0  # The share that ends as failed, somewhere along the way.
    stuck: float = 0.0  # The share that never ends.

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Floats, Bools]:
        """Each case's duration, and whether it fails."""
        fate = rng.choice(3, size, p=[1 - self.fails - self.stuck, self.fails, self.stuck])
        durations = self.durations(rng, size) * np.where(fate == 1, rng.random(size), 1)
        return np.where(fate == 2, np.inf, durations), fate == 1


Behaviours = Sequence[Sequence[Behaviour]]  # Segment by variant. The first variant is the default.


@dataclass(frozen=True)
class Process:
    behaviours: Behaviours
    interarrival: float  # Mean seconds between cases.
    traffic: Sequence[float] = ()  # Each segment's relative size; equal unless given.
    shape: tuple[int, ...] = ()  # Values per attribute; one attribute unless given.
    changes: Mapping[int, Behaviours] = field(default_factory=dict)  # In force from that case on.
    units: Sequence[float] = ()  # If customers return: each one's relative number of cases.
    likeness: float = 0.3  # The correlation between two cases of one unit, on a normal scale.

    @property
    def shares(self) -> Floats:
        return normalised(np.array(self.traffic or [1] * len(self.behaviours), np.float64))

    def history(self, rng: np.random.Generator, size: int) -> Floats:
        counts = rng.multinomial(size, self.shares)
        return np.concatenate([row[0].durations(rng, n) for row, n in zip(self.behaviours, counts, strict=True)])
