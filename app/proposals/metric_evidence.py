"""What a proposal says about each declared metric."""

from typing import NotRequired, TypedDict

from app.experiments.design import Design
from app.learning.advice import Advice


class MetricView(TypedDict):
    """Among completed instances, in the metric's own unit, with a 95% interval. Null: not known yet."""

    mean: float | None
    low: float | None
    high: float | None
    reported: float | None


class Trade(TypedDict):
    """Only in an experiment that declares metrics."""

    metrics: NotRequired[dict[str, MetricView]]
    trade: NotRequired[str | None]


def trade_of(design: Design, advice: Advice, segment: int, variant: int) -> Trade:
    if not design.metrics:
        return Trade()
    cell = segment, variant
    views = {
        metric.name: MetricView(
            mean=found.mean.item(cell),
            low=found.low.item(cell),
            high=found.high.item(cell),
            reported=found.reported.item(cell),
        )
        for metric, found in zip(design.metrics, advice.metrics, strict=True)
    }
    return Trade(metrics=views, trade=advice.trades[segment][variant])
