"""Whether a variant has changed along the way. One test serves all purposes: a CUSUM of residuals over periods."""

from dataclasses import dataclass

import numpy as np

from app.learning.data.arrays import Bools, Floats, normalised, ratio, sum_by, sum_onwards
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.estimation.blocks import Blocks
from app.learning.estimation.contrasts import Contrasts

PERIOD, MOST_PERIODS, MOST_TESTS = 25, 120, 200_000  # A period has this many cases, or more in a large experiment.
CHANGED, SUSPICIOUS = 4.0, 2.2  # Standard errors.
RECHECK, FULL_RECHECK = 8, 40  # Side-by-side cases that settle a fall in all results, and a suspicious shift.


@dataclass(frozen=True)
class Changes:
    outdated: Bools  # Per case: it ran before its variant changed.
    recheck: Floats  # Per variant: the side-by-side cases that it would take to tell whether it has changed lately.


def find_changes(
    setup: Setup, rows: Experience, blocks: Blocks, contrasts: Contrasts, explained: Floats, *, must_reverse: bool
) -> Changes:
    """Only a shift against the other variants is a change. A fall in all results is no more than a suspicion.

    A gain grows and shrinks with the season. With `must_reverse`, only a clear turn from gain to loss or back counts.
    """
    variants = len(setup.variants)
    periods = max(min(len(rows) // PERIOD, MOST_PERIODS, MOST_TESTS // (setup.segments * variants)), 2)
    period = (blocks.mean(np.arange(len(rows), dtype=np.float64)) * periods / len(rows)).astype(np.int64)
    revealed, unit = contrasts.residuals.revealed, contrasts.deviation[rows.segment]
    residual = (contrasts.residuals.value - revealed * explained) / unit
    effect = revealed * contrasts.effect[rows.segment, rows.variant] / unit

    # Block by variant. Summed over a variant's cases, what is left beside the block's mean is its score.
    beside, shape = residual - blocks.mean(residual), (len(blocks.segment), variants)
    cases, score, usual_score, known, squares = (
        sum_by(blocks.block * variants + rows.variant, blocks.weight * each, shape)
        for each in (1, beside, effect - blocks.mean(effect), revealed, beside**2)
    )
    share = normalised(cases)
    squares = (1 - share) ** 2 * squares + share**2 * (squares.sum(axis=1, keepdims=True) - squares)
    block_period = np.zeros(len(blocks.segment), np.int64)
    block_period[blocks.block] = period
    place = (blocks.segment[:, None] * variants + np.arange(variants)) * periods + block_period[:, None]

    def totals(values: Floats) -> Floats:
        """Segment by variant by period, with all segments together as a first row."""
        cells = sum_by(place.ravel(), values.ravel(), (*setup.table, periods))
        return np.concatenate([cells.sum(axis=0, keepdims=True), cells])

    information, squares = totals(known * (1 - share)), totals(squares)
    shift = _shift(totals(score), information, squares)
    # Testing each of many segments gives chance more tries than testing them together.
    surplus = shift**2 - CHANGED**2 - 2 * np.log(setup.segments) * (np.arange(len(shift)) > 0)[:, None, None]
    if must_reverse:
        lead, variance = sum_onwards(totals(score + usual_score)), sum_onwards(np.maximum(information, squares))
        surplus *= np.sign(shift) * lead > SUSPICIOUS * np.sqrt(variance.clip(0))
        surplus *= np.sign(shift) * (lead - lead[..., :1]) > SUSPICIOUS * np.sqrt(
            (variance[..., :1] - variance).clip(0)
        )
    # With two variants a change in one looks like a change in the other, so it is put down to the challenger.
    surplus[:, setup.default] *= variants > 2
    variant = np.unravel_index(surplus.argmax(), surplus.shape)[1]
    since = np.where(surplus[:, variant].max(axis=1) > 0, surplus[:, variant].argmax(axis=1), 0)
    outdated = (rows.variant == variant) & (period < np.maximum(since[0], since[1:])[rows.segment])

    level = _shift(*(sum_by(period, blocks.weight * each, (periods,)) for each in (residual, revealed, residual**2)))
    needed = np.where(shift[0] > SUSPICIOUS, FULL_RECHECK, RECHECK * (level < -CHANGED))
    lacking = (needed - sum_onwards(totals(cases * (1 - share))[0])).max(axis=1).clip(0)
    return Changes(outdated, lacking * ~setup.is_retired)


def _shift(total: Floats, weight: Floats, squares: Floats) -> Floats:
    """For each period on the last axis: by how many standard errors the mean from then on exceeds the mean before."""
    total = total - weight * ratio(total.sum(axis=-1, keepdims=True), weight.sum(axis=-1, keepdims=True))
    total_after, after = sum_onwards(total), sum_onwards(weight)
    before = after[..., :1] - after
    # With the observed squares in the variance, k freak cases are worth at most √k standard errors.
    variance = np.maximum(weight, squares)
    variance_after = sum_onwards(variance)
    variance = before**2 * variance_after + after**2 * (variance_after[..., :1] - variance_after)
    score = ratio(total_after * (before + after), np.sqrt(variance.clip(0))) * (np.minimum(before, after) > 1e-6)

    # Periods also differ by weekday and season. What the best step leaves unexplained shows how much and for how long.
    best = np.abs(score).argmax(axis=-1, keepdims=True)
    step, after, before = (np.take_along_axis(each, best, axis=-1) for each in (total_after, after, before))
    fitted = np.where(np.arange(total.shape[-1]) >= best, ratio(step, after), -ratio(step, before))
    left = total - weight * fitted
    spread = (left**2).sum(axis=-1, keepdims=True)
    persistence = ratio((left[..., 1:] * left[..., :-1]).sum(axis=-1, keepdims=True), spread).clip(0, 0.95)
    long_run = ratio(spread, variance_after[..., :1]) * (1 + persistence) / (1 - persistence)
    return score / np.sqrt(long_run.clip(1))
