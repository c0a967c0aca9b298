"""The whole experiment at a glance, for its charts. Every variant is shown on the same mix of segments and times."""

from dataclasses import dataclass

import numpy as np

from app.learning.data.arrays import Floats, Ints, ratio, sum_by
from app.learning.data.setup import Setup
from app.learning.estimation.effects import Effects
from app.learning.estimation.kaplan_meier import KaplanMeier
from app.learning.report.evidence import Evidence

CHART_POINTS, CHART_BATCHES = 60, 50
FEWEST_IN_POINT = 10  # Settled cases of a variant in a batch, for its reward to be drawn.


@dataclass(frozen=True)
class Progress:
    ages: Floats  # Seconds.
    finished: Floats  # Variant by age: the share completed by then.
    batches: Ints  # The numbers of the latest batches.
    batch_reward: Floats  # Batch by variant.
    time_saved: float  # Seconds so far, against serving the default to every instance.


def gather_progress(setup: Setup, effects: Effects, evidence: Evidence, time_saved: Floats) -> Progress:
    """`effects` are those of all cases, whether or not a variant has changed. So is `time_saved`, per cell."""
    rows, variants, traffic = effects.rows, len(setup.variants), evidence.started.sum(axis=1, keepdims=True)
    weight = effects.blocks.matching_weights(setup, rows)
    weight *= ratio(traffic, setup.total(rows, weight))[rows.segment, rows.variant]
    curves = KaplanMeier.fit(rows.variant, variants, rows.duration, ~rows.running, weight)
    longest = np.quantile(rows.duration, 0.98) if len(rows) else 0
    ages = np.linspace(0, max(longest, float(setup.scale.duration_at(0.95))), CHART_POINTS)
    point = curves.group * (CHART_POINTS + 1) + np.searchsorted(ages, curves.duration)
    finished = sum_by(point, curves.mass * rows.completed[curves.order], (variants, CHART_POINTS + 1)).cumsum(axis=1)
    unknown = (ages > curves.reach[:, None]) & (curves.unseen[:, None] > 0)
    batches = np.unique(rows.batch)[-CHART_BATCHES:]
    return Progress(
        ages=ages,
        finished=np.where(unknown, np.nan, finished[:, :-1].clip(0, 1)),
        batches=batches,
        batch_reward=_batch_rewards(setup, effects, batches, traffic),
        time_saved=float((time_saved * evidence.started)[~np.isnan(evidence.time_saved)].sum()),
    )


def _batch_rewards(setup: Setup, effects: Effects, batches: Ints, traffic: Ints) -> Floats:
    """A variant's mean reward over all segments, plus how much better than usual its cases did in that batch."""
    rows, contrasts, shape = effects.rows, effects.contrasts, (len(batches), len(setup.variants))
    cases = setup.total(rows)
    weight = traffic * (cases > 0)
    usual = ratio((weight * contrasts.level_by_variant(cases, contrasts.effect)).sum(axis=0), weight.sum(axis=0))
    shown = contrasts.residuals.settled & np.isin(rows.batch, batches)
    point = (np.searchsorted(batches, rows.batch) * shape[1] + rows.variant)[shown]
    count = sum_by(point, None, shape)
    reward = usual + ratio(sum_by(point, contrasts.residuals.value[shown], shape), count)
    return np.where(count >= FEWEST_IN_POINT, reward.clip(0, 1), np.nan)
