"""Signs that the experiment itself is not working as intended."""

from collections.abc import Iterator

import numpy as np
from scipy.special import rel_entr

from app.learning.data.arrays import Bools, Floats, ratio
from app.learning.data.experience import NO_WINDOW, Experience
from app.learning.data.setup import Setup
from app.learning.estimation.reporting_gaps import NOTABLE_GAP

MISMATCH = 25.0  # A deviance that chance reaches about once in two million looks at one variant.
SATURATED, ENOUGH_INSTANCES = 0.9, 10


def find_warnings(setup: Setup, latest: Experience, gaps: list[Floats]) -> list[str]:
    warnings = [*_served_counts(setup, latest), *_off_the_scale(setup, latest)]
    for index, gap in enumerate(gaps):
        warnings += _metric_warnings(setup, latest, index, gap)
    return warnings


def _served_counts(setup: Setup, rows: Experience) -> Iterator[str]:
    if rows.window is not None:
        rows = rows[rows.window == NO_WINDOW]  # A window's cases were not drawn one by one.
    if rows.unit is not None:
        rows = rows[np.unique(rows.unit, return_index=True)[1]]  # Only a unit's first case was drawn.
    if rows.shares is None:
        rows, expected = rows[np.isin(rows.batch, list(setup.policies))], np.zeros(len(setup.variants))
        for batch, table in setup.policies.items():
            expected += np.bincount(rows.segment[rows.batch == batch], minlength=setup.segments) @ table
    else:
        expected = rows.shares.sum(axis=0)
    served = np.bincount(rows.variant, minlength=len(expected))
    counts, means = np.array([served, len(rows) - served]), np.array([expected, len(rows) - expected]).clip(1e-9)
    deviance = 2 * rel_entr(counts, means).sum(axis=0)
    if deviance.max() < MISMATCH:
        return
    variant = np.where(deviance >= MISMATCH, served - expected, np.inf).argmin()
    noun = "cases" if rows.unit is None else "units"
    yield (
        f"{setup.variants[variant]} got {served[variant]:,} of the latest {len(rows):,} {noun}, where the approved "
        f"probabilities should give about {expected[variant]:,.0f}. Check whether cases of one variant are being "
        "voided or deleted: that would make the comparison unfair."
    )


def _off_the_scale(setup: Setup, rows: Experience) -> Iterator[str]:
    rows = rows[rows.mature(setup.scale.longest) & ~rows.failed]
    step = setup.scale.step(rows.duration)
    for extreme, side, end in ((0, "faster", "quickest"), (len(setup.scale.quantiles), "no faster", "slowest")):
        saturated = _saturated(rows, step == extreme)
        # Two variants beyond the slow end do not matter while a third is within the scale.
        if saturated.sum() >= 2 and (extreme == 0 or saturated.all()):
            yield (
                f"The history no longer separates the variants: nearly all cases are {side} than its {end} "
                "one, so they earn the same reward. Start a new experiment with a recent history."
            )


def _metric_warnings(setup: Setup, rows: Experience, index: int, gap: Floats) -> Iterator[str]:
    metric, values = setup.metrics[index], rows.reports(len(setup.metrics))[:, index]
    reported, overdue = ~np.isnan(values), rows.completed & (rows.age - rows.duration >= metric.wait)
    if not reported.any() and overdue.sum() >= ENOUGH_INSTANCES:
        effect = "No gain can be proven, and proposals leave it out. " if metric.share else ""
        yield (
            f"No completed case has reported {metric.name}. {effect}"
            "Check that completions send it, under exactly that name."
        )
    if gap.max() >= NOTABLE_GAP:
        segment, variant = np.unravel_index(gap.argmax(), gap.shape)
        where = "" if gap[:, variant].all() else " in at least one segment"
        effect = " Proposals allow for that." if metric.share or metric.guardrail else ""
        yield (
            f"{setup.variants[variant]} reports {metric.name} for {gap.max():.0%} fewer of its completed cases than "
            f"{setup.variants[gap[segment].argmin()]} does{where}. If the missing values are the bad ones, it looks "
            f"better than it is.{effect}"
        )
    for extreme, side in ((0, "worse"), (1, "better")) if metric.share else ():
        if _saturated(rows[reported], metric.score(values[reported]) == extreme).sum() >= 2:
            yield (
                f"The history of {metric.name} does not separate the variants: nearly all cases are {side} than any "
                "in it, so they earn the same. Check its unit, or start a new experiment with a recent history."
            )


def _saturated(rows: Experience, at_extreme: Bools) -> Bools:
    """Per variant with enough cases: whether nearly all lie at an end of the scale.

    One such variant is simply a clear result, but two cannot be told apart.
    """
    counts = np.bincount(rows.variant)
    return ratio(np.bincount(rows.variant, at_extreme), counts)[counts >= ENOUGH_INSTANCES] >= SATURATED
