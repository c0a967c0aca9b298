"""Tells finished cases from open and cancelled ones, so that neither makes the history look fast."""

from collections.abc import Mapping

import polars as pl

from app.errors import InvalidInput
from app.history.interpretation import vocabulary
from app.history.interpretation.cases import Cases
from app.history.interpretation.columns import ends_with_update
from app.history.interpretation.times import MICROSECONDS
from app.history.interpretation.vocabulary import Meaning
from app.history.options import NO_COLUMN, Ambiguous, ReadOptions, choices_of
from app.history.report import Remarks

_LONGEST_SECONDS = 100 * 365 * 86400
_OPTIONAL = {
    "case": pl.String, "start": pl.Int64, "latest": pl.Int64, "stated": pl.Float64, "open": pl.Boolean,
    "lacks_end": pl.Boolean, "status": pl.String, "category": pl.String, "cancelled": pl.Boolean,
    "activity": pl.String, "unreadable": pl.String,
}  # fmt: skip
_FINAL_SHARE = 0.9  # An activity is final if it is the last of its case this often.
_STRAY_SHARE = 0.02  # Logs have a few cases that break off anywhere.
_FEWEST_OVER = 10  # Fewer old cases do not show how a process ends.
_MOST_STATUSES = 1000


def censored_durations(cases: Cases, options: ReadOptions, remarks: Remarks) -> pl.DataFrame:
    """Returns the cases that count, with `row`, `start`, `seconds` and `finished`. An open case has its age."""
    absent = {name: pl.lit(None, kind) for name, kind in _OPTIONAL.items() if name not in cases.frame.columns}
    frame = cases.frame.with_columns(**absent).with_columns(pl.col(pl.Boolean).fill_null(False))
    frame = frame.with_columns(meaning=_status_meanings(frame, cases, options))
    is_ = {kind: pl.col("meaning").eq_missing(kind.value) for kind in Meaning}
    is_open = pl.col("open") | is_[Meaning.OPEN] | (pl.col("lacks_end") & ~is_[Meaning.FINISHED])
    if cases.layout == "event_log":
        is_open = is_open if not options.finished_status else ~is_[Meaning.FINISHED]
        if not cases.columns.status and options.status_column != NO_COLUMN:
            is_open |= _stops_midway(frame.filter(~pl.col("cancelled")), cases.occurrences, remarks)
    elif options.finished_status:
        is_open |= pl.col("status").is_null()

    export_end = pl.max_horizontal(pl.col("start").max(), pl.col("latest").max())
    span = pl.coalesce("stated", (pl.col("latest") - pl.col("start")) / MICROSECONDS)
    age = pl.max_horizontal((export_end - pl.col("start")) / MICROSECONDS, "stated")
    frame = frame.with_columns(finished=~is_open, seconds=pl.when(is_open).then(age).otherwise(span))
    seconds, finished = pl.col("seconds"), pl.col("finished")
    faults = {
        "a value cannot be read": pl.col("unreadable").is_not_null(),
        "cancelled or failed, so its duration says nothing about the process": is_[Meaning.CANCELLED]
        | pl.col("cancelled"),
        "marked as finished, but without an end": is_[Meaning.FINISHED] & ~finished & (cases.layout != "event_log"),
        "still open, but without a start to tell for how long": seconds.is_null() & ~finished & is_[Meaning.OPEN],
        "no start or no duration": seconds.is_null(),
        "negative: it ends before it starts": seconds < 0,
        "longer than a hundred years": seconds > _LONGEST_SECONDS,
    }
    label = pl.coalesce("case", pl.format("row {}", pl.col("row") + cases.first_row))
    example = pl.concat_str(label, "unreadable", separator=": ", ignore_nulls=True)
    for reason, fault in faults.items():
        if (faulty := frame.filter(fault)).height:
            remarks.skip("cases", faulty.height, reason, faulty.head(3).select(example).to_series())
            frame = frame.filter(~fault.fill_null(False))
    if not frame["finished"].any():
        reasons = [f"{skipped.count:,}: {skipped.reason}" for skipped in remarks.skipped if skipped.what != "columns"]
        reasons += [f"{frame.height:,}: still open"] if frame.height else []
        raise InvalidInput(f"The file has no finished case ({'; '.join(reasons) or 'no rows'}).", "file")
    return frame.select("row", "start", "seconds", "finished")


