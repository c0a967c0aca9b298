"""A continuous parameter as the learner sees it, and what the learner proposes for it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app.learning.data.arrays import Floats

VALUE, MEAN, SCALE = range(3)  # The last axis of `Experience.draws`, which is instance by slot by these.
FIRST_REACH = 0.9  # The first scale, as a share of the way to the farther bound: 1 case in 8 then gets that bound.


@dataclass(frozen=True)
class Parameter:
    variant: int
    slot: int  # Its place among its variant's continuous parameters.
    low: float
    high: float
    mean: Floats  # Per segment, like the scale: as last approved.
    scale: Floats

    @property
    def span(self) -> float:
        return self.high - self.low

    def place(self, values: Floats) -> Floats:
        """From 0 at the lower bound to 1 at the upper."""
        return (values - self.low) / self.span


def first_scale(initial: float, low: float, high: float) -> float:
    """Narrower noise would hide a distant best value for many batches, which costs more than it saves."""
    return float(rounded(FIRST_REACH * max(initial - low, high - initial), high - low))


def rounded(values: ArrayLike, span: float) -> Floats:
    """To between a thousandth and a hundredth of the range, so that a person reads the very number that is used."""
    return np.asarray(np.round(np.asarray(values), 2 - math.floor(math.log10(span * 0.999))), np.float64)


@dataclass(frozen=True)
class Tuning:
    """Per segment. Values are in the parameter's own unit."""

    mean: Floats
    scale: Floats
    effect: float  # The probability that the value makes a difference in any segment.
    best_low: Floats  # If it does, the best value lies between these two, with 90% probability.
    best_high: Floats
    # Segment by evenly spaced value, from bound to bound: the expected reward and its 95% interval. NaN: too early.
    reward: Floats
    reward_low: Floats
    reward_high: Floats
