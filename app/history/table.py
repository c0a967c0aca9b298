"""Rows of text under a header, which is what every format but XES is read into."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched

import polars as pl

# These are the usual ways to write that a cell is empty.
BLANKS = ["", "-", "--", "–", "—", "?", "n/a", "#n/a", "na", "nan", "nat", "null", "(null)", "none", "\\n", "<na>"]
LOST_LETTER = "\N{REPLACEMENT CHARACTER}"  # A program writes it in place of a letter that it could not decode.
_BATCH_CELLS = 500_000
_NUMBER = re.compile(r"[-+]?[\d.,'\s]*\d(?:[eE][-+]?\d+)?")

type Row = Sequence[str]


@dataclass(frozen=True)
class Table:
    rows: pl.DataFrame  # Every column is text, so that ids such as 007 and NA stay what they are.
    format: str
    first_row: int = 1  # Messages name rows by their number in the file, and this is the first one's.
    writes_decimal_point: bool = True  # This is false where the format leaves open what 1.234 means.
    unit_is_seconds: bool = False
    interarrival: float | None = None  # Only a JSON list of durations can state it.


def frame_of(rows: Iterable[Row], columns: list[str]) -> pl.DataFrame:
    """Collects rows in batches, because Python's strings take several times the room of a frame's."""
    schema = dict.fromkeys(columns, pl.String)
    batches = [
        pl.DataFrame(dict(zip(columns, zip(*batch, strict=True), strict=True)), schema=schema)
        for batch in batched(rows, _BATCH_CELLS // len(columns), strict=False)
    ]
    return pl.concat([pl.DataFrame(schema=schema), *batches]).select(pl.all().replace("", None))


def filled(cells: pl.Expr) -> pl.Expr:
    """Trims text, and gives null for each of the `BLANKS`."""
    text = cells.str.strip_chars()
    return pl.when(~text.str.to_lowercase().is_in(BLANKS)).then(text)


def trimmed(cells: pl.Series) -> pl.Series:
    """Trims text, and gives null only for what is empty, because NA may be a case's name."""
    text = cells.to_frame().lazy().select(pl.first().str.strip_chars())
    return text.select(pl.when(pl.first() != "").then(pl.first())).collect().to_series()


def is_number(cell: str) -> bool:
    return len(cell) < 40 and bool(_NUMBER.fullmatch(cell.strip()))
