"""Reads numbers with a decimal point or a decimal comma, and with any mark between thousands."""

import re

import polars as pl

from app.history.options import Ambiguous, Choice, ReadOptions
from app.history.table import Table

_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 may be a fraction or over a thousand.
_WITH_POINT = r"^[-+]?(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?(?:e[-+]?\d+)?$"
_WITH_COMMA = r"^[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:e[-+]?\d+)?$"


def numbers(cells: pl.Series, table: Table, options: ReadOptions) -> pl.Series:
    """Gives null for a cell that is no finite number."""
    plain = cells.cast(pl.Float64, strict=False)
    is_plain = plain.is_finite().sum() == cells.count() and not options.decimal_comma
    if is_plain and (table.writes_decimal_point or not cells.str.contains(_EITHER_WAY).any()):
        return plain
    text = cells.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"^\s+|\s+$|['’]", "")
    text = text.str.replace_all(r" (\d{3})\b", "${1}").str.replace("−", "-", literal=True)
    as_point = text.str.replace_all(",", "", literal=True).cast(pl.Float64, strict=False)
    as_comma = text.str.replace_all(".", "", literal=True).str.replace(",", ".").cast(pl.Float64, strict=False)
    readings = pl.select(
        point=pl.when(text.str.contains(_WITH_POINT) & as_point.is_finite()).then(as_point),
        comma=pl.when(text.str.contains(_WITH_COMMA) & as_comma.is_finite()).then(as_comma),
    )
    decimal_comma = options.decimal_comma
    if decimal_comma is None and text.str.contains(_EITHER_WAY).any():
        decimal_comma = _has_decimal_comma(text, readings["point"], readings["comma"], table)
    first, second = ("comma", "point") if decimal_comma else ("point", "comma")
    return readings[first].fill_null(readings[second]).alias(cells.name)


def _has_decimal_comma(text: pl.Series, point: pl.Series, comma: pl.Series, table: Table) -> bool:
    """The other values of the column usually tell."""
    only_point, only_comma = (
        (point.is_not_null() & comma.is_null()).any(),
        (comma.is_not_null() & point.is_null()).any(),
    )
    if only_point != only_comma:
        return only_comma
    unclear = text.filter(text.str.contains(_EITHER_WAY))
    with_comma = unclear.filter(unclear.str.contains(",", literal=True))
    # If the points marked thousands, some value would be below 1,000 and have no point.
    all_have_decimals = len(unclear) == point.count() and "semicolons" not in table.format
    if with_comma.is_empty() and (table.writes_decimal_point or all_have_decimals):
        return False
    example = (unclear if with_comma.is_empty() else with_comma)[0]
    whole, fraction = re.split("[.,]", example)
    small, large = f"a little over {whole}", f"{whole} thousand {int(fraction)}"
    if_comma, if_point = (small, large) if "," in example else (large, small)
    raise Ambiguous(
        f"Is {example} in column {text.name!r} {small}, or {large}?",
        "decimal_comma",
        [Choice("true", f"{example} is {if_comma}"), Choice("false", f"{example} is {if_point}")],
    )
