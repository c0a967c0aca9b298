"""Notices that a form was opened before someone changed the experiment, or another one on the same process."""

from datetime import datetime
from typing import NamedTuple

from flask import g, request, session

from app.console.shared.sentences import audit_sentence
from app.experiments.design import design_of, settings_of
from app.reporting.changes import changes_since, latest_change_id, process_id_of

SEEN = "seen"  # This input has the id of the latest audit entry at the time when the form was shown.


class StaleForm(Exception):
    """The sender has not seen the latest changes. The next page lists them."""


class MissedChange(NamedTuple):
    experiment_id: int
    experiment_name: str
    sentence: str
    actor: str
    at: datetime


def is_about_an_experiment() -> bool:
    return bool({"experiment_id", "proposal_id"} & (request.view_args or {}).keys())


def page_process_id() -> int | None:
    """Return the id of the process whose experiment or proposal the address names, if that exists."""
    path = request.view_args or {}
    return process_id_of(path.get("experiment_id"), path.get("proposal_id")) if is_about_an_experiment() else None


def check_freshness() -> None:
    """Note what this page's forms will have seen, and refuse a sent form that has seen less.

    Call it before the view reads anything, so that no change can fall between the two.
    """
    if (process_id := page_process_id()) is None:
        return
    g.seen = latest_change_id(process_id)
    seen = request.form.get(SEEN, type=int) if request.method == "POST" else None
    if seen is not None and 0 <= seen < g.seen and changes_since(process_id, seen):
        session["missed"] = process_id, seen
        raise StaleForm


def missed_changes() -> list[MissedChange]:
    """Return the changes for which a form has just been refused. They are told only once."""
    if "missed" not in session:
        return []
    return [
        MissedChange(
            each.id, settings_of(each).name, audit_sentence(entry, design_of(each)), entry["actor"], entry["at"]
        )
        for each, entry in changes_since(*session.pop("missed"))
    ]
