"""Reads CSV with any usual separator, and plain lists of numbers."""

import re
from collections import Counter

import numpy as np
import polars as pl

from app.errors import InvalidInput
from app.history import limits
from app.history.formats.header import HEADER_ROWS, find_header
from app.history.table import Table, is_number

_FORMATS = {"\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars", ",": "CSV"}
_NO_SEPARATOR = "\x1f"
_SEPARATOR_HINT = re.compile(rb"\Asep=.[ \t]*(?=\r?\n)")
_QUOTED_CELL = re.compile(rb'"(?<![^,;|\t\n ]")[^"]*+"(?:"[^"]*+")*+')
_NUMBER_WITH_COMMA = re.compile(r"[\d.\s']+,\d+\s*[^\W\d]*|\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_SPARE_COLUMNS = 2  # So many are read beyond the header, to notice values that an unquoted separator has shifted.


def read_csv(data: bytes) -> Table:
    if hint := _SEPARATOR_HINT.match(data):
        data = data[hint.end() :]
    if data.count(b"\r", 0, limits.MB) > data.count(b"\r\n", 0, limits.MB) + 1:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    line_count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    lines = _first_lines(data)
    separator = _find_separator(lines)
    filled = [line.rstrip(separator) for line in lines if line]
    if len(filled) == 1 and all(map(is_number, filled[0].split(separator))):
        limits.check(data.count(separator.encode()), limits.ROWS, "values")
        return Table(pl.DataFrame({"column 1": data.decode().strip().split(separator)}), "list")

    limits.check(line_count, limits.ROWS, "rows")
    data = _with_standard_quotes(data, separator.encode())
    widths = [line.count(separator) + 1 for line in _first_lines(data)]
    limits.check(max(widths), limits.COLUMNS, "columns")
    head = _parse(data, separator, max(widths), HEADER_ROWS).fill_null("").rows()
    start, columns = find_header([row[:width] for row, width in zip(head, widths, strict=False)])
    limits.check_table(line_count, len(columns))
    cells = _parse(data, separator, len(columns) + _SPARE_COLUMNS)[start:]
    is_shifted = cells[:, len(columns) :].select(pl.any_horizontal(pl.all().str.contains(r"\S"))).to_series()
    if is_shifted.any():
        raise InvalidInput(
            f"Row {is_shifted.arg_true()[0] + start + 1} has more cells than the {len(columns)} of the header. "
            "Quote values that hold the separator.",
            "file",
        )
    rows = cells.select(pl.nth(index).alias(name) for index, name in enumerate(columns))
    return Table(rows, _FORMATS.get(separator, "list"), start + 1, writes_decimal_point=separator == ",")


def _parse(data: bytes, separator: str, width: int, rows: int | None = None) -> pl.DataFrame:
    try:
        return pl.read_csv(
            data,
            separator=separator,
            has_header=False,
            schema={str(index): pl.String for index in range(width)},
            n_rows=rows,
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError as error:
        raise InvalidInput(f"The file is no valid CSV: {str(error).splitlines()[0][:200]}.", "file") from error


def _with_standard_quotes(data: bytes, separator: bytes) -> bytes:
    """Quotes a cell such as `5" disk` properly, and drops the spaces before an opening quote.

    polars accepts neither. The csv module accepts both, but takes several times as long.
    """
    if b'"' not in data:
        return data

    def repair(found: re.Match[bytes]) -> bytes:
        quoted, rest = found["quoted"] or b'""', found["rest"]
        # A quote that is not closed where its cell ends would swallow the rows below it.
        if rest.startswith(b'"') or (rest.strip() and b"\n" in quoted):
            line = data.count(b"\n", 0, found.end("sound")) + 1
            raise InvalidInput(f"A quote on line {line:,} is not closed.", "file")
        cell = quoted[:-1] + rest.replace(b'"', b'""') + b'"'
        return found["sound"] + (b"" if cell == b'""' else cell)

    # Each match is a run of sound cells and then the one cell that ends the run. S stands for the separator.
    sound = rb'"[^"]*+"[S\r\n]|(?:"[^"]*")++[S\r\n]|[^"]*[S\n]'
    pattern = rb'(?P<sound>(?:%b)*+) *(?P<quoted>(?:"[^"]*")*+)(?P<rest>[^S\r\n]*)' % sound
    return re.sub(pattern.replace(b"S", separator), repair, data)


def _first_lines(data: bytes) -> list[str]:
    """The first rows without the text of their quoted cells, so that every separator left in them is a real one."""
    lines = _QUOTED_CELL.sub(b'""', data[: limits.MB]).split(b"\n", HEADER_ROWS)[:HEADER_ROWS]
    return [line.decode(errors="ignore").strip(" \r") for line in lines]  # The cut may split the last letter.


def _find_separator(lines: list[str]) -> str:
    """Picks the one that splits most rows alike. csv.Sniffer is misled by titles and by decimal commas."""

    def agreement(separator: str) -> int:
        return max(Counter(line.count(separator) for line in lines if separator in line).values(), default=0)

    best = max(_FORMATS, key=agreement)
    return best if agreement(best) and not _is_one_column(list(filter(None, map(str.strip, lines)))) else _NO_SEPARATOR


def _is_one_column(lines: list[str]) -> bool:
    """Whether the commas belong to the numbers, as in 12,5. That is so where the header has no comma."""
    first = next((index for index, line in enumerate(lines) if line[:1].isdigit()), None)
    if first is None or (first and "," in lines[first - 1]):
        return False
    split = [line for line in lines[first:] if re.search(r"[,;|\t]", line)]
    return all(_NUMBER_WITH_COMMA.fullmatch(line) for line in split)
