"""What a case's attributes foretell of its reward under any variant. Taking that out makes effects clear sooner."""

import numpy as np

from app.learning.attributes.levels import Levels
from app.learning.data.arrays import Floats, ratio, sum_by
from app.learning.estimation.effects import Effects

FOLDS, PASSES, BINS = 5, 2, 10


def prognosis(effects: Effects, levels: Levels) -> Floats:
    """An additive model with a random effect for each level, fitted by backfitting.

    It is cross-fitted: a case's prognosis comes from the other folds, so its own outcome cannot leak into it.
    """
    residuals, cases = effects.contrasts.residuals, np.arange(len(effects.rows))
    # A unit's cases share a fold, or its variant's effect would pass for a trait of its attributes.
    fold, own_fold = np.arange(FOLDS)[:, None], (cases if effects.rows.unit is None else effects.rows.unit) % FOLDS
    taught = own_fold != fold  # Fold by case.
    weight, outcome = taught * residuals.revealed, taught * (residuals.value - effects.blocks.mean(residuals.value))
    fitted, terms = np.zeros(taught.shape), [np.zeros((FOLDS, size)) for size in levels.sizes]
    for attribute in np.tile(np.arange(len(terms)), PASSES):
        level, shape = levels.of_case[:, attribute], terms[attribute].shape
        place, left = (fold * shape[1] + level).ravel(), outcome - weight * fitted
        known = sum_by(place, weight.ravel(), shape)
        total = sum_by(place, left.ravel(), shape) + known * terms[attribute]
        noise = ratio(np.einsum("fc,fc->f", left, left), weight.sum(axis=1))[:, None]
        term = _shrunk(total, known, noise)
        fitted += (term - terms[attribute])[:, level]
        terms[attribute] = term
    return fitted[own_fold, cases]


def _shrunk(total: Floats, known: Floats, noise: Floats) -> Floats:
    """Each level's mean, shrunk by how far the levels differ beyond chance (DerSimonian and Laird's estimate)."""
    freedom, whole = np.count_nonzero(known, axis=1, keepdims=True), known.sum(axis=1, keepdims=True)
    # One standard deviation of chance is left out too, as most attributes say nothing.
    excess = ratio(total**2, known).sum(axis=1, keepdims=True) - noise * (freedom + np.sqrt(2 * freedom))
    spread = ratio(excess.clip(0), whole)
    return ratio(spread * total, spread * known + noise)
