"""What following a proposal's recommendations gains over serving the default to all, in time and in money."""

from datetime import datetime, timedelta
from typing import NotRequired, TypedDict

from app.experiments import tallies
from app.experiments.design import Design
from app.experiments.pace import cases_per
from app.learning.advice import Advice
from app.learning.report.impact import Interval
from app.wording import duration_text, named_duration_text, rounded_text

YEAR = timedelta(days=365.25)


class Estimate(TypedDict):
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


class Impact(TypedDict):
    """`time_saved` is in seconds per case, where a case counts up to `horizon` and a failed one counts as that."""

    time_saved: Estimate
    horizon: float
    proven: bool
    cases_per_year: NotRequired[float]
    money_per_year: NotRequired[Estimate]


class Realised(TypedDict):
    """What the decision has gained over serving the default to all, measured against its holdout.

    `time_saved` is in seconds per case, over all `cases` since the decision. `money` is for all of them together.
    """

    as_of: datetime
    cases: int
    time_saved: Estimate
    money: NotRequired[Estimate]


def impact_of(experiment_id: int, design: Design, advice: Advice) -> Impact | None:
    if advice.time_saved is None or design.scale is None:
        return None
    impact = Impact(time_saved=_scaled(advice.time_saved), horizon=design.scale.far_tail, proven=advice.verdict.proven)
    if (cost := design.settings.cost_per_day) is not None and (cases := cases_per(YEAR, experiment_id)):
        impact["cases_per_year"] = cases
        impact["money_per_year"] = _scaled(advice.time_saved, cases * cost / design.time.day.total_seconds())
    return impact


def realised_of(experiment_id: int, design: Design, saved: Interval, first_batch: int, as_of: datetime) -> Realised:
    cases = tallies.cases_since(experiment_id, first_batch)
    realised = Realised(as_of=as_of, cases=cases, time_saved=_scaled(saved))
    if (cost := design.settings.cost_per_day) is not None:
        realised["money"] = _scaled(saved, cases * cost / design.time.day.total_seconds())
    return realised


def impact_sentence(impact: Impact, working: bool = False) -> str:
    saved, money = impact["time_saved"], impact.get("money_per_year")
    sign, verb = (1, "save") if saved["estimate"] >= 0 else (-1, "add")
    low, high = (duration_text(end, working) for end in sorted((sign * saved["low"], sign * saved["high"])))
    time = named_duration_text(sign * saved["estimate"], working)
    effect = f"The recommendations {verb} {time} per case (probably {low} to {high})"
    worth = f", which comes to {rounded_text(sign * money['estimate'])} a year" if money else ""
    return f"{effect}{worth}. The gain is {'proven' if impact['proven'] else 'not proven'}."


def _scaled(interval: Interval, factor: float = 1) -> Estimate:
    return Estimate(estimate=factor * interval.estimate, low=factor * interval.low, high=factor * interval.high)
