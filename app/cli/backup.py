"""`variantry backup`."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import NamedTemporaryFile

import click

from app.cli.database import load_settings, sqlite_file


@click.command()
@click.argument("target", type=click.Path(dir_okay=False, path_type=Path))
def backup(target: Path) -> None:
    """Copy the SQLite database to a new file, while the service runs.

    To restore, stop the service and point VARIANTRY_DATABASE_URL at a copy of that file.
    """
    source = sqlite_file(load_settings())  # Do not migrate, since people back up before an upgrade.
    if source is None:
        raise click.ClickException("This command is for SQLite; back up PostgreSQL with pg_dump")
    if target.exists():
        raise click.ClickException(f"{target} exists; choose a new name")
    try:
        _copy(source, target)
    except (OSError, sqlite3.Error) as error:
        raise click.ClickException(f"Could not copy {source} to {target}: {error}") from None
    click.echo(f"Wrote {target} ({target.stat().st_size / 2**20:,.1f} MB)")


def _copy(source: Path, target: Path) -> None:
    """Copy to a temporary file, and rename it only once it is complete, checked and flushed to the disk."""
    with NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}-", delete=False) as file:
        partial = Path(file.name)
        try:
            with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(partial)) as copy:
                live.backup(copy)  # This is a single read transaction, so it blocks no writer.
                copy.execute("PRAGMA journal_mode = DELETE")  # Without a write-ahead log, the copy stays a single file.
                if (verdict := copy.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                    raise sqlite3.DatabaseError(verdict)
            os.fsync(file.fileno())
            partial.rename(target)
        finally:
            partial.unlink(missing_ok=True)
