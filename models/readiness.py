"""Finds out whether the database can take writes, without locking or storing anything."""

from pathlib import Path
from tempfile import TemporaryFile

from sqlalchemy import select, text

from app.errors import Unavailable
from models.database import db, writing
from models.experiments import Process

PROBE_BYTES = 256 * 1024  # This is more than an ordinary commit needs.


def require_writable() -> None:
    """Raise an error unless the database answers, accepts writes, and has room on its disk.

    A row would be no test of room, since it can go into a page that exists while other tables cannot grow.
    """
    db.session.execute(select(Process.id).limit(1))
    if db.engine.name == "sqlite":
        _write_beside(Path(f"{db.engine.url.database}-wal"))
    else:
        _write_on_server()


def _write_beside(log: Path) -> None:
    try:
        with TemporaryFile(dir=log.parent) as probe:
            probe.seek(log.stat().st_size)  # A limit on the size of files must stop the probe where it stops the log.
            probe.write(bytes(PROBE_BYTES))
    except OSError as error:
        raise Unavailable(f"The database's disk takes no writes: {error.strerror}") from error


def _write_on_server() -> None:
    with writing() as session:
        if session.scalar(text("SHOW transaction_read_only")) == "on":
            raise Unavailable("The database is read-only")
        # These rows do not fit in so little memory, so the server writes them to a temporary file.
        session.execute(text("SET LOCAL work_mem = '64kB'"))
        session.execute(text("SELECT count(*) FROM generate_series(1, 10000)"))
