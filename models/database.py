"""Connections and transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import import_module
from typing import Any, ClassVar

from flask import Flask
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import DateTime, Double, MetaData, Text, func, make_url, select
from sqlalchemy.exc import InterfaceError, InternalError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import DeclarativeBase, Session

from models.types import Moment

LOCK_TIMEOUT_SECONDS = 10  # Past this, a client is better served by a 503 than by waiting.


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {datetime: Moment, float: Double, str: Text}


db = SQLAlchemy(metadata=Base.metadata)


def connect(app: Flask, url: str) -> None:
    # Only the backend in use is imported, since psycopg takes a tenth of a second to load.
    backend = import_module(f"models.{make_url(url).get_backend_name()}")
    app.config["SQLALCHEMY_DATABASE_URI"] = url
    app.config["SQLALCHEMY_ENGINE_OPTIONS"] = backend.ENGINE_OPTIONS | {
        "pool_timeout": LOCK_TIMEOUT_SECONDS,
        "hide_parameters": True,  # Errors are logged, and parameters are customers' data.
    }
    db.init_app(app)
    with app.app_context():
        backend.prepare(db.engine, LOCK_TIMEOUT_SECONDS)


@contextmanager
def writing(*, migrating: bool = False) -> Iterator[Session]:
    """Open a transaction that writes. It commits at the end of the block, and rolls back on an error.

    A transaction that is `migrating` has no time limits on PostgreSQL, and no foreign keys on SQLite.
    """
    session = db.session()
    session.rollback()  # SQLite cannot turn an earlier read into a write once someone else has committed.
    with session.begin():
        session.connection(execution_options={"writing": True, "migrating": migrating})
        yield session


def database_time() -> datetime:
    """Return the time on the database's clock, which all nodes share. With SQLite, that is this machine's clock."""
    if db.engine.name == "sqlite":
        return datetime.now(UTC)
    return db.session.scalars(select(func.clock_timestamp(type_=DateTime(timezone=True)))).one()


def is_outage(error: Exception) -> bool:
    """Return whether the database is only unavailable, so that the same work may succeed later."""
    if isinstance(error, InternalError):  # PostgreSQL ended an idle transaction, or is read-only during a failover.
        return getattr(error.orig, "sqlstate", None) in ("25P03", "25006")
    return isinstance(error, OperationalError | InterfaceError | PoolTimeout)
