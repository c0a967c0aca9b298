"""`variantry export`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import click

from app.cli.database import opened_database
from app.reporting.exports import Kind, export


@click.command("export")
@click.argument("experiment", type=click.IntRange(1, 2**31 - 1))
@click.argument("kind", type=click.Choice(get_args(Kind)))
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: standard output.")
def export_records(experiment: int, kind: Kind, output: Path | None) -> None:
    """Write the records of the experiment with the id EXPERIMENT.

    Instances are CSV, proposals and the audit trail JSON, and experience is Vowpal Wabbit's text format.
    """
    with opened_database():
        parts = export(experiment, kind).parts
        if output is None:
            sys.stdout.buffer.writelines(parts)
            return
        try:
            _write_whole(parts, output)
        except OSError as error:
            raise click.ClickException(f"Could not write {output}: {error.strerror}") from None


def _write_whole(parts: Iterator[bytes], target: Path) -> None:
    """Write to a temporary file first, so that a failed export leaves no partial file and spoils no earlier one."""
    if target.exists() and not target.is_file():  # A pipe or a device is written to, not replaced.
        with target.open("wb") as file:
            file.writelines(parts)
        return
    with TemporaryDirectory(dir=target.parent, prefix=f".{target.name}-") as folder:
        partial = Path(folder, target.name)
        with partial.open("wb") as file:
            file.writelines(parts)
        partial.replace(target)
