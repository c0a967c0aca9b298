"""Reads whole columns into NumPy arrays.

The database joins each column into one value, so Python never handles a row.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, ColumnElement, Connection, Float, Select, cast, func, literal, literal_column, select


def number_columns(connection: Connection, query: Select[*tuple[Any, ...]]) -> dict[str, NDArray[Any]]:
    """Return the query's columns by name. An integer column must hold no null, and a float's null becomes NaN."""
    rows, is_sqlite = query.subquery().columns, connection.dialect.name == "sqlite"
    kinds = ["f8" if isinstance(column.type, Float) else "i8" for column in rows]
    joined = connection.execute(select(*(_joined(column, is_sqlite) for column in rows))).one()
    return {
        name: np.fromstring(each or "", kind, sep=",")
        if is_sqlite
        else np.frombuffer(each or b"", f">{kind}").astype(kind)
        for name, kind, each in zip(rows.keys(), kinds, joined, strict=True)
    }


def _joined(column: ColumnElement[Any], is_sqlite: bool) -> ColumnElement[Any]:
    """Aggregate a column into one value. SQLite writes a float with 15 digits, so its last one or two may be lost."""
    if is_float := isinstance(column.type, Float):
        column = func.coalesce(column, literal_column("'NaN'"))
    if is_sqlite:
        return func.group_concat(column)
    return func.string_agg(
        func.float8send(column) if is_float else func.int8send(cast(column, BigInteger)), literal(b"")
    )
