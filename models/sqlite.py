"""SQLite as a durable database that several processes write to."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, event
from sqlalchemy.exc import OperationalError

# SQLite's own wait for a lock backs off to a try every 100 ms, so a busy process would starve the others.
# It gets only this long, and we try again ourselves.
BUSY_SECONDS = 0.003
MAX_LOG_BYTES = 64 * 2**20
ENGINE_OPTIONS: dict[str, Any] = {
    "connect_args": {"timeout": BUSY_SECONDS, "isolation_level": None},  # We start transactions, not the driver.
    "max_overflow": -1,
    "pool_use_lifo": True,  # Reuse the latest connection, whose cache is warm.
}
# The final SELECT opens the write-ahead log, so any wait for a lock happens here. It also keeps the log from being
# removed.
_OPENING = f"""
    PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = {MAX_LOG_BYTES};
    PRAGMA wal_autocheckpoint = 8000;
    PRAGMA cache_size = -16000;
    PRAGMA synchronous = FULL;
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON;
    SELECT count(*) FROM sqlite_schema;
"""


def prepare(engine: Engine, lock_timeout: float) -> None:
    log = Path(f"{engine.url.database}-wal")

    @event.listens_for(engine, "do_connect")
    def create_privately(*_arguments: object) -> None:
        with suppress(OSError):  # It exists, or SQLite is about to say why it cannot.
            Path(engine.url.database or "").touch(0o600, exist_ok=False)

    @event.listens_for(engine, "connect")
    def configure(driver: sqlite3.Connection, _record: object) -> None:
        _when_free(lambda: driver.executescript(_OPENING), lock_timeout)

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        driver: Any = connection.connection.driver_connection
        options = connection.get_execution_options()
        if options.get("migrating"):
            # To alter a table, Alembic drops it and makes another. The drop would cascade to every dependent row.
            driver.execute("PRAGMA foreign_keys = OFF")
            connection.connection.invalidate(soft=True)  # The pool replaces it afterwards.
        if not options.get("writing"):
            driver.execute("BEGIN")
            return
        try:
            # SQLite restarts its log only in a gap between writers. Under steady load there is none, so force it.
            if log.stat().st_size > MAX_LOG_BYTES:
                driver.execute("PRAGMA wal_checkpoint(RESTART)").close()
            _when_free(lambda: driver.execute("BEGIN IMMEDIATE"), lock_timeout)
        except sqlite3.OperationalError as error:
            raise OperationalError("BEGIN", None, error) from error


def _when_free(attempt: Callable[[], object], timeout: float) -> None:
    give_up_at = time.monotonic() + timeout
    while True:
        try:
            attempt()
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > give_up_at:
                raise
