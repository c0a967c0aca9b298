"""Brings a database up to the current schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import Connection, func, select

from app.errors import Conflict
from models.database import db, writing

MIGRATION_LOCK = 0x56415249  # Any number will do, as long as every node uses the same.


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parents[1] / "migrations").replace("%", "%%"))
    return config


def migrate() -> None:
    """Migrate in one transaction and under one lock.

    If several nodes start at once, the later ones find nothing to do.
    """
    if _is_current():  # Then a command needs neither the lock nor room on the disk.
        return
    with writing(migrating=True) as session:
        upgrade(session.connection())


def upgrade(connection: Connection) -> None:
    """Run the migrations in the connection's transaction, which must be a `migrating` one."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
    try:
        command.upgrade(alembic_config(connection), "head")
    except CommandError as error:
        raise Conflict(f"This database was written by a newer Variantry; upgrade to open it. {error}") from error


def _is_current() -> bool:
    with db.engine.connect() as connection:
        head = ScriptDirectory.from_config(alembic_config(connection)).get_current_head()
        return MigrationContext.configure(connection).get_current_revision() == head
