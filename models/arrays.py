"""Reads whole columns into NumPy arrays.

The database joins all rows into one value, so Python never handles a row.
"""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, ColumnElement, Connection, Float, Select, cast, func, literal, literal_column, select


def number_columns(connection: Connection, query: Select[*tuple[Any, ...]]) -> dict[str, NDArray[Any]]:
    """Return the query's columns by name, in the order of the first one's values.

    An integer column must hold no null, and a float's null becomes NaN. An aggregate may take its rows in any order, so
    each row travels whole and is sorted here.
    """
    columns, is_sqlite = query.subquery().columns, connection.dialect.name == "sqlite"
    kinds = {name: "f8" if isinstance(column.type, Float) else "i8" for name, column in columns.items()}
    cells = [_cell(column, is_sqlite) for column in columns]
    if is_sqlite:
        line = func.printf(",".join(["%s"] * len(cells)), *cells)
        text, row_type = connection.scalar(select(func.group_concat(line, ";"))), list(kinds.items())
        rows = np.loadtxt(text.split(";"), row_type, delimiter=",", ndmin=1) if text else np.empty(0, row_type)
    else:
        record = reduce(lambda left, right: left.op("||")(right), cells)
        packed = connection.scalar(select(func.string_agg(record, literal(b""))))
        rows = np.frombuffer(packed or b"", [(name, f">{kind}") for name, kind in kinds.items()])
    order = np.argsort(rows[next(iter(kinds))], kind="stable")
    return {name: rows[name][order].astype(kind, copy=False) for name, kind in kinds.items()}


def _cell(column: ColumnElement[Any], is_sqlite: bool) -> ColumnElement[Any]:
    """SQLite writes a float as text with 15 digits, so its last one or two may be lost."""
    if is_float := isinstance(column.type, Float):
        column = func.coalesce(column, literal_column("'NaN'"))
    if is_sqlite:
        return column
    return func.float8send(column) if is_float else func.int8send(cast(column, BigInteger))
