"""Removes the copies of deleted rows that a database keeps in its files."""

import sqlite3
import time
from contextlib import closing

import structlog
from sqlalchemy.exc import OperationalError

from models.database import Base, db

PATIENCE_SECONDS = 5  # Only a long reader, such as a backup, keeps SQLite's log in use for longer.
RETRY_SECONDS = 0.02

log = structlog.get_logger()


def erase_remains(*small_tables: type[Base]) -> None:
    """Call this after a deletion has been committed. The deletion stands, so a failure here is only logged.

    SQLite has overwritten the rows, but its log still holds them. PostgreSQL overwrites nothing, so the given tables
    are written anew. That locks them, and so does not suit a table that routing uses.
    """
    db.session.rollback()
    try:
        if db.engine.name == "sqlite":
            _empty_log()
        else:
            _rewrite(small_tables)
    except (OperationalError, sqlite3.OperationalError, TimeoutError) as error:
        log.warning("deleted_rows_not_erased", cause=str(error))


def _empty_log() -> None:
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    with closing(db.engine.raw_connection()) as connection, closing(connection.cursor()) as cursor:
        while cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:  # The first figure means "busy".
            if time.monotonic() > give_up_at:
                raise TimeoutError("Another connection is still reading the write-ahead log")
            time.sleep(RETRY_SECONDS)


def _rewrite(tables: tuple[type[Base], ...]) -> None:
    for table in tables:
        with db.engine.connect() as connection:
            # Waiting for a backup's lock would make every other reader of the table wait too.
            connection.exec_driver_sql(f"VACUUM (FULL, SKIP_LOCKED) {table.__tablename__}")
