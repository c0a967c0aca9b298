"""A unit's cases share a variant and tend to go alike, so they are one cluster and not so many witnesses."""

import numpy as np

from app.learning.data.arrays import Floats, Ints, ratio, sum_by

EQUAL_UNITS = 20  # This many of the largest units count equally, so that no handful of them decides.


def unit_sizes(unit: Ints) -> Ints:
    """Per case, the number of cases in its unit."""
    _, index, sizes = np.unique(unit, return_inverse=True, return_counts=True)
    return sizes[index]


def case_weights(unit: Ints) -> Floats:
    """Per case, 1 unless its unit is among the largest. Those count as much as the least of them, or as the median."""
    _, index, sizes = np.unique(unit, return_inverse=True, return_counts=True)
    most = np.sort(sizes)[-min(EQUAL_UNITS, (len(sizes) + 1) // 2) :][:1]
    weights: Floats = np.minimum(1, most / sizes[index])
    return weights


def design_effect(unit: Ints, group: Ints, groups: int, score: Floats, weight: Floats | float = 1) -> Floats:
    """Per group, how many times more the sum of the cases' scores varies than if each case stood alone.

    This is the cluster-robust (sandwich) variance. A unit links the groups that it has cases in, so no group's figure
    is below that of all groups together.
    """
    index = np.unique(unit, return_inverse=True)[1]
    parts, part = np.unique(index * groups + group, return_inverse=True)
    alone = sum_by(group, weight * score**2, (groups,))
    together = sum_by(parts % groups, np.bincount(part, weight * score) ** 2, (groups,))
    overall = ratio(np.square(np.bincount(index, weight * score)).sum(), alone.sum())
    return np.maximum(ratio(together, alone), overall).clip(1)
