"""Reads an uploaded file and stores it as a history."""

from datetime import datetime
from pathlib import Path

from app.experiments.histories import find_history, store_history
from app.history.options import ReadOptions
from app.history.reader import read_history
from app.history.report import Report


class HistoryReport(Report):
    """A stored history, and how its file was read."""

    id: int
    created_at: datetime


def import_history(path: Path, options: ReadOptions) -> int:
    """Heavy: a web worker runs it aside."""
    reading = read_history(path, options)
    return store_history(reading.durations, reading.finished, reading.report.model_dump())


def history_report(history_id: int) -> HistoryReport:
    history = find_history(history_id)
    return HistoryReport(id=history.id, created_at=history.created_at, **history.report)
