"""Objectives that rest on reported metrics, the combined reward among them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from app.learning.data.arrays import Floats, ratio
from app.learning.data.experience import Experience
from app.learning.data.metric import completed_reward, metrics_share, mid_ranks
from app.learning.data.setup import Setup
from app.learning.objective.durations import MAY_YET_GO_WRONG
from app.learning.objective.objective import Objective

SLOW_CASES_DIFFER = 3  # Cases that are slower than any so far may be off by this many times the usual value.


def reward(setup: Setup, rows: Experience) -> Objective:
    def worth(cases: Experience) -> Floats:
        for_duration, values = setup.scale.reward(cases.duration), cases.reports(len(setup.metrics))
        return cases.completed * completed_reward(setup.metrics, for_duration, values, partial(filled, setup, cases))

    # A case that is slower than the whole history still earns for its metrics.
    horizon = np.inf if metrics_share(setup.metrics) else setup.scale.longest
    lags = [_lag(setup, rows, index) for index, metric in enumerate(setup.metrics) if metric.share]
    return Objective(worth, horizon, unfinished=0, lag=max(lags, default=0), counts_time=True)


def metric_value(setup: Setup, rows: Experience, index: int) -> Objective:
    """The metric in its own unit, among completed cases."""
    return _among_completed(setup, rows, index, lambda values: values, risk=SLOW_CASES_DIFFER)


def metric_rank(setup: Setup, rows: Experience, index: int) -> Objective:
    """From 0 for the worst value to 1 for the best, so that no single huge value trips a guardrail."""
    metric, values = setup.metrics[index], rows.reports(len(setup.metrics))[:, index]
    distinct, ranks = mid_ranks(metric.goodness(values[~np.isnan(values)]))
    if len(distinct) < 2:
        return _among_completed(setup, rows, index, lambda values: 0 * values, risk=0)
    ranks = (ranks - ranks[0]) / np.ptp(ranks)
    return _among_completed(
        setup, rows, index, lambda values: np.interp(metric.goodness(values), distinct, ranks), MAY_YET_GO_WRONG
    )


def metric_reported(setup: Setup, rows: Experience, index: int) -> Objective:
    """1 for a completed case that has reported the metric, and 0 for one that has not."""
    return _among_completed(setup, rows, index, lambda values: 1.0 - np.isnan(values), risk=0)


def filled(setup: Setup, rows: Experience, values: Floats, *, spread: bool = True) -> Floats:
    """Missing values become their cell's mean. They stay NaN while no case at all has reported.

    With `spread`, reported values lie further from that mean the fewer they are, which keeps intervals honest
    (augmented inverse probability weighting).
    """
    known = rows.completed & ~np.isnan(values)
    reports, sums = setup.total(rows, known), setup.total(rows, np.where(known, values, 0))
    mean = ratio(sums, reports, ratio(sums.sum(), reports.sum(), np.nan).item())[rows.segment, rows.variant]
    stands_for = ratio(setup.total(rows, rows.completed).sum(axis=0), reports.sum(axis=0)) ** spread
    return mean + np.where(known, values - mean, 0) * stands_for[rows.variant]


def _among_completed(
    setup: Setup, rows: Experience, index: int, score: Callable[[Floats], Floats], risk: float
) -> Objective:
    def worth(cases: Experience) -> Floats:
        if cases.metrics is None:  # The history's cases, of which only the durations are known.
            return np.full(len(cases), usual)
        return np.nan_to_num(filled(setup, cases, scores(cases)), nan=usual)

    def scores(cases: Experience) -> Floats:
        return score(cases.reports(len(setup.metrics))[:, index])

    known = scores(rows)[rows.completed]
    usual = float(ratio(np.nansum(known), np.count_nonzero(~np.isnan(known))))
    return Objective(worth, np.inf, unfinished=usual, risk=risk, lag=_lag(setup, rows, index))


def _lag(setup: Setup, rows: Experience, index: int) -> float:
    """How far the reports trail the ends: all cases that completed within this time are still awaited."""
    since_end, reported = rows.age - rows.duration, ~np.isnan(rows.reports(len(setup.metrics))[:, index])
    awaited = rows.completed & (since_end < since_end[reported].min(initial=setup.metrics[index].wait))
    return float(since_end[awaited].max(initial=0))
