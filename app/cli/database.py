"""Gives a command its settings and an up-to-date database."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from pydantic import ValidationError
from pydantic_settings import SettingsError
from sqlalchemy import make_url
from sqlalchemy.exc import DatabaseError, OperationalError

from app.runtime.bootstrap import bare_app
from app.runtime.logs import configure_logs
from config import Settings
from models import db
from models.schema import migrate


def load_settings() -> Settings:
    try:
        return Settings()
    except SettingsError as error:
        raise click.ClickException(f"VARIANTRY_* setting is not valid JSON: {error}") from None
    except ValidationError as error:
        problems = (f"VARIANTRY_{'.'.join(map(str, each['loc'])).upper()}: {each['msg']}" for each in error.errors())
        raise click.ClickException("\n".join(problems)) from None


def database_name(settings: Settings) -> str:
    """Return the database's URL for people to read. Most options are left out, since several of them are secrets."""
    url = make_url(settings.database_url)
    location = {name: value for name, value in url.query.items() if name in ("host", "port", "dbname")}
    return url.set(query=location).render_as_string(hide_password=True)


def sqlite_file(settings: Settings, *, may_create: bool = False) -> Path | None:
    """Return the SQLite file's path, or None on PostgreSQL.

    A missing file is an error by default, so that a command in the wrong folder does not quietly use an empty database.
    """
    url = make_url(settings.database_url)
    if url.get_backend_name() != "sqlite":
        return None
    file = Path(url.database or "")
    if not file.exists():
        if not may_create:
            raise click.ClickException(
                f"There is no database at {file}; run this where `variantry serve` runs, or set VARIANTRY_DATABASE_URL"
            )
        click.echo(f"Making a new database at {file}", err=True)
    return file


@contextmanager
def opened_database(*, may_create: bool = False) -> Iterator[Settings]:
    """Migrate the database and let the block call use cases. All connections are closed afterwards."""
    settings = load_settings()
    sqlite_file(settings, may_create=may_create)
    configure_logs()
    with bare_app(settings).app_context():
        try:
            migrate()
        except DatabaseError as error:
            raise click.ClickException(f"Cannot open {database_name(settings)}: {error.orig}") from None
        try:
            yield settings
        except OperationalError as error:
            raise click.ClickException(f"Cannot use {database_name(settings)} right now: {error.orig}") from None
        finally:
            db.session.remove()
            db.engine.dispose()
