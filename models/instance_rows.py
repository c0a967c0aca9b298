"""Instances as typed dictionaries. Routing uses these in place of `Instance` objects, which cost more to build."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, TypedDict, cast

from sqlalchemy import Connection, Table

from models.bulk import find_rows, insert_rows, update_rows
from models.instances import Instance, Outcome, Reason

INSTANCES = cast(Table, Instance.__table__)
_END_COLUMNS = ("started_at", "future_start", "ended_at", "outcome", "metrics")


class NewInstanceRow(TypedDict):
    """Every column of `Instance` but those that routing leaves to the database."""

    process_id: int
    key: str
    experiment_id: int
    batch: int
    segment: int | None
    variant: int
    inherited: int | None
    probability: float
    reason: Reason
    unknown_context: dict[str, str | None] | None
    attributes: list[Any] | None
    attribute_keys: bytes | None
    parameters: dict[str, float] | None
    draws: dict[str, Any] | None
    unit: int | None
    drawn_batch: int | None
    drawn_segment: int | None
    started_at: datetime
    future_start: datetime | None
    ended_at: datetime | None
    outcome: Outcome | None
    metrics: dict[str, float] | None
    engine_instance_id: str | None


class InstanceRow(NewInstanceRow):
    id: int
    corrected_at: datetime | None


def row_of(instance: Instance) -> InstanceRow:
    """The columns of an instance that the session has just loaded."""
    return cast(InstanceRow, vars(instance))


def served_number(row: NewInstanceRow) -> int:
    """The number of what the case runs: its inherited winner's, or else its variant's."""
    return row["inherited"] or row["variant"]


def stored_rows(connection: Connection, process_id: int, keys: Iterable[str]) -> dict[str, InstanceRow]:
    """The process's instances that have these keys, by key."""
    rows = cast(list[InstanceRow], find_rows(connection, INSTANCES, "process_id", process_id, keys))
    return {row["key"]: row for row in rows}


def insert_instances(connection: Connection, rows: Sequence[NewInstanceRow]) -> None:
    insert_rows(connection, INSTANCES, rows)


def update_ends(connection: Connection, rows: Sequence[InstanceRow]) -> None:
    """Write the columns that a completion can change."""
    update_rows(connection, INSTANCES, _END_COLUMNS, rows)


def update_corrected(connection: Connection, rows: Sequence[InstanceRow]) -> None:
    update_rows(connection, INSTANCES, (*_END_COLUMNS, "corrected_at"), rows)
