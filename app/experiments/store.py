"""Finds experiments, and locks them for a change."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from sqlalchemy import Connection, select, update

from app.errors import Conflict, NotFound
from models import BatchPolicy, Experiment, Process, Proposal, db, writing
from models.experiments import OPEN_STATES, State
from models.units import binds_units

_STATE_WORDS = {"running": "running", "cool_off": "in cool-off", "decided": "decided", "stopped": "stopped"}


def find_process(key: str) -> Process:
    process = db.session.scalar(select(Process).filter_by(key=key))
    if process is None:
        raise no_such_process(key)
    return process


def no_such_process(key: str) -> NotFound:
    return NotFound(f"The process {key!r} has no experiment; create one first", "process")


def find_experiment(experiment_id: int) -> Experiment:
    experiment = db.session.get(Experiment, experiment_id)
    if experiment is None:
        raise NotFound(f"There is no experiment {experiment_id}")
    return experiment


def latest_experiment(process_id: int) -> Experiment | None:
    """Return the process's newest experiment, which is the one that routes its cases."""
    newest_first = select(Experiment).filter_by(process_id=process_id).order_by(Experiment.id.desc())
    return db.session.scalar(newest_first.limit(1))


def find_proposal(proposal_id: int) -> Proposal:
    proposal = db.session.get(Proposal, proposal_id)
    if proposal is None:
        raise NotFound(f"There is no proposal {proposal_id}")
    return proposal


def open_proposal(experiment_id: int) -> Proposal | None:
    return db.session.scalar(select(Proposal).filter_by(experiment_id=experiment_id, status="open"))


def new_revision() -> int:
    """Draw a revision at random. A counter would repeat after a restore, and workers would keep an outdated plan."""
    return secrets.randbelow(2**31)


@contextmanager
def locked_experiment(experiment_id: int) -> Iterator[Experiment]:
    """Open a transaction for changing an experiment.

    It holds the process's lock, so no case is routed by a half-made change. It also gives the process a new revision,
    which makes every worker reload its routing plan.
    """
    with writing() as session:
        process_id = select(Experiment.process_id).filter_by(id=experiment_id).scalar_subquery()
        session.execute(update(Process).where(Process.id == process_id).values(revision=new_revision()))
        yield find_experiment(experiment_id)


def require_state(experiment: Experiment, *states: State) -> None:
    if experiment.state not in states:
        needed = " or ".join(_STATE_WORDS[state] for state in states)
        raise Conflict(f"The experiment is {_STATE_WORDS[experiment.state]}; for this it must be {needed}", "state")


def is_live(experiment: Experiment) -> bool:
    """Whether it is open, or its decision is being served."""
    if experiment.state == "decided":
        return latest_experiment(experiment.process_id) is experiment
    return experiment.state in OPEN_STATES


def require_live(experiment: Experiment) -> None:
    require_state(experiment, *OPEN_STATES, "decided")
    if not is_live(experiment):
        raise Conflict("A newer experiment routes this process, so this one's decision is no longer served", "state")


def schedule_learning_by(connection: Connection, experiment_id: int, at: datetime) -> None:
    """Have the scheduler look at the experiment no later than `at`."""
    later = update(Experiment).where(Experiment.id == experiment_id, Experiment.learning_due_at > at)
    connection.execute(later.values(learning_due_at=at))


def remark_on_units(experiment_id: int) -> str:
    """Return what must follow a sentence which says that every case gets the default."""
    return " Returning units keep their variant." if binds_units(db.session.connection(), experiment_id) else ""


def policy_in_force(experiment: Experiment) -> BatchPolicy | None:
    return db.session.get(BatchPolicy, (experiment.id, experiment.batch)) if experiment.batch_in_force else None
