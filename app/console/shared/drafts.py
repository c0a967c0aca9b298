"""Keeps what a person typed into a page's form, until they next open that page."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from flask import request
from sqlalchemy import delete
from sqlalchemy.exc import IntegrityError
from werkzeug.datastructures import MultiDict

from app.console.shared.repeats import SUBMISSION
from app.runtime import now
from models import Draft, db, writing

LIFETIME = timedelta(days=7)
INTERRUPTED = "interrupted"  # A draft has this input if it was sent after its sign-in had ended.
_NOT_TYPED = ("csrf_token", SUBMISSION, "action")


def keep_draft(person_id: int, inputs: MultiDict[str, Any]) -> None:
    typed = {name: texts for name, texts in inputs.lists() if name not in _NOT_TYPED and "password" not in name}
    # Either the person has been removed, or a repeat of this request was quicker.
    with suppress(IntegrityError), writing() as session:
        session.execute(delete(Draft).where(Draft.expires_at < now()))
        session.merge(Draft(person_id=person_id, path=request.path, inputs=typed, expires_at=now() + LIFETIME))


def take_draft(person_id: int) -> MultiDict[str, str] | None:
    """Return the person's draft for this page, and forget it."""
    if (draft := db.session.get(Draft, (person_id, request.path))) is None:
        return None
    inputs = MultiDict[str, str](draft.inputs) if draft.expires_at >= now() else None
    with writing() as session:
        session.execute(delete(Draft).filter_by(person_id=person_id, path=request.path))
    return inputs
