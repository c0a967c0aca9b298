"""What a correction does to an instance and its later steps, and what becomes of an engine's reports afterwards."""

from datetime import datetime
from typing import Annotated, Any, Self, TypedDict

from pydantic import Field, TypeAdapter, model_validator
from sqlalchemy import select

from app.errors import InvalidInput
from app.fields import Input, Time
from app.routing.clocks import CLOCK_TOLERANCE, require_past
from app.routing.later_steps import ended_with
from app.routing.reports import MAX_METRICS, ReportedMetrics, ReportedOutcome
from models import Correction, db
from models.instance_rows import InstanceRow
from models.instances import Outcome

NewOutcome = Annotated[ReportedOutcome | None, Field(description="Null reopens the case, and removes its metrics.")]


class Course(TypedDict):
    """How a case went, which is all that a correction can change."""

    started_at: datetime
    ended_at: datetime | None
    outcome: Outcome | None
    metrics: dict[str, float] | None


_COURSE = TypeAdapter(Course)


class Change(Input):
    """What is left out stays as it is."""

    outcome: NewOutcome = None
    started_at: Time | None = None
    ended_at: Time | None = Field(None, description="Default for a running case that is given an outcome: now.")
    metrics: ReportedMetrics | None = Field(None, description="Replaces these metrics. Null removes one.")

    @property
    def reopens(self) -> bool:
        return self.outcome is None and "outcome" in self.model_fields_set

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.reopens or self.outcome or self.started_at or self.ended_at or self.metrics):
            raise ValueError("Give a new outcome, start, end or metric")
        return self


def course_of(row: Course) -> Course:
    return Course(
        started_at=row["started_at"], ended_at=row["ended_at"], outcome=row["outcome"], metrics=row["metrics"]
    )


def as_json(row: Course) -> dict[str, Any]:
    stored: dict[str, Any] = _COURSE.dump_python(course_of(row), mode="json")
    return stored


def from_json(stored: dict[str, Any]) -> Course:
    return _COURSE.validate_python(stored)


def corrected(row: InstanceRow, change: Change, present: datetime) -> InstanceRow:
    require_past(change.started_at, "started_at", present)
    require_past(change.ended_at, "ended_at", present)
    if change.started_at:
        row = row | {"started_at": change.started_at, "future_start": None}
    outcome = None if change.reopens else change.outcome or row["outcome"]
    if outcome is None:
        if change.ended_at or change.metrics:
            field = "ended_at" if change.ended_at else "metrics"
            raise InvalidInput("A running case cannot have this; give it an outcome too", field)
        return _reopened(row)
    ended_at = change.ended_at or row["ended_at"] or max(present, row["started_at"])
    if ended_at < row["started_at"]:
        if change.ended_at:
            raise InvalidInput(f"Lies before the start, {row['started_at'].isoformat()}", "ended_at")
        raise InvalidInput(f"Lies after the end, {ended_at.isoformat()}", "started_at")
    merged = {**(row["metrics"] or {}), **(change.metrics or {})}
    metrics = {name: value for name, value in merged.items() if value is not None}
    if len(metrics) > MAX_METRICS:
        raise InvalidInput(f"An instance has at most {MAX_METRICS} metrics", "metrics")
    return row | {"ended_at": ended_at, "outcome": outcome, "metrics": metrics or None}


def restored(row: InstanceRow, correction: Correction) -> InstanceRow:
    """Return the row as it would be without the correction. One that has changed since then stays as it is."""
    if course_of(row) | {"metrics": None} != from_json(correction.after) | {"metrics": None}:
        return row
    before = from_json(correction.reported or correction.before)
    late = _without(row["metrics"], correction.after["metrics"]) if before["outcome"] else {}
    return {**row, **before, "metrics": (before["metrics"] or {}) | late or None}


def following(step: InstanceRow, before: InstanceRow, after: InstanceRow) -> InstanceRow:
    """Return a later step's row once its case is corrected. What was reported to the step itself is kept."""
    own = step | {"metrics": _without(step["metrics"], before["metrics"]) or None}
    as_running = own | {"ended_at": None, "outcome": None}
    has_ended_with_case = course_of(ended_with(as_running, before)) == course_of(step)
    return ended_with(as_running if has_ended_with_case else own, after)


def corrections_of(row: InstanceRow) -> list[Correction]:
    """Return the instance's corrections, oldest first."""
    if row["corrected_at"] is None:
        return []
    return list(db.session.scalars(select(Correction).filter_by(instance_id=row["id"]).order_by(Correction.id)))


def repeats_withdrawn_end(corrections: list[Correction], ended_at: datetime | None, outcome: Outcome) -> bool:
    """Whether a report only repeats an end that a correction took back. Without a time, it counts as a new end."""
    return ended_at is not None and any(
        end["outcome"] == outcome and end["ended_at"] == max(ended_at, end["started_at"])
        for end in _withdrawn_ends(corrections)
    )


def is_near_withdrawn_end(row: InstanceRow, ended_at: datetime, outcome: str) -> bool:
    """An engine's history has a slightly different time for an end that a callback has reported."""
    ends = (end["ended_at"] for end in _withdrawn_ends(corrections_of(row)) if end["outcome"] == outcome)
    return any(end and abs(end - ended_at) <= CLOCK_TOLERANCE for end in ends)


def has_corrected_end(row: InstanceRow) -> bool:
    return any(latest.after["outcome"] for latest in corrections_of(row)[-1:])


def _withdrawn_ends(corrections: list[Correction]) -> list[Course]:
    return [from_json(each.before) for each in corrections if each.before["outcome"] and not each.after["outcome"]]


def _reopened(row: InstanceRow) -> InstanceRow:
    """The metrics go with the end that brought them, so that the real end can bring others."""
    return row | {"ended_at": None, "outcome": None, "metrics": None} if row["outcome"] else row


def _without(metrics: dict[str, float] | None, others: dict[str, float] | None) -> dict[str, float]:
    return {name: value for name, value in (metrics or {}).items() if (others or {}).get(name) != value}
