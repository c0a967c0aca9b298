"""`variantry copy-to-postgresql`."""

import sqlite3
from pathlib import Path

import click
import psycopg
from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from app.cli.database import database_name, load_settings, opened_database, sqlite_file
from app.runtime.bootstrap import bare_app
from config import Settings
from models import db
from models.transfer import copy_from, sole_use


@click.command()
@click.argument("url")
def copy_to_postgresql(url: str) -> None:
    """Copy the SQLite database into the empty PostgreSQL database at URL, and check every row.

    Stop the service first. URL is like postgresql://user@host/variantry, and PGPASSWORD may hold its password.
    """
    target, file = _target_settings(url), sqlite_file(load_settings())
    if file is None:
        raise click.ClickException(
            "VARIANTRY_DATABASE_URL must name the SQLite file to copy from; change it afterwards"
        )
    try:
        _migrate_if_unused(file)
        with sole_use(file) as source, bare_app(target).app_context():
            rows = copy_from(source)
            db.engine.dispose()
    except (DBAPIError, psycopg.Error, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise click.ClickException(f"Could not copy {file} to {database_name(target)}: {cause}") from None
    click.echo(
        f"Copied and checked every row (experiments: {rows['experiments']:,}, instances: {rows['instances']:,}).\n"
        "Now set VARIANTRY_DATABASE_URL to the PostgreSQL database, and start the service."
    )


def _migrate_if_unused(file: Path) -> None:
    """An older release that is still serving would fail on a migrated file, so check for that first."""
    with sole_use(file):
        pass
    with opened_database():
        pass


def _target_settings(url: str) -> Settings:
    if not url.startswith("postgres"):
        raise click.BadParameter("must be like postgresql://user@host/variantry", param_hint="URL")
    try:
        return Settings(database_url=url)
    except ValidationError as error:
        raise click.BadParameter(error.errors()[0]["msg"].removeprefix("Value error, "), param_hint="URL") from None
