"""The figures that describe a history."""

import numpy as np
from numpy.typing import NDArray

from app.history.report import Columns, Durations, PastCases, Remarks, Report
from app.learning.estimation.kaplan_meier import KaplanMeier, censored_quantiles


def has_enough_ends(durations: NDArray[np.float64], finished: NDArray[np.bool_]) -> bool:
    """Whether the finished cases reach far enough to estimate the quantiles that an experiment needs."""
    return bool(finished.all()) or censored_quantiles(durations, finished, steps=1) is not None


def table_report(cases: PastCases, source: str, rows: int, interarrival: float | None, remarks: Remarks) -> Report:
    """Describe a history that was not read from a file."""
    return Report(
        cases=len(cases.durations),
        open_cases=int((~cases.finished).sum()),
        durations=summarise(cases.durations, cases.finished),
        interarrival=interarrival,
        format=source,
        layout="case_table",
        rows=rows,
        columns=Columns(),
        skipped=remarks.skipped,
        notes=remarks.notes,
        attributes=[],
    )


def summarise(durations: NDArray[np.float64], finished: NDArray[np.bool_]) -> Durations:
    if finished.all():
        median, mean = np.median(durations), durations.mean()
    else:
        # Cases that outlast the longest observed duration count as ending there, so both figures are lower bounds.
        curves = KaplanMeier.fit(np.zeros(len(durations), np.int64), 1, durations, finished)
        median = np.nan_to_num(curves.quantile(0.5, finished)[0], nan=curves.reach[0])
        mean = (curves.total(durations) + curves.unseen * curves.reach)[0]
    return Durations(min=durations[finished].min(), median=median, mean=mean, max=durations.max())
