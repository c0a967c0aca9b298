"""Suggests columns that could serve as an experiment's context."""

import numpy as np
import polars as pl

from app.history.interpretation import vocabulary
from app.history.interpretation.numbers import numbers
from app.history.options import Ambiguous, ReadOptions
from app.history.report import Attribute
from app.history.table import LOST_LETTER, Table

_MOST_VALUES = 12  # More would leave too few cases in each segment.
_MOST_ATTRIBUTES = 20
_SAMPLE_ROWS = 5_000
_LONGEST_VALUE = 100


def constant_columns(rows: pl.DataFrame, events: pl.DataFrame | None) -> pl.DataFrame:
    """Keeps the columns whose value stays the same within a case. A log's `events` have a `row` and a `case`."""
    rows = rows.select(name for name in rows.columns if not vocabulary.is_activity(name))
    if events is None or not rows.width:
        return rows
    head = events.head(_SAMPLE_ROWS)
    changes = rows[head["row"]].select((pl.all().drop_nulls().n_unique().over(head["case"]) > 1).any())
    return rows.select(column.name for column in changes if not column.item())


def suggest_attributes(rows: pl.DataFrame, first_rows: pl.Series) -> list[Attribute]:
    usable = [name for name in rows.columns if not vocabulary.is_known_later(name) and not vocabulary.is_unnamed(name)]
    found = (_describe(rows[name], first_rows) for name in usable)
    return [attribute for attribute in found if attribute][:_MOST_ATTRIBUTES]


def _describe(cells: pl.Series, first_rows: pl.Series) -> Attribute | None:
    sample = cells.gather(first_rows.gather_every(len(first_rows) // _SAMPLE_ROWS + 1)).drop_nulls()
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


def _binned(cells: pl.Series) -> Attribute | None:
    """Makes three bins of about equal size, with round edges."""
    if vocabulary.case_rank(cells.name) is not None:
        return None
    try:
        amounts = numbers(cells, Table(cells.to_frame(), ""), ReadOptions()).drop_nulls()
    except Ambiguous:
        return None  # A suggestion is not worth a question.
    if len(amounts) < 0.9 * len(cells):
        return None
    edges = sorted({float(f"{edge:.2g}") for edge in np.quantile(amounts.to_numpy(), (1 / 3, 2 / 3))})
    edges = [edge for edge in edges if (amounts < edge).any() and (amounts >= edge).any()]
    return Attribute(name=cells.name, bins=edges) if edges else None
