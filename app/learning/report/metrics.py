"""What a person reads about metrics: figures in their own units, and the trade against duration."""

from dataclasses import dataclass

import numpy as np

from app.learning.data.arrays import Bools, Floats, ratio
from app.learning.data.metric import FLAG_PREFIX
from app.learning.data.setup import Setup
from app.learning.estimation.contrasts import fit_contrasts
from app.learning.estimation.effects import Effects
from app.learning.estimation.posterior import Posterior
from app.learning.objective.metrics import metric_value
from app.learning.report.evidence import Z_95, Evidence, cell_means
from app.wording import figure_text, named_duration_text

FEWEST_REPORTS = 5  # For an interval, and so for a difference to be called clear.


@dataclass(frozen=True)
class MetricEvidence:
    """One metric among the completed instances, in its own unit. Arrays are tables of segment by variant."""

    is_yes_or_no: bool
    mean: Floats
    low: Floats
    high: Floats
    reported: Floats  # The share that reported it.
    difference: Floats  # From the default's mean.
    difference_margin: Floats  # Half the width of its 95% interval.


def metric_evidence(setup: Setup, effects: Effects, index: int) -> MetricEvidence:
    rows = effects.rows
    values = rows.reports(len(setup.metrics))[:, index]
    known, reports = values[~np.isnan(values)], setup.total(rows, ~np.isnan(values))
    contrasts = fit_contrasts(setup, rows, effects.blocks, metric_value(setup, rows, index))
    posterior = Posterior.of(setup, contrasts)
    mean, margin = cell_means(setup, rows, contrasts, posterior)
    mean, margin = np.where(reports > 0, mean, np.nan), np.where(reports >= FEWEST_REPORTS, margin, np.nan)
    is_comparable = ~np.isnan(mean + margin + (mean + margin)[:, [setup.default]])
    ends = (known.min(), known.max()) if len(known) else (0, 0)
    return MetricEvidence(
        is_yes_or_no=bool(np.isin(known, (0, 1)).all()),
        mean=mean.clip(*ends),
        low=(mean - margin).clip(*ends),
        high=(mean + margin).clip(*ends),
        reported=ratio(reports, setup.total(rows, rows.completed), np.nan),
        difference=posterior.mean,
        difference_margin=np.where(is_comparable, Z_95 * posterior.deviation[:, :, setup.default], np.nan),
    )


def trades(
    setup: Setup, metrics: tuple[MetricEvidence, ...], evidence: Evidence, flags: dict[str, Bools]
) -> list[list[str | None]]:
    """Segment by variant: each against the default, such as "2 d faster, 12 more cost per case"."""
    time_saved = evidence.time_saved * (evidence.time_saved_low * evidence.time_saved_high > 0)  # 0 unless it is clear.
    return [
        [_trade(setup, metrics, saved, flags, (segment, variant)) for variant, saved in enumerate(row)]
        for segment, row in enumerate(time_saved.tolist() if metrics else ())
    ]


def _trade(
    setup: Setup, metrics: tuple[MetricEvidence, ...], saved: float, flags: dict[str, Bools], cell: tuple[int, int]
) -> str | None:
    if cell[1] == setup.default:
        return None
    rates, unclear, unknown = [], [], []
    clear = []
    if abs(saved) > 0:
        clear.append(f"{named_duration_text(abs(saved), setup.working_time)} {'faster' if saved > 0 else 'slower'}")
    elif saved == 0:
        unclear.append("time")
    for metric, evidence in zip(setup.metrics, metrics, strict=True):
        difference, margin = evidence.difference[cell], evidence.difference_margin[cell]
        if np.isnan(margin):
            unknown.append(metric.name)
        elif abs(difference) > margin and evidence.is_yes_or_no:
            rates.append(
                f"{metric.name} in {figure_text(100 * abs(difference))} {'more' if difference > 0 else 'fewer'}"
            )
        elif abs(difference) > margin:
            clear.append(f"{figure_text(abs(difference))} {'more' if difference > 0 else 'less'} {metric.name}")
        elif not (metric.guardrail and flags[FLAG_PREFIX + metric.name][cell]):  # A flag may rest on other segments.
            unclear.append(metric.name)
    if not (clear or rates or unclear):
        return None
    parts = (
        (clear, "{} per case", ", "),
        (rates, "{} of 100 cases", " and "),
        (unclear, "no clear difference in {}", " or "),
        (unknown, "too few reports of {}", " and "),
    )
    return "; ".join(wording.format(joint.join(names)) for names, wording, joint in parts if names)
