"""Leaves out cases until the rest look as if today's later policies had served them all (rejection sampling).

What remains are whole cases, each chosen without a look at how it ended. So the learner's treatment of censoring, its
intervals and its proofs apply to them unchanged, which weights or imputed rewards would not allow.
"""

from collections.abc import Sequence

import numpy as np

from app.learning.data.arrays import Bools, Floats, Ints, ratio, sum_by
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.later.step import UNRECORDED, LaterStep

LATER_EFFECT = 0.15  # The difference in reward that a later decision is expected to make.
USUAL_VARIANCE = 0.035  # Of the history's own rewards on the default scale.
STRICTNESS = 1.5 ** np.arange(16)  # The choices of how many cases to give up for each one that is kept.
NEIGHBOURS = 25  # Cases that reached the step, and speak for those around them that did not.
STILL_USUAL = 0.9  # Unrecorded cases count while the later policy serves this share of what they ran.


def thin(setup: Setup, steps: Sequence[LaterStep], rows: Experience) -> tuple[Experience, Floats]:
    """The cases that count, and per variant the share by which their later decisions still miss today's policies."""
    mismatch = np.zeros(len(setup.variants))
    for index, step in enumerate(steps):
        if rows.later is None:
            break
        cell, chance = rows.later[:, index], np.ones(len(rows))
        unrecorded, has_ended = cell == UNRECORDED, ~rows.running
        for variant in range(len(setup.variants)):
            recorded = (rows.variant == variant) & ~unrecorded
            chance[recorded], missed = _chances(step, cell[recorded], has_ended[recorded])
            chance[(rows.variant == variant) & unrecorded] = _is_still_usual(step, cell[recorded])
            mismatch[variant] += missed
        # The same lots in every run, so that a case leaves or returns only when its chance changes.
        rows = rows[np.random.default_rng(index).random(len(rows)) < chance]
    return rows, mismatch


def _chances(step: LaterStep, cell: Ints, has_ended: Bools) -> tuple[Floats, float]:
    """For one variant's cases, each one's chance of being kept; and the mismatch that remains."""
    reached = cell >= 0
    if not reached.any():
        return np.ones(len(reached)), 0.0
    served = sum_by(cell[reached], None, step.policy.shape)
    kept, missed = _best_match(served, served.sum(axis=1, keepdims=True) * step.policy)
    chance = ratio(kept, served).ravel()[cell[reached]]

    # Cases that skip the step, or have yet to reach it, must thin out with their contemporaries or would take over.
    place, group = np.flatnonzero(reached), np.arange(len(chance)) * max(len(chance) // NEIGHBOURS, 1) // len(chance)
    middle, level = (np.bincount(group, values) / np.bincount(group) for values in (place, chance))
    chances = np.interp(np.arange(len(reached)), middle, level)
    chances[reached] = chance
    return chances, missed * float(reached.sum() / (reached | has_ended).sum())


def _best_match(served: Floats, wanted: Floats) -> tuple[Floats, float]:
    """How many to keep of each later cell. A closer match costs cases, so the smallest squared error decides."""
    kept = np.minimum(served, wanted / STRICTNESS[:, None, None])
    size = kept.sum(axis=(1, 2))
    missed = (wanted / wanted.sum() - ratio(kept, size[:, None, None])).clip(0).sum(axis=(1, 2))
    best = np.argmin((LATER_EFFECT * missed) ** 2 + ratio(USUAL_VARIANCE, size, np.inf))
    return kept[best], float(missed[best])


def _is_still_usual(step: LaterStep, cell: Ints) -> bool:
    if step.usual is None:
        return False
    states = cell[cell >= 0] // step.policy.shape[1]
    return not len(states) or bool(step.policy[states, step.usual].mean() >= STILL_USUAL)
