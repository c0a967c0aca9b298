"""Allows one learning run at a time for each experiment, across all workers and nodes.

Leases go by the database's clock. A node whose own clock is ahead would otherwise take every live run for dead.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from flask import current_app
from flask.ctx import AppContext
from sqlalchemy import Update, update
from sqlalchemy.exc import IntegrityError, SQLAlchemyError

from app.errors import Conflict, Unavailable, VariantryError
from app.experiments.store import schedule_learning_by
from app.runtime import now
from models import LearningRun, db, writing
from models.database import database_time, is_outage

HEARTBEAT_SECONDS = 3
LEASE = timedelta(seconds=20)  # A run that was silent this long has died.


class AlreadyLearning(Unavailable):
    """Another process holds the lease."""


@contextmanager
def leased_run(experiment_id: int, as_of: datetime, actor: str) -> Iterator[int]:
    """Record a run and keep it alive during the block, which ends it with `finish_run`. An error fails it."""
    release_dead_runs()
    run = LearningRun(experiment_id=experiment_id, status="running", started_by=actor, as_of=as_of)
    try:
        with writing() as session:
            run.started_at = run.alive_at = database_time()
            session.add(run)
            session.flush()
            run_id = run.id
            run.started_at = run.alive_at = database_time()  # The insert may have waited for a run that was ending.
    except IntegrityError:
        raise AlreadyLearning("Another learning run is under way for this experiment; try again shortly") from None
    ended = threading.Event()
    threading.Thread(target=_send_heartbeats, args=(current_app.app_context(), run_id, ended), daemon=True).start()
    try:
        yield run_id
    except Exception as error:
        note = str(error) if isinstance(error, VariantryError) else f"{type(error).__name__}: {error}"
        with writing() as session:
            session.execute(_while_running(run_id).values(status="failed", note=note[:2000]))
        if is_outage(error):
            _make_due(experiment_id, now() + LEASE)  # The database was at fault, so another try is worth it.
        raise
    finally:
        ended.set()


def finish_run(run_id: int, **results: object) -> None:
    """Mark the run as succeeded, or raise if it lost its lease.

    Call it in the transaction that writes the proposal, so that such a run writes nothing.
    """
    if not db.session.scalar(_while_running(run_id).values(status="succeeded", **results).returning(LearningRun.id)):
        raise Conflict("The run took so long that another took over")


def release_dead_runs() -> None:
    """Fail the runs whose process died, and make their experiments due again."""
    dead = (LearningRun.status == "running") & (LearningRun.alive_at < database_time() - LEASE)
    if not db.session.query(LearningRun.id).filter(dead).first():
        return
    with writing() as session:
        failing = update(LearningRun).where(dead).values(status="failed", note="Its process ended before the run did")
        orphans = session.scalars(failing.returning(LearningRun.experiment_id)).all()
    for experiment_id in orphans:
        _make_due(experiment_id, now())


def _make_due(experiment_id: int, at: datetime) -> None:
    # This needs its own transaction. An ending run locks its experiment before its own row, and the reverse order could
    # deadlock.
    with writing() as session:
        schedule_learning_by(session.connection(), experiment_id, at)


def _while_running(run_id: int) -> Update:
    return update(LearningRun).filter_by(id=run_id, status="running").values(alive_at=database_time())


def _send_heartbeats(context: AppContext, run_id: int, ended: threading.Event) -> None:
    with context:
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(SQLAlchemyError), writing() as session:  # The lease outlasts a few missed beats.
                session.execute(_while_running(run_id))