def _status_meanings(frame: pl.DataFrame, cases: Cases, options: ReadOptions) -> pl.Series:
    """Gives each case the value of its status's `Meaning`, or null where that is unknown."""
    statuses = _by_frequency(frame["status"], cases)
    meanings = _known_meanings(frame["status"], statuses)
    question = f"Which values of {cases.columns.status!r} mean that a case ran to its end?"
    if options.finished_status and cases.columns.status:
        for status in options.finished_status:
            if vocabulary.words(status) not in map(vocabulary.words, statuses):
                raise Ambiguous(
                    f"No case ends with {status!r}. {question}", "finished_status", choices_of(statuses), True
                )
        wanted = set(map(vocabulary.words, options.finished_status))
        is_finished = frame["status"].is_in([status for status in statuses if vocabulary.words(status) in wanted])
        return pl.select(
            pl.when(is_finished)
            .then(Meaning.FINISHED.value)
            .when(meanings == Meaning.CANCELLED.value)
            .then(Meaning.CANCELLED.value)
            .when(frame["status"].is_in(statuses))
            .then(Meaning.OPEN.value)
        ).to_series()
    # The category overrules the name of a status, except that it counts "Won't do" as done.
    categories = _known_meanings(frame["category"], _by_frequency(frame["category"], cases))
    is_cancelled = (meanings == Meaning.CANCELLED.value) & (categories != Meaning.OPEN.value)
    meanings = pl.select(pl.when(is_cancelled).then(meanings).otherwise(categories).fill_null(meanings)).to_series()
    # Where an empty end marks the open cases, an unknown status changes nothing.
    times = cases.columns.times
    has_ends = (len(times) > 1 and not ends_with_update(times)) or (frame["open"] | frame["lacks_end"]).any()
    if not has_ends and (meanings.is_null() & frame["status"].is_in(statuses)).any():
        raise Ambiguous(question, "finished_status", choices_of(statuses), multiple=True)
    return meanings


def _by_frequency(cells: pl.Series, cases: Cases) -> list[str]:
    counts = cells.drop_nulls().alias("text").value_counts().sort("count", "text", descending=(True, False))
    if counts.height > _MOST_STATUSES:
        raise InvalidInput(
            f"{cases.columns.status!r} has {counts.height:,} values, so it is no status.", "status_column"
        )
    return [status for status in counts["text"] if status.strip()]


def _known_meanings(cells: pl.Series, statuses: list[str]) -> pl.Series:
    known = {status: meaning.value for status in statuses if (meaning := vocabulary.meaning(status))}
    return cells.replace_strict(known, default=None, return_dtype=pl.Int32)


def _stops_midway(frame: pl.DataFrame, occurrences: Mapping[str, int], remarks: Remarks) -> pl.Expr:
    """A log does not mark its open cases, but a process with clear endings gives them away.

    Cases that have been silent for longer than nearly any case takes are over. If those end with final activities,
    a recent case that stops where none of them did is still open.
    """
    final = [
        activity
        for activity, count in frame["activity"].drop_nulls().value_counts().iter_rows()
        if count >= _FINAL_SHARE * occurrences.get(activity, count)
    ]
    ends_well = pl.col("activity").is_in(final).fill_null(True)
    silence = pl.col("latest").max() - pl.col("latest")
    patience = (pl.col("latest") - pl.col("start")).filter(ends_well).quantile(0.95, "higher")
    frame = frame.with_columns(ends_well=ends_well, is_over=silence > patience.fill_null(0))
    over, recent = frame.filter("is_over"), frame.filter(~pl.col("is_over"))
    strays = over.filter(~pl.col("ends_well"))["activity"]
    midway = recent.filter(~pl.col("ends_well") & ~pl.col("activity").is_in(strays.implode()))
    has_clear_endings = over.height >= _FEWEST_OVER and len(strays) <= _STRAY_SHARE * over.height
    if has_clear_endings and midway.height > _STRAY_SHARE * recent.height:
        stops = ", ".join(midway["activity"].unique().sort().head(5))
        remarks.notes.append(
            f"{midway.height:,} recent cases stop where no older one did ({stops}). They count as open."
        )
        return pl.col("row").is_in(midway["row"].implode())
    if not occurrences or not frame["ends_well"].all():
        remarks.notes.append(
            "The log does not show which cases are still open. If some are, give the activities that end a case "
            "as the finished statuses."
        )
    return pl.lit(False)
