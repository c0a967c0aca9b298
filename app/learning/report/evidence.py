"""The figures that a person reads for each variant in each segment. NaN stands for one that is not known yet."""

from dataclasses import dataclass

import numpy as np

from app.learning.data.arrays import Bools, Floats, Ints, normalised, ratio
from app.learning.data.experience import Experience
from app.learning.data.sample import FairSample
from app.learning.data.setup import Setup
from app.learning.estimation.contrasts import Contrasts
from app.learning.estimation.effects import Effects
from app.learning.estimation.kaplan_meier import KaplanMeier
from app.learning.estimation.posterior import Posterior
from app.learning.estimation.units import design_effect

Z_95 = 1.96


@dataclass(frozen=True)
class Evidence:
    """Each field is a table of segment by variant. Durations are seconds."""

    started: Ints
    running: Ints
    failed: Ints
    mean_reward: Floats
    reward_low: Floats
    reward_high: Floats
    median_duration: Floats
    p90_duration: Floats
    time_saved: Floats  # Per case, against the default; negative when slower.
    time_saved_low: Floats
    time_saved_high: Floats
    changed: Bools  # Earlier cases were set aside, as the variant has changed since.
    late_share: Floats | None  # With a deadline: the share of cases that are still running when it passes.


def gather_evidence(setup: Setup, sample: FairSample, effects: Effects, reward: Posterior, time: Posterior) -> Evidence:
    rows, known = effects.rows, is_known(setup, effects.rows, effects.contrasts)
    mean, margin = cell_means(setup, rows, effects.contrasts, reward)
    weights = effects.blocks.matching_weights(setup, rows)
    curves = KaplanMeier.fit(setup.cell(rows), known.size, rows.duration, ~rows.running, weights)
    saved = np.where(known & known[:, [setup.default]], time.mean, np.nan)
    saved_margin = Z_95 * time.deviation[:, :, setup.default]
    return Evidence(
        started=sample.started.astype(np.int64),
        running=sample.running.astype(np.int64),
        failed=sample.failed.astype(np.int64),
        mean_reward=mean.clip(0, 1),
        reward_low=(mean - margin).clip(0, 1),
        reward_high=(mean + margin).clip(0, 1),
        median_duration=curves.quantile(0.5, rows.completed).reshape(setup.table),
        p90_duration=curves.quantile(0.9, rows.completed).reshape(setup.table),
        time_saved=saved,
        time_saved_low=saved - saved_margin,
        time_saved_high=saved + saved_margin,
        changed=effects.changed,
        late_share=None if setup.deadline is None else curves.beyond(setup.deadline).reshape(setup.table),
    )


def is_known(setup: Setup, rows: Experience, contrasts: Contrasts) -> Bools:
    """The cells with a case that is old enough to have run most of its course."""
    return setup.total(rows, contrasts.residuals.settled) > 0


def cell_means(setup: Setup, rows: Experience, contrasts: Contrasts, posterior: Posterior) -> tuple[Floats, Floats]:
    """Each variant's mean worth had it served all of its segment's cases, and half the width of its 95% interval."""
    cases, variance = setup.total(rows), posterior.variance
    from_mix = (variance * normalised(cases)[:, None, :]).sum(axis=2)
    from_mix -= (from_mix * normalised(cases)).sum(axis=1, keepdims=True) / 2
    of_level = ratio(contrasts.deviation**2, setup.total(rows, contrasts.residuals.revealed).sum(axis=1))
    if rows.unit is not None:
        value = contrasts.residuals.value
        beside = value - ratio(setup.total(rows, value).sum(axis=1), cases.sum(axis=1))[rows.segment]
        of_level *= design_effect(rows.unit, rows.segment, setup.segments, beside / contrasts.deviation[rows.segment])
    margin = Z_95 * np.sqrt(from_mix.clip(0) + of_level[:, None] + posterior.doubt.max(axis=2) ** 2)
    return np.where(is_known(setup, rows, contrasts), contrasts.level_by_variant(cases, posterior.mean), np.nan), margin
