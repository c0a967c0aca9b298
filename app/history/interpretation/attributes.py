"""Suggests columns that could serve as an experiment's context."""

from itertools import islice

import numpy as np
import polars as pl

from app.history.interpretation import vocabulary
from app.history.interpretation.numbers import numbers
from app.history.options import Ambiguous, ReadOptions
from app.history.report import Attribute, OpenAttribute
from app.history.table import LOST_LETTER, Table

_MOST_VALUES = 12  # More would leave too few cases in each segment.
_MOST_ATTRIBUTES, _MOST_OPEN_ATTRIBUTES = 20, 50
_MOST_OPEN_VALUES = 1000
_SAMPLE_ROWS = 5_000
_LONGEST_VALUE = 100
_DATE = r"^\s*\d{1,4}[-./]\d{1,2}[-./]\d{2,4}\b"


def constant_columns(rows: pl.DataFrame, events: pl.DataFrame | None) -> pl.DataFrame:
    """Keeps the columns whose value stays the same within a case. A log's `events` have a `row` and a `case`."""
    rows = rows.select(name for name in rows.columns if not vocabulary.is_activity(name))
    if events is None or not rows.width:
        return rows
    head = events.head(_SAMPLE_ROWS)
    changes = rows[head["row"]].select((pl.all().drop_nulls().n_unique().over(head["case"]) > 1).any())
    return rows.select(column.name for column in changes if not column.item())


def suggest_attributes(rows: pl.DataFrame, first_rows: pl.Series) -> list[Attribute]:
    found = (_describe(rows[name], first_rows) for name in _usable(rows))
    return [attribute for attribute in found if attribute][:_MOST_ATTRIBUTES]


def suggest_open_attributes(rows: pl.DataFrame, first_rows: pl.Series) -> list[OpenAttribute]:
    found = (_left_open(_sample(rows[name], first_rows)) for name in _usable(rows))
    return list(islice(filter(None, found), _MOST_OPEN_ATTRIBUTES))


def _usable(rows: pl.DataFrame) -> list[str]:
    return [name for name in rows.columns if not vocabulary.is_known_later(name) and not vocabulary.is_unnamed(name)]


def _sample(cells: pl.Series, first_rows: pl.Series) -> pl.Series:
    return cells.gather(first_rows.gather_every(len(first_rows) // _SAMPLE_ROWS + 1)).drop_nulls()


def _left_open(sample: pl.Series) -> OpenAttribute | None:
    """Leaves out what cannot sort cases into groups: constants, dates, identifiers and free text."""
    different = sample.n_unique()
    if different < 2 or 2 * sample.str.contains(_DATE).sum() > len(sample):
        return None
    is_code = vocabulary.is_code(sample.name) or sample.str.contains(r"^0\d").any()
    if different > 2 and not is_code and _amounts(sample) is not None:
        return OpenAttribute(name=sample.name, type="number")
    repeats = different <= min(_MOST_OPEN_VALUES, len(sample) / 2)
    return OpenAttribute(name=sample.name, type="category") if repeats else None


def _describe(cells: pl.Series, first_rows: pl.Series) -> Attribute | None:
    sample = _sample(cells, first_rows)
    if 2 * len(sample) < min(len(first_rows), _SAMPLE_ROWS // 2):
        return None
    if sample.n_unique() > 3 * _MOST_VALUES:
        return _binned(sample)
    counts = cells.gather(first_rows).drop_nulls().alias("value").value_counts()
    # The service matches context whatever its letter case, outer spaces or Unicode form.
    value = pl.col("value").str.strip_chars().str.normalize("NFC")
    counts = counts.with_columns(value).filter(pl.col("value") != "").sort("count", "value", descending=(True, False))
    values = counts.filter(pl.col("value").str.to_lowercase().is_first_distinct())["value"].to_list()
    if any(LOST_LETTER in value for value in values):
        return None  # No live case would match such a value.
    if len(values) > _MOST_VALUES:
        return _binned(sample)
    if 2 <= len(values) < len(sample) and max(map(len, values)) <= _LONGEST_VALUE:
        return Attribute(name=cells.name, values=sorted(values))
    return None


def _amounts(cells: pl.Series) -> pl.Series | None:
    """Gives the column's numbers, unless it holds something else."""
    if vocabulary.case_rank(cells.name) is not None:
        return None
    try:
        amounts = numbers(cells, Table(cells.to_frame(), ""), ReadOptions()).drop_nulls()
    except Ambiguous:
        return None  # A suggestion is not worth a question.
    return amounts if len(amounts) >= 0.9 * len(cells) else None


def _binned(cells: pl.Series) -> Attribute | None:
    """Makes three bins of about equal size, with round edges."""
    if (amounts := _amounts(cells)) is None:
        return None
    edges = sorted({float(f"{edge:.2g}") for edge in np.quantile(amounts.to_numpy(), (1 / 3, 2 / 3))})
    edges = [edge for edge in edges if (amounts < edge).any() and (amounts >= edge).any()]
    return Attribute(name=cells.name, bins=edges) if edges else None
