"""Turns the rows of a table into one row for each case."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from app.errors import InvalidInput
from app.history.interpretation import vocabulary
from app.history.interpretation.attributes import constant_columns
from app.history.interpretation.columns import Samples, ends_with_update, find_columns, sample, time_columns
from app.history.interpretation.durations import read_durations
from app.history.interpretation.events import group_events
from app.history.interpretation.split_times import join_split_times
from app.history.interpretation.times import MICROSECONDS, is_blank, read_times
from app.history.options import Ambiguous, ReadOptions, choices_of
from app.history.report import Columns, Layout, Remarks
from app.history.table import LOST_LETTER, Table, filled, trimmed

_SUMMARY = (
    r"(?i)^\s*(?:(?:grand |sub)?totals?|sum|summe|gesamt\w*|average|mean|median|mittelwert|durchschnitt)\s*:?\s*$"
)
_SUMMARY_ROWS = 5
_MOST_UNREADABLE = 0.1  # If more of a column cannot be read, it is the wrong column or has an unknown spelling.


@dataclass(frozen=True)
class Cases:
    """`frame` has a row for each case, and of these columns what the file tells:

    row         the position of its first row in `attributes`
    case        its name
    start       microseconds since 1970
    latest      its end, or its latest event
    stated      its duration in seconds, where the file gives one
    open        whether its times show that it has not ended
    lacks_end   whether a column of ends that is not among its times is empty
    status      its latest status
    category    the category of that status
    cancelled   whether another column says that it did not run to its end
    activity    its latest activity
    unreadable  one of its values that could not be read
    """

    frame: pl.DataFrame
    attributes: pl.DataFrame
    columns: Columns
    layout: Layout
    rows: int
    occurrences: Mapping[str, int] = field(default_factory=dict)  # This counts the events of each activity.
    first_row: int = 1


def cases_of(table: Table, options: ReadOptions, remarks: Remarks) -> Cases:
    table = _without_summary(table, remarks)
    samples = sample(table.rows)
    joined, options = join_split_times(table, samples, options, remarks)
    if joined is not table:
        table, samples = joined, sample(joined.rows)
    if not any(samples.values()):
        raise InvalidInput("The file has a header but no rows.", "file")
    if table.rows.width > 1 and all(map(vocabulary.is_unnamed, samples)):
        remarks.notes.append("The file has no header row, so its columns are numbered.")
    columns = find_columns(table.rows, samples, options)
    rows, columns = _read_values(table, columns, options, remarks)
    all_times = time_columns(samples)
    unused = [name for name in all_times if name not in (*columns.times, columns.duration)]
    remarks.skip("columns", len(unused), "times that are not used", unused)

    is_filled = pl.any_horizontal(pl.col("^(start|latest|stated|unreadable|status)$").is_not_null())
    if not rows.select(is_filled.all()).item():
        lacking = rows.filter(~is_filled)
        lacking = lacking.filter(
            table.rows[lacking["row"]]
            .select(pl.any_horizontal(pl.all().str.contains(r"\S").fill_null(False)))
            .to_series()
        )
        _skip_rows(lacking, "no duration" if columns.duration else "no time", table, remarks)
        rows = rows.filter(is_filled)
    grouped = _group(rows, table, columns, remarks) if columns.case else None
    used = {columns.case, columns.duration, columns.status, *columns.times, *all_times}
    attributes = constant_columns(table.rows.drop(name for name in used if name), None if grouped is None else rows)
    if grouped is not None:
        frame, occurrences = grouped
        _check_spans(frame, columns, all_times)
        return Cases(frame, attributes, columns, "event_log", rows.height, occurrences, table.first_row)
    if len(columns.times) < 2 and not columns.duration:
        raise InvalidInput("Each case has only one time. Name a column with its end as well.", "time_column")
    if columns.case and rows["case"].null_count() == 1 and rows["case"][-1] is None and not columns.times:
        _skip_rows(rows.tail(1), "no case, so probably a total", table, remarks)
        rows = rows.head(-1)
    if not (options.status_column or options.finished_status):
        rows = rows.with_columns(cancelled=_is_cancelled(table.rows).gather(rows["row"]))
    if ends := _unused_ends(samples, all_times, columns):
        lacks_end = pl.select(pl.all_horizontal(is_blank(table.rows[name]) for name in ends)).to_series()
        rows = rows.with_columns(lacks_end=lacks_end.gather(rows["row"]))
    layout: Layout = "durations" if sum(map(bool, samples.values())) == 1 else "case_table"
    return Cases(rows, attributes, columns, layout, rows.height, first_row=table.first_row)


def _unused_ends(samples: Samples, all_times: list[str], columns: Columns) -> list[str]:
    """Tools give a running case its age as a duration, and a latest update. Only its empty end tells it apart."""
    if not (columns.duration or ends_with_update(columns.times)):
        return []
    return [name for name in filter(vocabulary.is_end_of_case, samples) if name in all_times or not samples[name]]


def _is_cancelled(rows: pl.DataFrame) -> pl.Series:
    cancelled = pl.repeat(False, rows.height, eager=True)
    for name in filter(vocabulary.is_end_reason, rows.columns):
        reasons = rows.select(filled(pl.col(name))).to_series()
        cancelling = [reason for reason in reasons.unique().drop_nulls() if vocabulary.cancels(name, reason)]
        cancelled |= reasons.is_in(cancelling).fill_null(False)
    return cancelled


def _skip_rows(rows: pl.DataFrame, reason: str, table: Table, remarks: Remarks) -> None:
    remarks.skip("rows", rows.height, reason, (f"row {row + table.first_row}" for row in rows["row"]))


def _without_summary(table: Table, remarks: Remarks) -> Table:
    """A total under the table would pass for one very slow case."""
    has_text = pl.any_horizontal(pl.all().is_not_null())
    foot = table.rows.tail(200).select(filled=has_text, total=pl.any_horizontal(pl.all().str.contains(_SUMMARY)))
    foot = foot.with_row_index("row", table.rows.height - foot.height).filter("filled")
    totals = foot.filter("total")
    if totals.is_empty() or totals["row"][0] < foot["row"].tail(_SUMMARY_ROWS)[0] or totals["row"][0] == 0:
        return table
    _skip_rows(totals, "a total or an average", table, remarks)
    return replace(
        table, rows=table.rows.select(pl.when(~pl.int_range(pl.len()).is_in(totals["row"].to_list())).then(pl.all()))
    )


def _read_values(
    table: Table, columns: Columns, options: ReadOptions, remarks: Remarks
) -> tuple[pl.DataFrame, Columns]:
    """Reads each row as if it were a case."""
    text = [table.rows[name] for name in columns.times]
    values = read_times(text, table, options, remarks) if text else []
    if len(values) == 2 and (values[0] > values[1]).sum() > (values[0] < values[1]).sum():
        values, text = values[::-1], text[::-1]
        columns = columns.model_copy(update={"times": columns.times[::-1]})
    found: dict[str, pl.Expr | pl.Series] = {}
    if len(values) == 2:
        found = {"start": values[0], "latest": values[1], "open": values[1].is_null()}
    elif values:
        found = {"start": pl.min_horizontal(values), "latest": pl.max_horizontal(values)}
        if len(values) > 2:
            found["open"] = values[-1].is_null()
    unreadable = [_unreadable(cells, times, "time_column", table) for cells, times in zip(text, values, strict=True)]
    if columns.duration:
        cells = table.rows[columns.duration]
        stated, unit = read_durations(cells, table, options)
        columns = columns.model_copy(update={"unit": unit})
        found["stated"] = stated
        found.setdefault("open", stated.is_null())
        if len(values) == 1 and vocabulary.moment(columns.times[0]) is not vocabulary.Moment.END:
            found["latest"] = values[0] + (stated * MICROSECONDS).cast(pl.Int64, strict=False)
        unreadable.append(_unreadable(cells, stated, "duration_column", table))
    if spoiled := [cells for cells in unreadable if cells is not None]:
        found["unreadable"] = pl.coalesce(spoiled)
    if columns.case:
        found["case"] = trimmed(table.rows[columns.case])
    if columns.status:
        found["status"] = table.rows[columns.status]
        if category := next(filter(vocabulary.is_status_category, table.rows.columns), None):
            found["category"] = table.rows[category]
    return pl.select(value.alias(name) for name, value in found.items()).with_row_index("row"), columns


def _unreadable(cells: pl.Series, values: pl.Series, option: str, table: Table) -> pl.Series | None:
    failed = (values.is_null() & cells.is_not_null()).arg_true()
    text = cells.gather(failed)
    # "open" or "in progress" in place of an end says the same as an empty cell.
    still_open = [cell for cell in text.unique().head(100) if vocabulary.meaning(cell) is vocabulary.Meaning.OPEN]
    failed = failed.filter(~is_blank(text) & ~text.is_in(still_open))
    if failed.is_empty():
        return None
    if len(failed) > max(1, _MOST_UNREADABLE * cells.count()) or not values.count():
        kind = "time, such as 2024-01-31 10:30" if option == "time_column" else "duration, such as 90.5 or 1:30:00"
        raise InvalidInput(
            f"{cells[failed[0]][:80]!r} in row {failed[0] + table.first_row} is no {kind}. "
            f"{len(failed):,} of the {cells.count():,} values in {cells.name!r} cannot be read.",
            option,
        )
    return cells.clear(len(cells)).scatter(failed, cells.gather(failed))


def _group(
    rows: pl.DataFrame, table: Table, columns: Columns, remarks: Remarks
) -> tuple[pl.DataFrame, dict[str, int]] | None:
    """Returns the cases of an event log and how often each activity occurs, or None if no case has a second row."""
    named = rows.drop_nulls("case")
    if all(part.n_unique() == len(part) for part in (named["case"].head(1000), named["case"])):
        return None
    if (damaged := named.filter(named["case"].str.contains(LOST_LETTER, literal=True))).height:
        raise InvalidInput(
            f"The text is damaged: the case {damaged['case'][0][:80]!r} in row {damaged['row'][0] + table.first_row} "
            "has lost a letter, so different cases may have the same name. Export the file again, as UTF-8.",
            "file",
        )
    _skip_rows(rows.filter(pl.col("case").is_null()), "no case", table, remarks)
    if not columns.times:
        return _one_duration_each(named, columns), {}
    return group_events(named, table.rows)


def _one_duration_each(rows: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    differing = rows.filter(pl.col("stated").drop_nulls().n_unique().over("case") > 1)
    if differing.height:
        raise InvalidInput(
            f"Case {differing['case'][0]!r} has several durations in {columns.duration!r}, and no times to tell how "
            "long it took in all. If each row is a case of its own, give 'none' as the case column.",
            "case_column",
        )
    return rows.sort("stated", nulls_last=True).unique("case", keep="first").sort("row")


def _check_spans(cases: pl.DataFrame, columns: Columns, all_times: list[str]) -> None:
    if columns.duration or (cases["latest"] > cases["start"]).any():
        return
    message = f"In {', '.join(columns.times)}, all events of a case have the same time, so no case took any."
    if others := [name for name in all_times if name not in columns.times]:
        raise Ambiguous(f"{message} Which column has the time of each event?", "time_column", choices_of(others), True)
    raise InvalidInput(message, "time_column")
