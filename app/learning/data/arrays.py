"""Array types and the few grouped operations that the learner is built from."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]
type Numbers = NDArray[Any] | np.number | float


def sum_by(group: Ints, values: Floats | Bools | None, shape: tuple[int, ...]) -> Floats:
    """Sums of `values`, or counts, in an array of `shape` that `group` indexes in row-major order."""
    return np.bincount(group, values, math.prod(shape)).astype(np.float64, copy=False).reshape(shape)


def order_by(group: Ints) -> Ints:
    """A stable sort of indices. In their narrowest type NumPy sorts them by radix, several times faster."""
    return np.argsort(group.astype(np.min_scalar_type(group.max(initial=0))), kind="stable")


def sum_onwards(values: Floats) -> Floats:
    """Along the last axis, the sum of each entry and all that follow it."""
    return values[..., ::-1].cumsum(axis=-1)[..., ::-1]


def ratio(above: Numbers, below: Numbers, otherwise: float = 0.0) -> Floats:
    """A division that gives `otherwise` where there is nothing to divide by."""
    result = np.full(np.broadcast(above, below).shape, otherwise, np.float64)
    np.divide(above, below, out=result, where=np.greater(below, 0))
    return result


def normalised(weights: Floats) -> Floats:
    return ratio(weights, weights.sum(axis=-1, keepdims=True))
