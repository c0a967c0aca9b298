"""Stored histories, and the quantiles that an experiment takes from one."""

import io
from dataclasses import fields
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import or_, select

from app.calendars.counting import Counting, WorkingTime
from app.errors import InvalidInput, NotFound
from app.experiments.settings import HistorySource
from app.history.report import PastCases
from app.learning.data.arrays import Floats
from app.learning.data.scale import history_quantiles
from app.learning.estimation.kaplan_meier import OVERDUE, TOLERATED_UNSEEN, censored_quantiles
from app.runtime import now
from models import Experiment, History, Instance, db, writing


def store_history(cases: PastCases, report: dict[str, Any]) -> int:
    """Store a history and return its id."""
    known = {each.name: value for each in fields(PastCases) if (value := getattr(cases, each.name)) is not None}
    np.savez(archive := io.BytesIO(), **known)
    with writing() as session:
        session.add(history := History(created_at=now(), report=report, cases=archive.getvalue()))
    return history.id


def find_history(history_id: int, *, locked: bool = False) -> History:
    """With `locked`, nobody else can delete the history or give it to an experiment until the transaction ends."""
    history = db.session.get(History, history_id, with_for_update=locked or None)
    if history is None:
        raise NotFound(f"There is no history {history_id}")
    return history


def history_cases(history: History) -> PastCases:
    with np.load(io.BytesIO(history.cases)) as archive:
        return PastCases(**{name: archive[name][()] for name in archive})


def durations_in(cases: PastCases, time: Counting) -> Floats:
    """Return the cases' durations in the time that counts. A start without an offset shows the office's own clock."""
    if not isinstance(time, WorkingTime):
        return cases.durations
    if cases.starts is None:
        raise InvalidInput(
            "The history was stored without its cases' start times, so it cannot take a calendar. "
            "Upload a file with the date and time at which each case started.",
            "calendar",
        )
    starts, ends = cases.starts, cases.starts + (cases.durations * 1e6).round().astype(np.int64)
    if cases.starts_lack_offset:
        starts, ends = time.from_wall_clock(starts), time.from_wall_clock(ends)
    return time.between(starts, np.maximum(starts, ends))


def source_quantiles(source: HistorySource, steps: int, time: Counting) -> list[float] | None:
    """Return the quantiles of a new experiment's history, or None if it has yet to be observed."""
    if source.durations:
        return list(history_quantiles(source.durations, steps).tolist())
    if source.id is None:
        return None
    try:
        cases = history_cases(find_history(source.id))
    except NotFound as error:
        raise InvalidInput(error.message, "history.id") from None
    quantiles = censored_quantiles(durations_in(cases, time), cases.finished, steps)
    if quantiles is None:
        raise InvalidInput("Too many of its cases are still open to tell how long cases take", "history.id")
    return list(quantiles.tolist())


def observed_quantiles(experiment: Experiment, steps: int, as_of: datetime, time: Counting) -> list[float] | None:
    """Return the quantiles of the first instances to start, or None until enough of them have ended.

    The first instances to end would not do, because they are the quick ones.
    """
    watched = db.session.execute(
        select(Instance.started_at, Instance.ended_at)
        .filter_by(experiment_id=experiment.id, reason="observing")
        .where(Instance.started_at <= as_of, or_(Instance.outcome.is_(None), Instance.outcome == "completed"))
        .order_by(Instance.id)
        .limit(experiment.observe)
    ).all()
    if len(watched) != experiment.observe:
        return None
    durations = np.array([time.seconds(started, min(ended or as_of, as_of)) for started, ended in watched])
    finished = np.array([ended is not None and ended <= as_of for _, ended in watched])
    # Wait until nearly all have ended, except those that are so overdue that they may never end. Every run checks
    # again, so a looser rule would stop at the first lucky moment and make the history look too fast.
    longest = durations.max(initial=0, where=finished)
    awaited = ~finished & (durations < OVERDUE * longest)
    if awaited.mean() > TOLERATED_UNSEEN:
        return None
    # The few that still run count as ending at their age. Leaving them out would lower every quantile.
    quantiles = censored_quantiles(durations, finished | (awaited & (durations > longest)), steps)
    return None if quantiles is None else list(quantiles.tolist())
