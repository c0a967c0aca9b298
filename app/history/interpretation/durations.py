"""Reads durations as people write them: as numbers with a unit, as clocks, in words or in ISO 8601."""

import re

import polars as pl

from app.history.interpretation import vocabulary
from app.history.interpretation.numbers import numbers
from app.history.options import SECONDS_PER, Ambiguous, Choice, ReadOptions, Unit, ask_unit
from app.history.table import Table, filled

_AMOUNT = r"\d[\d.,]*"
# This is h:mm:ss, which may follow days as pandas ("2 days 03:04:05") or .NET ("2.03:04:05") writes them.
_CLOCK = r"^(?:(\d+)(?: ?d(?:ays?)?,? ?|[.:]))?(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$"
_SHORT_CLOCK = r"^(\d+):([0-5]\d)$"
_PART_SECONDS = {words: SECONDS_PER[unit] for unit, words in vocabulary.UNIT_WORDS.items()}
_IN_WORDS = rf"^(?:{_AMOUNT} ?(?:{'|'.join(_PART_SECONDS)})\.?(?:,? ?| and | und ))+$"
_ISO_8601 = r"^p(?:[\d.,]+w)?(?:[\d.,]+d)?(?:t(?:[\d.,]+[hms])+)?$"
LOOKS_LIKE_DURATION = re.compile(r"[-+]?[\d.,]|P[T\d]")


def read_durations(cells: pl.Series, table: Table, options: ReadOptions) -> tuple[pl.Series, Unit | None]:
    """Returns seconds, with null for a cell that is no duration, and the unit that bare numbers were taken in."""
    unit = options.unit or vocabulary.unit(cells.name) or ("seconds" if table.unit_is_seconds else None)
    if units := next(filter(vocabulary.is_unit_column, table.rows.columns), None):
        cells = pl.select(
            pl.concat_str(filled(pl.lit(cells)), filled(pl.lit(table.rows[units])), separator=" ")
            .fill_null(cells)
            .alias(cells.name)
        ).to_series()
    bare = numbers(cells, table, options)
    text = pl.select(pl.when(bare.is_null()).then(filled(pl.lit(cells))).alias(cells.name)).to_series()
    seconds = _spelled_out(text, table, options, unit) if text.count() else bare.clear(len(bare))
    if not (bare != 0).any():  # Zero is zero in any unit.
        return seconds.fill_null(bare), None
    if unit is None:
        example = cells.filter(bare != 0)[0].strip()
        raise ask_unit(f"In which unit are the durations in {cells.name!r}, such as {example}?")
    return seconds.fill_null(bare * SECONDS_PER[unit]), unit


def _spelled_out(cells: pl.Series, table: Table, options: ReadOptions, unit: Unit | None) -> pl.Series:
    text = cells.str.normalize("NFKC").str.to_lowercase()

    def total(pattern: str, sizes: tuple[float, ...]) -> pl.Series:
        parts = text.str.extract_groups(pattern).struct.unnest()
        seconds = [
            pl.lit(part).str.replace(",", ".").cast(pl.Float64, strict=False) * size
            for part, size in zip(parts, sizes, strict=True)
        ]
        return pl.select(pl.when(text.str.contains(pattern)).then(pl.sum_horizontal(seconds))).to_series()

    seconds = total(_CLOCK, (86400, 3600, 60, 1))
    if (short := text.filter(text.str.contains(_SHORT_CLOCK))).len():
        if unit not in ("hours", "minutes"):
            choices = [Choice("hours", "hours and minutes"), Choice("minutes", "minutes and seconds")]
            raise Ambiguous(
                f"Is {short[0]} in {cells.name!r} hours and minutes, or minutes and seconds?", "unit", choices
            )
        seconds = seconds.fill_null(total(_SHORT_CLOCK, (SECONDS_PER[unit], SECONDS_PER[unit] / 60)))
    if seconds.count() < text.count():
        seconds = seconds.fill_null(_in_words(text, table, options))
    return seconds.alias(cells.name)


def _in_words(text: pl.Series, table: Table, options: ReadOptions) -> pl.Series:
    """Reads durations such as "3 days, 4 hours", "1h30m" and ISO 8601's "P3DT4H"."""
    is_iso = text.str.contains(_ISO_8601)
    text = text.str.replace_all("[pt]", "").zip_with(is_iso.fill_null(False), text)
    parts = []
    for words, size in _PART_SECONDS.items():
        amount = text.str.extract(rf"({_AMOUNT}) ?(?:{words})(?:[^a-z]|$)")
        if amount.count():
            parts.append(numbers(amount, table, options) * size)
    total = pl.sum_horizontal([part.alias(str(index)) for index, part in enumerate(parts)]) if parts else pl.lit(None)
    known = pl.any_horizontal([part.is_not_null() for part in parts]) if parts else pl.lit(False)
    return pl.select(pl.when(text.str.contains(_IN_WORDS) & known).then(total).cast(pl.Float64)).to_series()
