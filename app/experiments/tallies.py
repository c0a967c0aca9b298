"""Running counts of instances by batch, variant and outcome. They spare every page and call from counting rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal, TypedDict, cast

from sqlalchemy import ColumnElement, Connection, Select, Table, bindparam, case, func, select

from models import BatchPolicy, Tally, db
from models.bulk import insert_rows
from models.instances import NO_BATCH
from models.types import EPOCH

EVENTS = ("started", "completed", "failed", "cancelled", "void")
type Miss = Literal["unknown_segment", "no_batch"]  # Why a running experiment could not use a case.
MISSES: tuple[Miss, ...] = ("unknown_segment", "no_batch")
# An experiment id, a batch, a variant and one of EVENTS or MISSES. A change that no other count shows is "changes".
type Event = tuple[int, int, int, str]

_COLUMNS = (*EVENTS, *MISSES, "deleted", "changes")
_SUMS = [func.sum(getattr(Tally, event)) for event in EVENTS]
_TABLE = cast(Table, Tally.__table__)
_ADD = (
    "ON CONFLICT (experiment_id, batch, variant) DO UPDATE SET "
    + "".join(f"{column} = tallies.{column} + excluded.{column}, " for column in _COLUMNS)
    + "changed_at = CASE WHEN excluded.changed_at > tallies.changed_at"
    + " THEN excluded.changed_at ELSE tallies.changed_at END"
)
_ADMITTED = select(func.sum(Tally.started + Tally.deleted)).where(
    Tally.experiment_id == bindparam("experiment"), Tally.batch == bindparam("batch")
)


class Counts(TypedDict):
    started: int
    running: int
    completed: int
    failed: int
    cancelled: int
    void: int


NO_COUNTS = Counts(started=0, running=0, completed=0, failed=0, cancelled=0, void=0)


def count_events(connection: Connection, events: Iterable[Event], latest: datetime) -> None:
    """Count the events. `latest` is the latest start or end among them."""
    _add(connection, Counter(events), latest)


def count_changed_outcomes(
    connection: Connection, instances: Iterable[tuple[int, int, int, str | None, str | None]]
) -> None:
    """Count changed instances. Each is its experiment id, batch, variant, and its outcome before and after."""
    changes: Counter[Event] = Counter()
    for experiment_id, batch, variant, before, after in instances:
        for event, step in ((before, -1), (after, 1), ("changes", 1)):
            if event:
                changes[experiment_id, batch, variant, event] += step
    _add(connection, changes)


def count_deletions(connection: Connection, instances: Iterable[tuple[int, int, int, str | None]]) -> None:
    """Take deleted instances out of the counts. Each is given as its experiment id, batch, variant and outcome."""
    changes: Counter[Event] = Counter()
    for (experiment_id, batch, variant, outcome), number in Counter(instances).items():
        changes[experiment_id, batch, variant, "deleted"] += number
        for event in ("started", outcome) if outcome else ("started",):
            changes[experiment_id, batch, variant, event] -= number
    _add(connection, changes)


def _add(connection: Connection, additions: Mapping[Event, int], latest: datetime = EPOCH) -> None:
    """Every write to the tallies comes through here, so none can go by without being counted as a change."""
    cells: defaultdict[tuple[int, int, int], dict[str, int]] = defaultdict(lambda: dict.fromkeys(_COLUMNS, 0))
    for (experiment_id, batch, variant, column), number in additions.items():
        cell = cells[experiment_id, batch, variant]
        if column != "changes":
            cell[column] = number
        if column not in MISSES:
            cell["changes"] += abs(number)
    rows = [
        {"experiment_id": e, "batch": b, "variant": v, "changed_at": latest if added["changes"] else EPOCH, **added}
        for (e, b, v), added in cells.items()
    ]
    insert_rows(connection, _TABLE, rows, _ADD)


def admitted(connection: Connection, experiment_id: int, batch: int) -> int:
    """Return how many places in the batch are used. A deleted instance does not give its place back."""
    return int(connection.scalar(_ADMITTED, {"experiment": experiment_id, "batch": batch}) or 0)


def admitted_by(policy: BatchPolicy) -> int:
    return admitted(db.session.connection(), policy.experiment_id, policy.number)


def counts(experiment_id: int) -> Counts:
    return _counts(db.session.execute(select(*_SUMS).filter_by(experiment_id=experiment_id)).one())


def counts_by_variant(experiment_ids: Select[int]) -> dict[tuple[int, int], Counts]:
    """Return the counts of these experiments, keyed by experiment id and variant index."""
    cell = Tally.experiment_id, Tally.variant
    found = db.session.execute(select(*cell, *_SUMS).where(Tally.experiment_id.in_(experiment_ids)).group_by(*cell))
    return {(experiment_id, variant): _counts(sums) for experiment_id, variant, *sums in found}


def _counts(sums: Iterable[int | None]) -> Counts:
    started, completed, failed, cancelled, void = (int(total or 0) for total in sums)
    running = started - completed - failed - cancelled - void
    return Counts(started=started, running=running, completed=completed, failed=failed, cancelled=cancelled, void=void)


def arrivals(experiment_id: int, first_batch: int) -> tuple[int, dict[Miss, int]]:
    """Return how many cases the batches from this one on have routed, and how many were missed meanwhile."""
    routed = case((Tally.batch != NO_BATCH, Tally.started), else_=0)
    sums = select(func.sum(routed), *(func.sum(getattr(Tally, reason)) for reason in MISSES))
    found = db.session.execute(sums.where(Tally.experiment_id == experiment_id, Tally.batch >= first_batch)).one()
    in_batches, *missed = (int(total or 0) for total in found)
    return in_batches, dict(zip(MISSES, missed, strict=True))


def cases_since(experiment_id: int, first_batch: int) -> int:
    """Return how many cases the batches from this one on have routed, void ones aside."""
    cases = select(func.sum(Tally.started - Tally.void)).filter_by(experiment_id=experiment_id)
    return int(db.session.scalar(cases.where(Tally.batch >= first_batch)) or 0)


def activity(experiment_id: int, *, in_batches: bool) -> int:
    """Return the count of changes. If it is the same as at the last learning run, nothing has been reported.

    `in_batches` chooses between the instances that a batch routed and all the others.
    """
    return int(db.session.scalar(select(func.sum(Tally.changes)).where(_cells(experiment_id, in_batches))) or 0)


def changed_between(experiment_id: int, after: datetime, until: datetime, *, in_batches: bool) -> bool:
    """Whether a start or an end lies in this span. A run as of `after` may have counted it, but cannot have seen it."""
    in_span = select(Tally.batch).where(Tally.changed_at > after, Tally.changed_at <= until)
    return db.session.scalar(in_span.where(_cells(experiment_id, in_batches)).limit(1)) is not None


def _cells(experiment_id: int, in_batches: bool) -> ColumnElement[bool]:
    return (Tally.experiment_id == experiment_id) & ((Tally.batch > NO_BATCH) == in_batches)
