"""Reads Parquet files."""

import polars as pl

from app.errors import InvalidInput
from app.history import limits
from app.history.formats.header import distinct_names
from app.history.table import Table

PARQUET_MAGIC = b"PAR1"


def read_parquet(data: bytes) -> Table:
    try:
        rows = pl.scan_parquet(data)
        schema = rows.collect_schema()
        limits.check_table(rows.select(pl.len()).collect().item(), len(schema))
        columns = enumerate(zip(distinct_names(schema.names()), schema.dtypes(), strict=True))
        texts = [_text(pl.nth(index), kind).alias(name) for index, (name, kind) in columns if _is_plain(kind)]
        return Table(rows.select(texts).collect(), "Parquet")
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InvalidInput(f"The Parquet file is cut short or damaged ({error}).", "file") from error


def _is_plain(kind: pl.DataType) -> bool:
    return not kind.is_nested() and kind != pl.Binary


def _text(cells: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if kind == pl.Duration:
        return pl.format("{} ms", cells.dt.total_milliseconds())
    if isinstance(kind, pl.Datetime):
        return cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None).cast(pl.String) + (
            "Z" if kind.time_zone else ""
        )
    # pandas stores whole numbers as floats where some are missing.
    return cells.cast(pl.String).str.strip_suffix(".0") if kind.is_float() else cells.cast(pl.String)
