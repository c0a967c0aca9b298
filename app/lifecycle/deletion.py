"""Deleting data on request. Rows that other tables keep about an instance or an experiment go with it, by cascade."""

import time
from contextlib import suppress
from typing import TypedDict

import structlog
from sqlalchemy import ColumnElement, Connection, delete, func, select
from sqlalchemy.exc import IntegrityError

from app.errors import Conflict, NotFound
from app.experiments import audit, tallies
from app.experiments.later_steps import require_no_dependants
from app.experiments.store import find_experiment, locked_experiment, require_state
from app.routing.later_steps import lock_later_rows
from app.routing.plans import lock_plan
from app.runtime import now
from models import Experiment, History, Instance, Proposal, db, writing
from models.erasure import erase_remains

CHUNK_ROWS = 2000  # One transaction deletes this many instances, and routing waits while it does.
CHUNK_PROPOSALS = 20
PAUSE_SECONDS = 0.005  # This pause between transactions lets a waiting writer in.

log = structlog.get_logger()


class Deleted(TypedDict):
    instances: int


def delete_instance(process_key: str, key: str, actor: str) -> Deleted:
    """Delete an instance and the later steps of its case.

    It no longer counts in the tallies or in learning runs, but its place in a batch is not given out again.
    """
    with writing() as session:
        plan = lock_plan(session.connection(), process_key)
        found = _delete(session.connection(), (Instance.process_id == plan.process_id) & (Instance.key == key))
        if not found:
            raise NotFound("No instance with this key is stored in this process", "key")
        if steps := lock_later_rows(session.connection(), plan.followers, [key]):
            found += _delete(session.connection(), Instance.id.in_([step["id"] for step in steps]))
        for experiment_id in found:
            # The entry leaves the key out on purpose.
            audit.record(find_experiment(experiment_id), actor, "instance_deleted")
    erase_remains()
    return Deleted(instances=len(found))


def delete_instances(experiment_id: int, actor: str) -> Deleted:
    """Delete the instances that a closed experiment has routed so far. Its proposals, decision and audit trail stay."""
    with locked_experiment(experiment_id) as experiment:
        require_state(experiment, "decided", "stopped")
        require_no_dependants(experiment)
        process_key, is_ours = experiment.process.key, Instance.experiment_id == experiment_id
        last = db.session.scalar(select(func.max(Instance.id)).where(is_ours)) or 0
        # This is recorded first, so that a deletion which is cut short is on record too.
        audit.record(experiment, actor, "instances_deleted", instances=tallies.counts(experiment_id)["started"])
        experiment.corrected_at = now()  # No later proposal may inherit a proof from these cases.
        if not experiment.batch_in_force:  # A run without them would replace the figures that the report shows.
            experiment.learning_due_at = None
    total = after = 0
    while after < last:
        chunk = select(Instance.id).where(is_ours, Instance.id > after).order_by(Instance.id)
        end = min(last, db.session.scalar(chunk.offset(CHUNK_ROWS - 1).limit(1)) or last)
        with writing() as session:
            lock_plan(session.connection(), process_key)
            total += len(_delete(session.connection(), is_ours & Instance.id.between(after + 1, end)))
        after = end
        time.sleep(PAUSE_SECONDS)
    erase_remains()
    return Deleted(instances=total)


def delete_experiment(experiment_id: int, actor: str) -> Deleted:
    """Delete an experiment with all its records, and its uploaded history if no other experiment uses that."""
    require_deletable(find_experiment(experiment_id))
    deleted = delete_instances(experiment_id, actor)
    _delete_proposals(experiment_id)
    with locked_experiment(experiment_id) as experiment:
        require_deletable(experiment)
        deleted["instances"] += tallies.counts(experiment_id)["started"]  # These were routed in the meantime.
        history_id = experiment.history_id
        db.session.execute(delete(Experiment).filter_by(id=experiment_id))
        with suppress(IntegrityError), db.session.begin_nested():
            db.session.execute(delete(History).filter_by(id=history_id))
    erase_remains(History)
    log.info("experiment_deleted", experiment_id=experiment_id, actor=actor, **deleted)
    return deleted


def _delete_proposals(experiment_id: int) -> None:
    """Delete the proposals with their runs and batch policies, a few at a time, as there may be gigabytes of them."""
    some = select(Proposal.id).filter_by(experiment_id=experiment_id).limit(CHUNK_PROPOSALS)
    while ids := db.session.scalars(some).all():
        with writing() as session:
            session.execute(delete(Proposal).where(Proposal.id.in_(ids)))
        time.sleep(PAUSE_SECONDS)


def require_deletable(experiment: Experiment) -> None:
    require_state(experiment, "decided", "stopped")
    others = select(func.max(Experiment.id)).where(
        Experiment.process_id == experiment.process_id, Experiment.id != experiment.id
    )
    if (earlier := db.session.scalar(others)) and earlier < experiment.id:
        raise Conflict(
            f"Experiment {earlier} would route this process's cases again. Delete that one first, create the next"
            " experiment first, or delete only this one's instances"
        )


def _delete(connection: Connection, which: ColumnElement[bool]) -> list[int]:
    """Delete the matching instances, and return the experiment id of each. The caller must hold the process's lock."""
    counted = Instance.experiment_id, Instance.batch, Instance.variant, Instance.outcome
    rows = connection.execute(delete(Instance).where(which).returning(*counted)).all()
    tallies.count_deletions(connection, rows)
    return [row.experiment_id for row in rows]
