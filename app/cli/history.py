"""`variantry history`: show how a file is read."""

import functools
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, get_args

import click

from app.errors import InvalidInput
from app.history.options import Ambiguous, ReadOptions, Unit
from app.history.reader import read_history
from app.history.report import Report
from app.wording import duration_text

HISTORY_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_OPTIONS: dict[str, dict[str, Any]] = {
    "--case-column": {"metavar": "NAME"},
    "--time-column": {"metavar": "NAME", "multiple": True},
    "--duration-column": {"metavar": "NAME"},
    "--unit": {"type": click.Choice(get_args(Unit))},
    "--day-first/--month-first": {"default": None},
    "--decimal-comma/--decimal-point": {"default": None},
    "--status-column": {"metavar": "NAME"},
    "--finished-status": {"metavar": "VALUE", "multiple": True},
    "--sheet": {"metavar": "NAME"},
}
_FLAGS = {flags.split("/")[0].removeprefix("--").replace("-", "_"): flags for flags in _OPTIONS}


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the history reader's options to a command, which receives them as one argument, `read_options`.

    If the reader has a question about the file, the possible answers are printed as flags.
    """

    @functools.wraps(command)
    def with_options(*args: Any, **values: Any) -> None:
        options = ReadOptions(**{field: values.pop(field) for field in _FLAGS})
        try:
            command(*args, read_options=options, **values)
        except InvalidInput as error:
            if error.field not in _FLAGS:
                raise
            raise click.ClickException("\n".join(_question(error, _FLAGS[error.field]))) from error

    for field, flags in reversed(_FLAGS.items()):
        described = click.option(flags, help=ReadOptions.model_fields[field].description, **_OPTIONS[flags])
        with_options = described(with_options)
    return with_options


def _question(error: InvalidInput, flags: str) -> Iterator[str]:
    if not isinstance(error, Ambiguous):
        yield f"{flags}: {error.message}"
        return
    yield f"{error.message} Add {'one or more' if error.multiple else 'one'} of:"
    switches = dict(zip(("true", "false"), flags.split("/"), strict=True)) if "/" in flags else {}
    for value, label in error.choices:
        answer = switches.get(value) or f"{flags} {shlex.quote(value)}"
        yield f"  {answer}" if label == value else f"  {answer:<32} {label}"


@click.command()
@click.argument("file", type=HISTORY_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print the report as the API gives it.")
@reading_options
def history(file: Path, as_json: bool, read_options: ReadOptions) -> None:
    """Show how FILE is read as a history.

    FILE is a list of durations, a case table or an event log. It may be CSV, TSV, JSON, JSON Lines, Parquet, xlsx,
    xls, ods or XES, and may be gzipped or zipped.
    """
    report = read_history(file, read_options).report
    if as_json:
        click.echo(report.model_dump_json(indent=2))
        return
    for label, text in _describe(report):
        click.echo(f"{label:<11}{text}")


def _describe(report: Report) -> Iterator[tuple[str, str]]:
    yield "Read as", f"{report.layout.replace('_', ' ')} of {report.rows:,} rows ({report.format})"
    for role, used in report.columns:
        if used:
            yield role.capitalize(), used if isinstance(used, str) else ", ".join(used)
    yield "Cases", f"{report.cases:,}" + (f", {report.open_cases:,} of them still open" if report.open_cases else "")
    yield "Durations", ", ".join(f"{figure} {duration_text(seconds)}" for figure, seconds in report.durations)
    if report.interarrival:
        yield "Arrivals", f"one every {duration_text(report.interarrival)}"
    for skipped in report.skipped:
        examples = f" ({', '.join(skipped.examples)})" if skipped.examples else ""
        what = skipped.what.removesuffix("s") if skipped.count == 1 else skipped.what
        yield "Skipped", f"{skipped.count:,} {what}: {skipped.reason}{examples}"
    for note in report.notes:
        yield "Note", note
    for attribute in report.attributes:
        bins = "bins at " + ", ".join(f"{edge:.15g}" for edge in attribute.bins or ())
        yield "Context", f"{attribute.name}: {', '.join(attribute.values) if attribute.values else bins}"
    if report.open_attributes:
        yield "Open", ", ".join(f"{attribute.name} ({attribute.type})" for attribute in report.open_attributes)
