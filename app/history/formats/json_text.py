"""Reads JSON and JSON Lines: a list of durations, or one object for each case or event."""

import re

import orjson
import polars as pl

from app.errors import InvalidInput
from app.history import limits
from app.history.formats.header import distinct_names
from app.history.table import Table, frame_of

JSON_START = re.compile(rb'\s*(?://.*\s*)?(?:\{\s*["}]|\[\s*(?:[-\d"{\[\]]|null))')
_JSON_LINES_START = re.compile(rb"\s*\{[^\n]*\}[ \t\r]*\n\s*\{")
_LISTS = ("durations", "data", "items", "results", "result", "records")  # Engines' APIs put their rows under these.


def read_json(data: bytes) -> Table:
    limits.check_bytes(len(data), limits.JSON_BYTES, "JSON")
    limits.check(data.count(b","), limits.JSON_VALUES, "values")
    if _JSON_LINES_START.match(data):
        lines = enumerate(data.split(b"\n"), start=1)
        return _table([_parse(line, number) for number, line in lines if line.strip()], "JSON Lines")
    document = _parse(data)
    if not isinstance(document, dict):
        return _table(document, "JSON")
    interarrival = document.get("interarrivalTime", 0) or 0
    if type(interarrival) not in (int, float) or interarrival < 0:
        raise InvalidInput("interarrivalTime must be a number of seconds.", "file")
    return _table(next((document[key] for key in _LISTS if key in document), None), "JSON", interarrival or None)


def _parse(data: bytes, first_line: int = 1) -> object:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1:,}, column {error.colno:,}"
        raise InvalidInput(f"The file is no valid JSON: {error.msg} ({place}).", "file") from error


def _table(items: object, file_format: str, interarrival: float | None = None) -> Table:
    if not isinstance(items, list):
        raise InvalidInput('JSON must be a list of durations or of cases, or {"durations": […]}.', "file")
    if items and all(isinstance(item, dict) for item in items):
        keys = list(dict.fromkeys(key for item in items for key in item)) or [""]
        limits.check_table(len(items), len(keys))
        rows = ([_text(item.get(key)) for key in keys] for item in items)
        return Table(frame_of(rows, distinct_names(keys)), file_format)
    durations = pl.Series("durations", map(_text, items), pl.String)
    return Table(durations.to_frame(), file_format, unit_is_seconds=True, interarrival=interarrival)


def _text(value: object) -> str:
    if isinstance(value, list | dict):
        return "…"
    return "" if value is None else str(value)
