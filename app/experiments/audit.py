"""The audit trail: who did what to an experiment, and when."""

from typing import Any

from app.runtime import now
from models import AuditEntry, Experiment, db

SCHEDULER = "scheduler"
AUTOMATIC_APPROVAL = "automatic approval"


def record(experiment: Experiment, actor: str, action: str, **details: Any) -> None:
    """Add an entry. Call it inside the transaction that makes the change, so that both are stored or neither is."""
    db.session.add(AuditEntry(experiment_id=experiment.id, at=now(), actor=actor, action=action, details=details))
