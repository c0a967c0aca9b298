"""Running counts of instances by batch, variant and outcome. They spare every page and call from counting rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TypedDict, cast

from sqlalchemy import Connection, Select, Table, bindparam, func, select

from models import BatchPolicy, Tally, db
from models.bulk import insert_rows

EVENTS = ("started", "completed", "failed", "cancelled", "void")
type Event = tuple[int, int, int, str]  # An experiment id, a batch, a variant and one of EVENTS, or "amended".

_COLUMNS = (*EVENTS, "deleted", "amended")
_SUMS = [func.sum(getattr(Tally, event)) for event in EVENTS]
_TABLE = cast(Table, Tally.__table__)
_ADD = "ON CONFLICT (experiment_id, batch, variant) DO UPDATE SET " + ", ".join(
    f"{column} = tallies.{column} + excluded.{column}" for column in _COLUMNS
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


def count_events(connection: Connection, events: Iterable[Event]) -> None:
    _add(connection, Counter(events))


def count_deletions(connection: Connection, instances: Iterable[tuple[int, int, int, str | None]]) -> None:
    """Take deleted instances out of the counts. Each is given as its experiment id, batch, variant and outcome."""
    changes: Counter[Event] = Counter()
    for (experiment_id, batch, variant, outcome), number in Counter(instances).items():
        changes[experiment_id, batch, variant, "deleted"] += number
        for event in ("started", outcome) if outcome else ("started",):
            changes[experiment_id, batch, variant, event] -= number
    _add(connection, changes)


def _add(connection: Connection, changes: Mapping[Event, int]) -> None:
    cells: defaultdict[tuple[int, int, int], dict[str, int]] = defaultdict(lambda: dict.fromkeys(_COLUMNS, 0))
    for (experiment_id, batch, variant, column), number in changes.items():
        cells[experiment_id, batch, variant][column] = number
    rows = [{"experiment_id": e, "batch": b, "variant": v, **added} for (e, b, v), added in cells.items()]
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


def activity(experiment_id: int, *, in_batches: bool) -> int:
    """Return a number that grows with every start, end, late metric and deletion.

    If it has not changed since the last learning run, nothing has been reported. `in_batches` chooses between the
    instances that a batch routed and all the others.
    """
    # A deletion takes back a start and perhaps an end, so it has to count for more than both.
    events = Tally.started + Tally.completed + Tally.failed + Tally.cancelled + Tally.void + 3 * Tally.deleted
    total = select(func.sum(events + Tally.amended)).where(
        Tally.experiment_id == experiment_id, (Tally.batch > 0) == in_batches
    )
    return int(db.session.scalar(total) or 0)
