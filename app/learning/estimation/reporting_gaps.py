"""Allows for a variant that reports a metric less often than its rivals, as it may be hiding its bad values."""

from dataclasses import replace

import numpy as np

from app.learning.data.arrays import Floats, ratio
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.estimation.blocks import Blocks
from app.learning.estimation.contrasts import fit_contrasts
from app.learning.estimation.effects import Effects
from app.learning.estimation.posterior import Posterior
from app.learning.objective.metrics import metric_reported

REAL_GAP = 0.01  # A gap in reporting counts once chance is less likely than this.
NOTABLE_GAP = 0.1  # People are told of a gap from this share on.


def reporting_gaps(setup: Setup, rows: Experience) -> list[Floats]:
    """Per metric, segment by variant: the share of the best rival's reports that it lacks."""
    return [_gap(setup, rows, index) for index in range(len(setup.metrics))]


def _gap(setup: Setup, rows: Experience, index: int) -> Floats:
    contrasts = fit_contrasts(setup, rows, Blocks.of(setup, rows), metric_reported(setup, rows, index))
    posterior = Posterior.of(setup, contrasts)
    effect = posterior.mean * (posterior.no_effect < REAL_GAP)
    rate = contrasts.level_by_variant(setup.total(rows), effect).clip(0, 1)
    return 1 - ratio(rate, rate.max(axis=1, keepdims=True), 1)


def discounted(setup: Setup, effects: Effects, gaps: list[Floats]) -> Effects:
    """The effects on the reward, less as much of each lead as hiding the worst values could give."""
    hidden = np.zeros(setup.table)
    for metric, gap in zip(setup.metrics, gaps, strict=True):
        # Leaving out the worst share g of any values lifts their mean by at most their deviation × √(g / (1 - g)).
        deviation = (metric.upper - metric.lower) / 2
        hidden += metric.share * np.minimum(deviation * np.sqrt(gap / (1 - gap + 1e-9)), metric.neutral)
    effect = effects.contrasts.effect - effects.contrasts.effect.clip(-hidden[:, [setup.default]], hidden)
    return replace(effects, contrasts=replace(effects.contrasts, effect=effect))
