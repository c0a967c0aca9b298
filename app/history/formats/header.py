"""Finds the header of a table. Titles and details of the export may stand above it, and it may be missing."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from app.errors import InvalidInput
from app.history import limits
from app.history.interpretation import vocabulary
from app.history.table import BLANKS, Row

HEADER_ROWS = 50  # A header may stand this far down.
_DATE_OR_CLOCK = re.compile(r"\d[-./]\d\d?[-./]\d|\d:\d\d")
_VALUE = re.compile(rf"^[-+]?\d|^PT?\d|{_DATE_OR_CLOCK.pattern}|\b\d\d?,? (?:19|20)\d\d\b")


@dataclass(frozen=True)
class _Cells:
    """The filled cells of one row."""

    index: int
    texts: dict[int, str]  # The key is the position in the row.
    values: set[int]  # These positions hold a number, a time or a duration.
    usual: int  # So many cells are usual names of columns.

    @classmethod
    def of(cls, index: int, row: Row) -> Self:
        texts = {position: cell.strip()[:200] for position, cell in enumerate(row) if cell.strip()}
        values = {position for position, text in texts.items() if _VALUE.search(text)}
        return cls(index, texts, values, sum(map(vocabulary.is_usual, texts.values())))


def find_header(head: Sequence[Row]) -> tuple[int, list[str]]:
    """Returns the index of the first row of data, and the names of the columns."""
    widest = max(map(len, head), default=0)
    limits.check(widest, limits.COLUMNS, "columns")
    rows = [_Cells.of(index, row) for index, row in enumerate(head) if any(map(str.strip, row))]
    if not rows:
        raise InvalidInput("The file is empty.", "file")
    if _is_header_of_a_series(first := head[rows[0].index]):
        return rows[0].index + 1, distinct_names(first)
    counts = Counter(position for row in rows for position in row.values)
    most = max(counts.values(), default=0)
    value_columns = [position for position, count in counts.items() if 2 * count > most]
    candidates = [at for at, row in enumerate(rows) if not _is_data(row, rows[:at], value_columns)]
    if not candidates:
        return 0, distinct_names([""] * widest)

    def likelihood(at: int) -> tuple[int, int, bool]:
        row, has_values_below = rows[at], at + 1 < len(rows) and bool(rows[at + 1].values)
        return len(row.texts) - len(row.values) + row.usual, row.usual, has_values_below

    best = rows[max(candidates, key=likelihood)]
    # A title over rows of several values names none of them.
    is_title = len(best.texts) == 1 and len(rows[-1].texts) > 2
    return best.index + 1, distinct_names([""] * widest if is_title else head[best.index])


def _is_data(row: _Cells, above: list[_Cells], value_columns: list[int]) -> bool:
    if 2 * len(row.values) >= len(row.texts) or any(map(_DATE_OR_CLOCK.search, row.texts.values())):
        return True
    # A word such as "pending" may stand in place of a value, in a table that began without a header.
    if above and above[0].values and len(above[0].texts) == len(row.texts) and not row.usual:
        follows_titles = above[-1].index < row.index - 1 and len(row.texts) > 1  # An empty row sets titles apart.
        if not follows_titles:
            return True
    # A header has a name above some column of values. A row of data has a value or a blank in each of them.
    cells = [row.texts.get(position, "") for position in value_columns]
    if not any(cells):
        return bool(cells) and len(row.texts) > 1 and not row.usual
    return all(_VALUE.search(cell) or cell.lower() in BLANKS for cell in cells)


def _is_header_of_a_series(row: Row) -> bool:
    """pandas calls a series without a name 0, and writes its index before it."""
    return list(row[1:]) == ["0"] and (not row[0] or vocabulary.case_rank(row[0]) is not None)


def distinct_names(header: Row) -> list[str]:
    found: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        name = " ".join(cell.split()) or f"column {position}"
        # polars would read these names as patterns.
        name = f"'{name}'" if name == "*" or (name.startswith("^") and name.endswith("$")) else name
        while name in found:
            name = f"{name} ({position})"
        found[name] = None
    return list(found)
