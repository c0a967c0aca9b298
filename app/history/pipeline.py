"""The steps from a file to a reading. `reader.read_history` runs this module as a process."""

import pickle
import sys
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.errors import InvalidInput, VariantryError
from app.history.formats.archives import unpack
from app.history.formats.detection import read_content
from app.history.interpretation.attributes import suggest_attributes, suggest_open_attributes
from app.history.interpretation.cases import cases_of
from app.history.interpretation.censoring import censored_durations
from app.history.interpretation.times import MICROSECONDS
from app.history.interpretation.vocabulary import Moment, moment
from app.history.options import ReadOptions
from app.history.report import Columns, Reading, Remarks, Report
from app.history.summary import has_enough_ends, summarise
from app.history.table import Table

_FIRST_DATE = 5 * 365 * 86400 * MICROSECONDS  # Earlier starts come from a simulation's clock, which has no weekdays.


def read_file(path: Path, options: ReadOptions) -> Reading:
    remarks = Remarks()
    with unpack(path, options.sheet) as content:
        source = read_content(content, options, remarks)
    if isinstance(source, Table):
        cases, file_format, interarrival = cases_of(source, options, remarks), source.format, source.interarrival
    else:
        cases, file_format, interarrival = source, "XES", None
    counted = censored_durations(cases, options, remarks)
    durations, finished = counted["seconds"].to_numpy(), counted["finished"].to_numpy()
    if not has_enough_ends(durations, finished):
        remarks.notes.append(
            "Too many cases have been open for longer than any finished one took: the true durations are longer "
            "than these. An experiment needs an export that reaches further back."
        )
    report = Report(
        cases=counted.height,
        open_cases=int((~finished).sum()),
        durations=summarise(durations, finished),
        interarrival=interarrival or _interarrival(cases.frame),
        format=", ".join((file_format, *content.compression)),
        layout=cases.layout,
        rows=cases.rows,
        columns=cases.columns,
        skipped=remarks.skipped,
        notes=remarks.notes,
        attributes=suggest_attributes(cases.attributes, counted["row"]),
        open_attributes=suggest_open_attributes(cases.attributes, counted["row"]),
    )
    return Reading(durations, finished, _starts(counted, cases.columns), remarks.times_lack_offset, report=report)


def _starts(counted: pl.DataFrame, columns: Columns) -> NDArray[np.int64] | None:
    if counted["start"].has_nulls():
        return None
    starts = counted["start"].to_numpy()
    if columns.duration and len(columns.times) == 1 and moment(columns.times[0]) is Moment.END:
        starts = starts - (counted["seconds"].to_numpy() * MICROSECONDS).round().astype(np.int64)
    return starts if starts.min() >= _FIRST_DATE else None


def _interarrival(cases: pl.DataFrame) -> float | None:
    """Cancelled cases arrived too, so this counts every case with a start."""
    starts = cases.get_column("start", default=pl.Series(dtype=pl.Int64)).drop_nulls().to_numpy()
    return float(np.ptp(starts)) / MICROSECONDS / (len(starts) - 1) or None if len(starts) > 1 else None


def _outcome(path: Path, options: ReadOptions) -> Reading | VariantryError:
    try:
        return read_file(path, options)
    except VariantryError as error:
        return error
    except BaseException as error:
        # Libraries in Rust panic on some damaged files, and each has a class of its own for that.
        if type(error).__name__ != "PanicException":
            raise
        return InvalidInput(f"The file is damaged ({error}). Export it again.", "file")


if __name__ == "__main__":
    pickle.dump(_outcome(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
