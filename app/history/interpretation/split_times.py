"""Joins a date and its time of day where they stand in two columns, as SAP exports them."""

import re
from dataclasses import replace
from itertools import pairwise

import polars as pl

from app.history.interpretation import vocabulary
from app.history.interpretation.columns import Samples, find_named, time_columns
from app.history.interpretation.times import is_blank, looks_like_time
from app.history.interpretation.vocabulary import Moment
from app.history.options import ReadOptions
from app.history.report import Remarks
from app.history.table import Table, filled

# Databases without a type for it put a time of day on the first day of their calendar, and a date at midnight.
_FIRST_DAY = r"^(?:1899-12-3[01]|1900-01-01|1970-01-01)[T ]"
_MIDNIGHT = r"[T ]0?0:00(?::00(?:\.0+)?)?$"
_CLOCK = re.compile(rf"(?:{_FIRST_DAY})?(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?")
_COMPACT_DATE = r"^(\d{4})(\d\d)(\d\d)(?:\.0)?$"
_COMPACT_CLOCK = re.compile(r"(?:[01]\d|2[0-3])[0-5]\d[0-5]\d")  # SAP writes 10:30:00 as 103000.


def join_split_times(
    table: Table, samples: Samples, options: ReadOptions, remarks: Remarks
) -> tuple[Table, ReadOptions]:
    """Moves each time of day into the column of its date. Options that name the former then name the latter."""
    chosen = [find_named(name, table.rows.columns, "time_column") for name in options.time_column]
    clock_of = _pair(samples, chosen)
    if not clock_of:
        return table, options
    rows = table.rows
    for day, clock in clock_of.items():
        date = filled(pl.col(day)).str.replace(_MIDNIGHT, "").str.replace(_COMPACT_DATE, "${1}-${2}-${3}")
        time = filled(pl.col(clock)).str.replace(_FIRST_DAY, "").str.strip_suffix(".0")
        time = pl.when(time.str.contains(r"^\d+$")).then(time.str.zfill(6)).otherwise(time)
        time = time.str.replace(r"^(\d\d)(\d\d)(\d\d)$", "${1}:${2}:${3}")
        joined = pl.when(~is_blank(rows[day])).then(pl.concat_str(date, time, separator=" ")).fill_null(pl.col(day))
        rows = rows.with_columns(joined.alias(day)).drop(clock)
        remarks.notes.append(f"{day!r} takes its time of day from {clock!r}.")
    day_of = {clock: day for day, clock in clock_of.items()}
    options = options.model_copy(update={"time_column": [day_of.get(name, name) for name in chosen]})
    return replace(table, rows=rows), options


def _pair(samples: Samples, chosen: list[str]) -> dict[str, str]:
    """Returns the column of the time of day for each column of dates that has one."""
    clocks = [name for name, cells in samples.items() if _holds_clocks(name, cells, name in chosen)]
    if not clocks:
        return {}
    named_dates = [name for name in chosen if any(looks_like_time(cell, True) for cell in samples[name])]
    times = [name for name in dict.fromkeys([*time_columns(samples), *named_dates]) if name not in clocks]
    days = [name for name in times if not any(":" in re.sub(_MIDNIGHT, "", cell) for cell in samples[name])]
    by_subject = {vocabulary.subject(clock): clock for clock in clocks}
    clock_of = {day: by_subject.pop(subject) for day in days if (subject := vocabulary.subject(day)) in by_subject}
    # Where the names do not match, a time of day belongs to the date that stands before it.
    for day, clock in (*pairwise(chosen), *pairwise(samples)):
        is_free = day in days and day not in clock_of and clock in clocks and clock not in clock_of.values()
        if is_free and (clock in chosen or vocabulary.is_time_of_day(clock)):
            clock_of[day] = clock
    if len(times) == len(days) == len(clocks) == 1 and vocabulary.moment(clocks[0]) is Moment.EVENT:
        return {days[0]: clocks[0]}
    return clock_of


def _holds_clocks(name: str, cells: list[str], is_chosen: bool) -> bool:
    if not cells or vocabulary.is_duration(name):
        return False
    if 2 * sum(bool(_CLOCK.fullmatch(cell)) for cell in cells) >= len(cells):
        return True
    # Six digits may be an id or an amount, so the name must speak for them. A spreadsheet drops their leading zeros.
    compact = [cell for cell in cells if _COMPACT_CLOCK.fullmatch(cell.removesuffix(".0").zfill(6))]
    is_compact = len(compact) >= 0.9 * len(cells) and max(map(len, compact)) >= 5
    return is_compact and (is_chosen or vocabulary.is_named_as_time(name))
