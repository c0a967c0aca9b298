"""Sets PostgreSQL up so that no wait is unbounded: for a lock, for a node that died holding one, or for a silent
server.
"""

from typing import Any

import psycopg
from sqlalchemy import Connection, Engine, event

# A node that dies inside a transaction may never close its connection. The server frees its locks after this long.
ABANDONED_SECONDS = 15
SILENCE_SECONDS = 30  # This is far longer than any statement takes, outside migrations.
ENGINE_OPTIONS: dict[str, Any] = {
    # Reads need no transaction: under READ COMMITTED it would add two round trips and promise nothing.
    "isolation_level": "AUTOCOMMIT",
    "pool_pre_ping": True,  # After the server restarts, every pooled connection is dead.
    "pool_use_lifo": True,
}


class ImpatientConnection(psycopg.Connection[Any]):
    """A connection that gives up on a silent server.

    TCP cannot tell a frozen server from a slow one, and the server's own timeouts freeze with it.
    """

    patience: float | None = SILENCE_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                self.pgconn.finish()  # The answer is still outstanding, so the pool must not use this again.
            raise


def _is_pooled(connection: ImpatientConnection) -> bool:
    """A pooler such as PgBouncer greets its clients with a made-up process id, as it has no one server to name."""
    return connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,)


def prepare(engine: Engine, lock_timeout: float) -> None:
    # The limits are set in each transaction, which costs no extra round trip and also works through PgBouncer.
    begin_writing = (
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{lock_timeout}s';"
        f" SET LOCAL idle_in_transaction_session_timeout = '{ABANDONED_SECONDS}s';"
        # Force the use of indexes. A prepared plan that scans a new, empty table would be kept as the table fills.
        " SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;"
        " SET LOCAL jit = off"
    )

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, args: list[Any], options: dict[str, Any]) -> ImpatientConnection:
        options.setdefault("connect_timeout", int(lock_timeout))
        connection = ImpatientConnection.connect(*args, autocommit=True, **options)
        if _is_pooled(connection):
            # The next transaction may get another server connection, where a prepared statement's name is unknown or
            # stands for another client's statement. A direct connection keeps them, since they nearly halve its time.
            connection.prepare_threshold = None
        return connection

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        options = connection.get_execution_options()
        driver: Any = connection.connection.driver_connection
        driver.patience = None if options.get("migrating") else SILENCE_SECONDS
        if options.get("writing"):
            connection.exec_driver_sql("BEGIN" if options.get("migrating") else begin_writing)
