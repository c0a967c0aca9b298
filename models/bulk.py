"""Reads and writes many rows in one statement. Routing uses this, as SQLAlchemy's work per row costs more than the SQL.

PostgreSQL gets the rows as one JSON value, which is far cheaper to send than a parameter for each cell. SQLite gets
parameters, because they cost it little and it would round floats that it read from JSON.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import orjson
from sqlalchemy import JSON, Connection, LargeBinary, Table
from sqlalchemy.dialects.postgresql.base import PGDialect

from models.types import Moment, microseconds, moment_at

type Conversions = dict[str, Callable[[Any], Any]]


def find_rows(
    connection: Connection, table: Table, scope: str, scope_id: int, keys: Iterable[str]
) -> list[dict[str, object]]:
    """Return the rows with these keys whose column `scope` is `scope_id`.

    The table needs a unique index on `scope` and `key`.
    """
    names = table.columns.keys()
    rows = f"SELECT {', '.join(names)} FROM {table.name} WHERE {scope} ="
    conversions: Conversions = dict.fromkeys(_columns_of(table, Moment), moment_at)
    if connection.dialect.name == "sqlite":
        conversions |= dict.fromkeys(_columns_of(table, JSON), json.loads)
        sql = f"{rows} ?2 AND key IN (SELECT value FROM json_each(?1))"
    # This forces one index lookup per key. Given a list, the planner would scan a whole scope that is too new for its
    # statistics.
    else:
        sql = f"SELECT found.* FROM json_array_elements_text(%s::json) AS wanted, LATERAL ({rows} %s AND key = wanted"
        sql += " LIMIT 1) AS found"
    result = connection.exec_driver_sql(sql, (orjson.dumps(list(keys)).decode(), scope_id))
    found = [dict(zip(names, values, strict=True)) for values in result.cursor.fetchall()]
    for name, convert in conversions.items():
        for row in found:
            if row[name] is not None:
                row[name] = convert(row[name])
    return found


def insert_rows(
    connection: Connection, table: Table, rows: Sequence[Mapping[str, object]], on_conflict: str = ""
) -> None:
    """Insert the rows, which must all have the same columns."""
    if rows:
        names = tuple(rows[0])
        _send(connection, _insert(connection.dialect.name, table, names, on_conflict), table, names, rows)


def update_rows(
    connection: Connection, table: Table, names: tuple[str, ...], rows: Sequence[Mapping[str, object]]
) -> None:
    """Write these columns of the rows, which are found by their `id`."""
    if rows:
        _send(connection, _update(connection.dialect.name, table, names), table, (*names, "id"), rows)


@cache
def _insert(dialect: str, table: Table, names: tuple[str, ...], on_conflict: str) -> str:
    into = f"INSERT INTO {table.name} ({', '.join(names)})"
    if dialect == "sqlite":
        return f"{into} VALUES ({', '.join('?' * len(names))}) {on_conflict}"
    return f"{into} SELECT {', '.join(_cells(table, names))} FROM jsonb_array_elements(%s::jsonb) AS sent {on_conflict}"


@cache
def _update(dialect: str, table: Table, names: tuple[str, ...]) -> str:
    if dialect == "sqlite":
        return f"UPDATE {table.name} SET {', '.join(f'{name} = ?' for name in names)} WHERE id = ?"
    *cells, row_id = _cells(table, (*names, "id"))
    changes = ", ".join(f"{name} = {cell}" for name, cell in zip(names, cells, strict=True))
    return f"UPDATE {table.name} SET {changes} FROM jsonb_array_elements(%s::jsonb) AS sent WHERE id = {row_id}"


def _cells(table: Table, names: tuple[str, ...]) -> list[str]:
    dialect = PGDialect()  # type: ignore[no-untyped-call]
    return [f"(sent ->> {place})::{table.columns[name].type.compile(dialect)}" for place, name in enumerate(names)]


def _send(
    connection: Connection, sql: str, table: Table, names: tuple[str, ...], rows: Sequence[Mapping[str, object]]
) -> None:
    columns: dict[str, list[Any]] = {name: [row[name] for row in rows] for name in names}
    is_sqlite = connection.dialect.name == "sqlite"
    for kind, convert in ((Moment, microseconds), (JSON, json.dumps), (LargeBinary, bytes if is_sqlite else _bytea)):
        for name in columns.keys() & _columns_of(table, kind):
            columns[name] = [None if value is None else convert(value) for value in columns[name]]
    values = list(zip(*columns.values(), strict=True))
    connection.exec_driver_sql(sql, values if is_sqlite else (orjson.dumps(values).decode(),))


def _bytea(value: bytes) -> str:
    return f"\\x{value.hex()}"


@cache
def _columns_of(table: Table, kind: type) -> frozenset[str]:
    return frozenset(column.name for column in table.columns if isinstance(column.type, kind))
