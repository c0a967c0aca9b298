"""The audit trail: who did what to an experiment, and when."""

from typing import Any

from sqlalchemy import select

from app.runtime import now
from models import AuditEntry, Experiment, db

SCHEDULER = "scheduler"
GUARDRAIL = "guardrail"
AUTOMATIC_APPROVAL = "automatic approval"


def record(experiment: Experiment, actor: str, action: str, **details: Any) -> AuditEntry:
    """Add an entry. Call it inside the transaction that makes the change, so that both are stored or neither is."""
    entry = AuditEntry(experiment_id=experiment.id, at=now(), actor=actor, action=action, details=details)
    db.session.add(entry)
    return entry


def latest_entry(experiment_id: int, action: str, proposal_id: int | None = None) -> AuditEntry | None:
    entries = select(AuditEntry).filter_by(experiment_id=experiment_id, action=action).order_by(AuditEntry.id.desc())
    if proposal_id is not None:
        entries = entries.where(AuditEntry.details["proposal_id"].as_integer() == proposal_id)
    return db.session.scalar(entries.limit(1))
