"""Instances as columns. Variants and segments are indices throughout."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from app.learning.data.arrays import Bools, Floats, Ints
from app.learning.data.metric import LARGEST

NO_WINDOW = -1


class Status(IntEnum):
    RUNNING = 0
    COMPLETED = 1
    FAILED = 2  # Cancelled too: both earn 0.


@dataclass(frozen=True)
class Experience:
    """Instances that a batch policy routed, in the order of routing and as seen at the run's moment."""

    segment: Ints
    variant: Ints
    probability: Floats  # The one it was served with.
    batch: Ints  # Counted from 1.
    age: Floats  # Seconds from the start to the run's moment, whether or not it has ended.
    duration: Floats  # Seconds; equal to the age while it runs.
    status: Ints
    draws: Floats | None = None  # With continuous parameters: instance by slot by value, mean and scale.
    later: Ints | None = None  # With later decisions: instance by step, the cell served there. See `later.step`.
    metrics: Floats | None = None  # Instance by declared metric; NaN where missing.
    window: Ints | None = None  # With shared capacity: the window that it started in. Batch 0 is then included.
    attributes: Floats | None = None  # With open attributes: instance by attribute, as in `data.rules`.
    shares: Floats | None = (
        None  # With them or with units: instance by variant, the probabilities that it was drawn from.
    )
    prognosis: Floats | None = None  # What they foretell of its reward. The learner fills this in.
    unit: Ints | None = None  # With units: a number that a unit's cases share.
    unit_batch: Ints | None = None  # With them too: the batch in which the unit's variant was drawn.

    def __len__(self) -> int:
        return len(self.segment)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        return type(self)(**{name: column[rows] for name, column in self.columns().items()})

    def columns(self) -> dict[str, NDArray[Any]]:
        return {name: column for name, column in vars(self).items() if column is not None}

    @classmethod
    def completed_after(cls, durations: Floats) -> Self:
        """Cases of which nothing is known but how long they took."""
        ones = np.ones(len(durations), np.int64)
        return cls(0 * ones, 0 * ones, 1.0 * ones, ones, durations, durations, Status.COMPLETED * ones)

    @classmethod
    def empty(cls) -> Self:
        return cls.completed_after(np.zeros(0))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        parts = [part for part in parts if len(part)] or parts[-1:]  # An empty one lacks the optional columns.
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in parts[0].columns()})

    @property
    def drawn_in(self) -> Ints:
        """The batch in which each case's variant was left to chance."""
        return self.batch if self.unit_batch is None else self.unit_batch

    @property
    def running(self) -> Bools:
        return np.equal(self.status, Status.RUNNING.value)

    @property
    def completed(self) -> Bools:
        return np.equal(self.status, Status.COMPLETED.value)

    @property
    def failed(self) -> Bools:
        return np.equal(self.status, Status.FAILED.value)

    def reports(self, metrics: int) -> Floats:
        """Instance by metric: the value that it reported. NaN where it has not, or did not complete."""
        values = np.full((len(self), metrics), np.nan) if self.metrics is None else self.metrics
        return np.where(self.completed[:, None], values.clip(-LARGEST, LARGEST), np.nan)

    def mature(self, age: float) -> Bools:
        """The instances of at least this age, and younger ones as long as all that started before them have ended.

        Taking every instance that has ended would favour the quick ones.
        """
        old = self.age >= age
        return old | (self.age > float(self.age[self.running & ~old].max(initial=-np.inf)))
