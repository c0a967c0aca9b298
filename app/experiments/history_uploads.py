"""Stores an uploaded file as a history, and lists and deletes the stored ones."""

from datetime import datetime
from pathlib import Path
from typing import TypedDict

import structlog
from sqlalchemy import ColumnElement, select, update

from app.errors import Conflict
from app.experiments.histories import find_history, store_history
from app.history.options import ReadOptions
from app.history.reader import read_history
from app.history.report import Report
from app.paging import Page, PageQuery, paged
from models import Experiment, History, db, writing
from models.erasure import erase_remains

log = structlog.get_logger()


class HistoryReport(Report):
    """A stored history, and how its file was read."""

    id: int
    created_at: datetime


class HistoryEntry(TypedDict):
    id: int
    created_at: datetime
    format: str
    cases: int
    experiment_ids: list[int]


def import_history(path: Path, options: ReadOptions) -> int:
    """Heavy: a web worker runs it aside."""
    reading = read_history(path, options)
    return store_history(reading, reading.report.model_dump())


def record_uploader(history_id: int, actor: str) -> None:
    with writing() as session:
        session.execute(update(History).filter_by(id=history_id).values(uploaded_by=actor))


def history_report(history_id: int) -> HistoryReport:
    history = find_history(history_id)
    return HistoryReport(id=history.id, created_at=history.created_at, **history.report)


def list_histories(query: PageQuery, *which: ColumnElement[bool]) -> Page[HistoryEntry]:
    return paged(select(History).where(*which), History.id, query, _entry)


def delete_history(history_id: int, actor: str) -> HistoryEntry:
    """Delete a history that no experiment uses, and return what it was. Its report quotes values from the file."""
    with writing() as session:
        entry = _entry(history := find_history(history_id, locked=True))
        if users := entry["experiment_ids"]:
            raise Conflict(f"Experiment {users[0]} uses this history. It is deleted with the last experiment that does")
        session.delete(history)
    erase_remains(History)
    log.info("history_deleted", history_id=history_id, actor=actor)
    return entry


def _entry(history: History) -> HistoryEntry:
    users = select(Experiment.id).filter_by(history_id=history.id).order_by(Experiment.id)
    return HistoryEntry(
        id=history.id,
        created_at=history.created_at,
        format=history.report["format"],
        cases=history.report["cases"],
        experiment_ids=list(db.session.scalars(users)),
    )
