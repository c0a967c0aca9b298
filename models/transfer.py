"""Copies every row of a SQLite database into PostgreSQL.

Values travel as they are stored, so nothing is parsed or rounded on the way.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, Connection, Table, Text, cast, column, func, inspect, literal_column, select, text
from sqlalchemy.dialects import sqlite

from app.errors import Conflict
from models.database import db, writing
from models.schema import upgrade

ROWS_AT_A_TIME = 200  # A single proposal or history can take megabytes.


@contextmanager
def sole_use(file: Path) -> Iterator[sqlite3.Connection]:
    """Open a SQLite file that no other program has open, and keep all others out until the block ends."""
    with closing(sqlite3.connect(file, timeout=0, isolation_level=None)) as connection:
        try:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise
            raise Conflict(f"{file} is in use; stop the service first, or the copy would miss its new cases") from None
        yield connection


def copy_from(source: sqlite3.Connection) -> dict[str, int]:
    """Fill the application's PostgreSQL database from `source`, and return the number of rows in each table.

    The source must have the current schema. This is one transaction, which commits only if every row reads back equal.
    """
    with writing(migrating=True) as session:
        target = session.connection()
        _require_unused(target)
        upgrade(target)
        for table in db.metadata.sorted_tables:
            _copy_rows(source, target, table)
            _continue_ids(source, target, table)
            target.exec_driver_sql(f"ANALYZE {table.name}")
        return {table.name: _compare_rows(source, target, table) for table in db.metadata.sorted_tables}


def _require_unused(target: Connection) -> None:
    if (encoding := target.scalar(text("SHOW server_encoding"))) != "UTF8":
        raise Conflict(f"The PostgreSQL database has the encoding {encoding}; create one with UTF8")
    for name in sorted(db.metadata.tables.keys() & inspect(target).get_table_names()):
        if target.scalar(select(literal_column("1")).select_from(db.metadata.tables[name]).limit(1)):
            raise Conflict(f"The PostgreSQL database already has rows in “{name}”; copy into a new, empty one")


def _stored_rows(source: sqlite3.Connection, table: Table) -> sqlite3.Cursor:
    return source.execute(str(select(table).order_by(*table.primary_key).compile(dialect=sqlite.dialect())))


def _copy_rows(source: sqlite3.Connection, target: Connection, table: Table) -> None:
    driver: Any = target.connection.driver_connection
    names = ", ".join(f'"{each.name}"' for each in table.columns)
    with driver.cursor().copy(f"COPY {table.name} ({names}) FROM STDIN") as copy:
        for row in _stored_rows(source, table):
            copy.write_row(row)


def _continue_ids(source: sqlite3.Connection, target: Connection, table: Table) -> None:
    """Make new ids follow the highest that was ever given out, even if its row has been deleted since."""
    if (key := table.autoincrement_column) is not None:
        given_out = (
            f"SELECT {key.name} AS id FROM {table.name} UNION ALL SELECT seq FROM sqlite_sequence WHERE name = ?"
        )
        if highest := source.execute(f"SELECT max(id) FROM ({given_out})", [table.name]).fetchone()[0]:
            target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, key.name), highest)))


def _compare_rows(source: sqlite3.Connection, target: Connection, table: Table) -> int:
    as_stored = [cast(each, Text) if isinstance(each.type, JSON) else column(each.name) for each in table.columns]
    # SQLite orders text by its bytes, as this collation does.
    order = [each.collate("C") if isinstance(each.type, Text) else each for each in table.primary_key]
    query = select(*as_stored).select_from(table).order_by(*order).execution_options(yield_per=ROWS_AT_A_TIME)
    count = 0
    with target.execute(query) as copies:
        for count, (original, copy) in enumerate(zip_longest(_stored_rows(source, table), copies), start=1):
            if original != copy:
                raise Conflict(f"Row {count:,} of “{table.name}” reads back differently, so the copy was undone")
    return count
