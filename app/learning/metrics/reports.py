"""Each cell's mean of a metric, from those of its instances that reported it."""

from dataclasses import dataclass

import numpy as np

from app.learning.inputs import Bools, Experience, Setup, ratio, sum_by
from app.learning.metrics.coverage import Coverage
from app.learning.metrics.metric import LARGEST
from app.learning.reward import Floats
from app.learning.survival import Curves

DURATION_BANDS = 4
USUAL_VARIANCE, USUAL_WEIGHT = 0.03, 5  # Of a history's own scores, and the reports that this first guess is worth.
FITTING_ROUNDS = 5
MOST_SLACK = 0.3  # From the history's mean score to its worst.
GIVEN_UP = 10  # Instances whose wait has run out without a report, after which none is expected any more.


def reported_values(rows: Experience, index: int) -> Floats:
    """NaN where the metric is missing, and on instances that did not complete."""
    if rows.metrics is None:
        return np.full(len(rows), np.nan)
    return np.where(rows.completed, rows.metrics[:, index].clip(-LARGEST, LARGEST), np.nan)


def cell_curves(setup: Setup, rows: Experience) -> Curves:
    return Curves.fit(setup.cell(rows), int(np.prod(setup.table)), rows.duration, ~rows.running)


@dataclass(frozen=True)
class Means:
    """Tables of segment by variant, with 0 where nothing was reported."""

    mean: Floats
    variance: Floats  # Of one value.
    size: Floats  # How many equally weighted reports the mean is worth.

    @classmethod
    def of(cls, setup: Setup, rows: Experience, curves: Curves, values: Floats) -> Means:
        """Quick cases report first. So a report also stands for cases as slow that still run, or have not reported."""
        reported = ~np.isnan(values)
        weight = np.zeros(len(rows))
        weight[curves.order] = curves.mass
        weight *= ratio(reported, _chance_of_report(setup, rows, reported))
        values, total = np.where(reported, values, 0), setup.total(rows, weight)
        mean = ratio(setup.total(rows, weight * values), total)
        variance = ratio(setup.total(rows, weight * (values - mean[rows.segment, rows.variant]) ** 2), total)
        return cls(mean, variance, ratio(total**2, setup.total(rows, weight**2)))


@dataclass(frozen=True)
class Scores:
    """What a metric with a share of the reward earns."""

    each: Floats  # Per instance; NaN where it is missing.
    seen: Means
    variance: float  # Of one score around its cell's mean.
    credited: Floats  # Per cell: the mean that counts.
    slack: Floats  # Per cell: how far the reports that it lacks, and its rivals have, could move the mean.

    @classmethod
    def of(cls, setup: Setup, rows: Experience, curves: Curves, index: int) -> Scores:
        metric = setup.metrics[index]
        each = metric.score(reported_values(rows, index))
        seen = Means.of(setup, rows, curves, each)
        freedom = (seen.size - 1).clip(0).sum()
        variance = ((seen.size * seen.variance).sum() + USUAL_WEIGHT * USUAL_VARIANCE) / (freedom + USUAL_WEIGHT)
        mean = np.where(seen.size > 0, seen.mean, _guess(seen, metric.neutral))

        # Leaving out the worst share g of any values lifts their mean by at most their deviation times √(g / (1 - g)).
        # A variant that reports less than its rivals is not credited with that much of a lead over them.
        shortfall = Coverage.among(setup, rows, ~rows.failed, ~np.isnan(each)).shortfall()
        gap = shortfall.max(axis=2)
        spread = np.maximum(variance, seen.variance.max(axis=1, keepdims=True))
        slack = np.sqrt(spread * ratio(gap, 1 - gap, np.inf)).clip(0, 1)
        rivals = ratio((shortfall * mean[:, None, :]).sum(axis=2), shortfall.sum(axis=2))
        return cls(each, seen, float(variance), mean - np.clip(mean - rivals, 0, slack), slack.clip(0, MOST_SLACK))

    @property
    def reported(self) -> Bools:
        return ~np.isnan(self.each)


def _chance_of_report(setup: Setup, rows: Experience, reported: Bools) -> Floats:
    """Among the completed instances of the same variant that took about as long."""
    if reported.sum() in (0, rows.completed.sum()):
        return np.ones(len(rows))
    edges = np.quantile(rows.duration[rows.completed], np.linspace(0, 1, DURATION_BANDS + 1)[1:-1])
    band, shape = np.searchsorted(edges, rows.duration), (len(setup.variants), DURATION_BANDS)
    reports, ends = (sum_by(rows.variant * DURATION_BANDS + band, which, shape) for which in (reported, rows.completed))
    return ratio(reports, ends)[rows.variant, band]


def _guess(seen: Means, neutral: float) -> Floats:
    """For cells without a report: the segment's level plus the variant's lead elsewhere, if it has any."""
    level = np.zeros((len(seen.size), 1))
    usual = ratio((seen.size * seen.mean).sum(), seen.size.sum(), neutral)
    for _ in range(FITTING_ROUNDS):
        lead = ratio((seen.size * (seen.mean - usual - level)).sum(axis=0), seen.size.sum(axis=0))
        left = (seen.size * (seen.mean - usual - lead)).sum(axis=1, keepdims=True)
        level = left / (seen.size.sum(axis=1, keepdims=True) + 1)
    return (usual + level + lead).clip(0, 1)
