"""Which instances were corrected, and what they were before."""

from datetime import datetime
from typing import TypedDict

from pydantic import Field
from sqlalchemy import select

from app.experiments.store import find_experiment
from app.fields import Id, InstanceKey
from app.paging import Page, PageQuery, paged
from app.routing.corrections import Course, from_json
from models import AuditEntry, Correction, Instance, db


class CorrectionQuery(PageQuery):
    key: InstanceKey | None = None
    audit_id: Id | None = Field(None, description="Only what this entry of the audit trail changed.")


class CorrectionView(TypedDict):
    key: str
    audit_id: int
    at: datetime
    actor: str
    comment: str | None
    before: Course
    after: Course
    reported: Course | None  # The end that the engine reported after the correction had ended the case.


def list_corrections(experiment_id: int, query: CorrectionQuery) -> Page[CorrectionView]:
    experiment = find_experiment(experiment_id)
    rows = select(Correction).filter_by(experiment_id=experiment.id)
    if query.key is not None:
        instance = select(Instance.id).filter_by(process_id=experiment.process_id, key=query.key)
        rows = rows.filter_by(instance_id=db.session.scalar(instance))
    if query.audit_id is not None:
        rows = rows.filter_by(audit_id=query.audit_id)
    return paged(rows, Correction.id, query, _view)


def corrected_key(entry: AuditEntry) -> str | None:
    """The entry itself holds no key, so that none is left once its instance is deleted."""
    return db.session.scalar(select(Instance.key).join(Correction).where(Correction.audit_id == entry.id))


def _view(correction: Correction) -> CorrectionView:
    return CorrectionView(
        key=correction.instance.key,
        audit_id=correction.audit_id,
        at=correction.entry.at,
        actor=correction.entry.actor,
        comment=correction.entry.details["comment"],
        before=from_json(correction.before),
        after=from_json(correction.after),
        reported=from_json(correction.reported) if correction.reported else None,
    )
