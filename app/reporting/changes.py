"""What people and programs have done to a process's experiments since some point in their audit trails."""

from typing import NamedTuple

from sqlalchemy import func, select

from app.experiments import audit
from app.reporting.records import AuditView, audit_view
from models import AuditEntry, Experiment, Proposal, db

MOST_LISTED = 10


class Change(NamedTuple):
    experiment: Experiment
    entry: AuditView


def process_id_of(experiment_id: int | None, proposal_id: int | None) -> int | None:
    """Return the id of the process that this experiment or proposal belongs to, if it still exists."""
    own = experiment_id or select(Proposal.experiment_id).filter_by(id=proposal_id).scalar_subquery()
    return db.session.scalar(select(Experiment.process_id).where(Experiment.id == own))


def latest_change_id(process_id: int) -> int:
    """A process's entries are written under its lock, so none with a lower id can appear later."""
    latest = select(func.max(AuditEntry.id)).where(AuditEntry.experiment_id == Experiment.id).scalar_subquery()
    return db.session.scalar(select(func.max(latest)).where(Experiment.process_id == process_id)) or 0


def changes_since(process_id: int, change_id: int) -> list[Change]:
    """Return the latest changes, oldest first.

    What Variantry does by itself and what concerns single cases is left out, since that goes on all the time.
    """
    changes = (
        select(Experiment, AuditEntry)
        .join(AuditEntry, AuditEntry.experiment_id == Experiment.id)
        .where(Experiment.process_id == process_id, AuditEntry.id > change_id)
        .where(AuditEntry.actor.not_in((audit.SCHEDULER, audit.AUTOMATIC_APPROVAL)))
        .where(~AuditEntry.action.startswith("instance_", autoescape=True), AuditEntry.action != "start_sent_again")
    )
    found = db.session.execute(changes.order_by(AuditEntry.id.desc()).limit(MOST_LISTED)).all()
    return [Change(experiment, audit_view(entry)) for experiment, entry in reversed(found)]
