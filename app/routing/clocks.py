"""Reconciles the times that an engine reports with our own clock."""

from datetime import datetime, timedelta

from app.errors import InvalidInput
from models.instance_rows import InstanceRow

CLOCK_TOLERANCE = timedelta(minutes=5)  # An engine's clock may be this far ahead of ours, or behind it.


def require_past(moment: datetime | None, field: str, now: datetime) -> None:
    if moment is not None and moment > now + CLOCK_TOLERANCE:
        raise InvalidInput("Lies in the future; check the clock and the offset", field)


def with_end(row: InstanceRow, started_at: datetime | None, ended_at: datetime | None, now: datetime) -> InstanceRow:
    """Return the running instance's row with the times of its completion, which may leave out either."""
    require_past(started_at, "started_at", now)
    require_past(ended_at, "ended_at", now)
    is_one_clock = started_at and ended_at and started_at <= ended_at
    start, end = started_at or row["future_start"] or row["started_at"], ended_at or now
    if not is_one_clock and (start > now or start == row["future_start"]):
        # A start in the future would shorten the case, so it counts only as far as the end is ahead of our clock too.
        row = row | {"future_start": start}
        start = min(start, row["started_at"] + max(end - now, timedelta()))
    if ended_at and ended_at < start - CLOCK_TOLERANCE:
        raise InvalidInput(f"Lies before the start, {start.isoformat()}", "ended_at")
    return row | {"started_at": start, "ended_at": max(start, end)}
