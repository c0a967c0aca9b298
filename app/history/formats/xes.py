"""Reads XES event logs (IEEE 1849) as a stream. One row is kept for each trace, however many events it has."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

import polars as pl
from lxml import etree

from app.errors import InvalidInput
from app.history import limits
from app.history.interpretation import vocabulary
from app.history.interpretation.cases import Cases
from app.history.interpretation.columns import find_named
from app.history.options import NO_COLUMN, Ambiguous, ReadOptions, choices_of
from app.history.report import Columns, Remarks

XML_START = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s]*<(?:[?!]|(?:\w+:)?log\b|\w+[^<>\n]*>\s*<)")
_ACTIVITY = "concept:name"
_TIMESTAMP = "time:timestamp"
_OPTIONAL_START = "start_timestamp"  # pm4py keeps the start of an activity here.
_MOST_ATTRIBUTES = 40
_LONGEST_VALUE = 200
_BATCH_TRACES = 20_000
_MOST_ACTIVITIES = 10_000
_LOG, _TRACE, _EVENT, _EVENT_ATTRIBUTE = 1, 2, 3, 4  # These elements stand at these depths.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass
class _Trace:
    attributes: dict[str, str] = field(default_factory=dict)
    start: datetime | None = None
    latest: datetime | None = None
    activity: str | None = None
    under_way: bool = False
    aborted: bool = False
    unreadable: str | None = None


def read_xes(chunks: Iterable[bytes], options: ReadOptions, remarks: Remarks) -> Cases:
    if options.duration_column:
        raise InvalidInput("An XES log is read by the times of its events.", "duration_column")
    if options.case_column and vocabulary.case_rank(options.case_column) != 0 and options.case_column != _ACTIVITY:
        raise InvalidInput("In an XES log, each trace is a case.", "case_column")
    target = _Target(options.time_column or [_OPTIONAL_START, _TIMESTAMP])
    parser = etree.XMLParser(target=target, resolve_entities=False, no_network=True, load_dtd=False)
    try:
        for chunk in chunks:
            target.idle_bytes += len(chunk)
            limits.check(target.idle_bytes, 64 * limits.MB, "bytes in one XML element")
            parser.feed(chunk)
        parser.close()
    except etree.XMLSyntaxError as error:
        raise InvalidInput(f"The XES log is cut short or no valid XML: {error.msg}.", "file") from error
    return target.cases(options, remarks)


class _Target:
    """Receives the parser's calls. No tree is built, and `start` runs for every element, so it does little."""

    def __init__(self, time_keys: list[str]) -> None:
        self.idle_bytes = 0
        self._time_keys, self._seen_keys = time_keys, dict[str, None]()
        self._depth, self._events, self._count, self._has_offsets = 0, 0, 0, False
        self._trace: _Trace | None = None
        self._event: dict[str | None, str | None] | None = None
        self._occurrences: dict[str, int] = {}
        self._attribute_keys: dict[str, None] = {"concept:name": None}
        self._pending: list[_Trace] = []
        self._cases: list[pl.DataFrame] = []
        self._attributes: list[pl.DataFrame] = []

    def doctype(self, *_: object) -> None:
        raise InvalidInput("The file declares a DOCTYPE, which XES never has. It is refused unread.", "file")

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth = depth = self._depth + 1
        if depth == _EVENT_ATTRIBUTE:
            if self._event is not None and len(self._event) < limits.COLUMNS:
                self._event[attributes.get("key")] = attributes.get("value")
            return
        self.idle_bytes, kind = 0, tag.rpartition("}")[2]
        if depth == _EVENT and self._trace is not None:
            if kind == "event":
                self._event = {}
            elif (key := attributes.get("key", "")) in self._attribute_keys or len(
                self._attribute_keys
            ) < _MOST_ATTRIBUTES:
                self._attribute_keys[key] = None
                self._trace.attributes[key] = attributes.get("value", "")[:_LONGEST_VALUE]
        elif depth == _TRACE and kind == "trace":
            self._trace = _Trace()
        elif depth == _LOG and kind != "log":
            raise InvalidInput(
                f"The file is XML that starts with <{kind}>, not an XES <log>. Export XES, CSV or xlsx.", "file"
            )

    def end(self, _: str) -> None:
        self._depth = depth = self._depth - 1
        if depth >= _EVENT or self._trace is None:
            return
        if self._event is not None:
            self._add_event(self._trace, self._event)
            self._event = None
        elif depth == _LOG:
            self._pending.append(self._trace)
            self._trace = None
            if len(self._pending) == _BATCH_TRACES:
                self._flush()

    def close(self) -> None:
        """The parser requires this method."""

    def _add_event(self, trace: _Trace, event: dict[str | None, str | None]) -> None:
        self._events += 1
        if self._events <= 100:
            self._seen_keys.update(
                {key: None for key, value in event.items() if key and value and ":" in value and _parse(value)}
            )
        activity = (event.get(_ACTIVITY) or "")[:_LONGEST_VALUE]
        if activity in self._occurrences or len(self._occurrences) < _MOST_ACTIVITIES:
            self._occurrences[activity] = self._occurrences.get(activity, 0) + 1
        transition = (event.get("lifecycle:transition") or "").lower()
        under_way = transition in vocabulary.UNDER_WAY
        trace.aborted |= transition in vocabulary.ABORTS_CASE
        for key in self._time_keys:
            if not (text := event.get(key)):
                continue
            if (time := _parse(text)) is None:
                trace.unreadable = text[:_LONGEST_VALUE]
                continue
            self._seen_keys[key] = None
            if time.tzinfo:
                self._has_offsets = True
            else:
                time = time.replace(tzinfo=UTC)
            if trace.start is None or time < trace.start:
                trace.start = time
            if trace.latest is None or time > trace.latest:
                trace.latest, trace.activity, trace.under_way = time, activity, under_way
            elif time == trace.latest:
                trace.activity, trace.under_way = activity, under_way and trace.under_way

    def _flush(self) -> None:
        traces, self._pending = self._pending, []
        self._count += len(traces)
        limits.check(self._count, limits.ROWS, "traces")
        cases = {
            "case": pl.Series([trace.attributes.get("concept:name") for trace in traces], dtype=pl.String),
            "start": pl.Series([_microseconds(trace.start) for trace in traces], dtype=pl.Int64),
            "latest": pl.Series([_microseconds(trace.latest) for trace in traces], dtype=pl.Int64),
            "activity": pl.Series([trace.activity for trace in traces], dtype=pl.String),
            "open": pl.Series([trace.under_way for trace in traces], dtype=pl.Boolean),
            "cancelled": pl.Series([trace.aborted for trace in traces], dtype=pl.Boolean),
            "unreadable": pl.Series([trace.unreadable for trace in traces], dtype=pl.String),
        }
        self._cases.append(pl.DataFrame(cases))
        values = {key: [trace.attributes.get(key) for trace in traces] for key in self._attribute_keys}
        self._attributes.append(pl.DataFrame(values, schema=dict.fromkeys(values, pl.String)))

    def cases(self, options: ReadOptions, remarks: Remarks) -> Cases:
        self._flush()
        if not self._events:
            raise InvalidInput("The XES log has no trace with events.", "file")
        for key in options.time_column or [_TIMESTAMP]:
            if key not in self._seen_keys and not self._seen_keys:
                raise InvalidInput("The events of the XES log have no times.", "file")
            if key not in self._seen_keys:
                raise Ambiguous(f"No event has a time {key!r}.", "time_column", choices_of(self._seen_keys), True)
        used = [key for key in self._time_keys if key in self._seen_keys]
        unused = [key for key in self._seen_keys if key not in used]
        remarks.skip("columns", len(unused), "times that are not used", unused)
        remarks.times_lack_offset = not self._has_offsets
        cases = pl.concat(self._cases).with_row_index("row")
        attributes = pl.concat(self._attributes, how="diagonal").drop("concept:name")
        status = None
        if options.status_column == _ACTIVITY or (options.finished_status and not options.status_column):
            status, cases = _ACTIVITY, cases.with_columns(status="activity")
        elif options.status_column and options.status_column != NO_COLUMN:
            status = find_named(options.status_column, [_ACTIVITY, *attributes.columns], "status_column")
            cases = cases.with_columns(status=attributes.get_column(status, default=cases["activity"]))
        columns = Columns(case="trace", times=used, status=status)
        return Cases(cases, attributes, columns, "event_log", self._events, self._occurrences)


def _parse(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        return None


def _microseconds(time: datetime | None) -> int | None:
    return None if time is None else (time - _EPOCH) // datetime.resolution
