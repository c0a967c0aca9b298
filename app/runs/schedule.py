"""Which experiments are due for learning, and whether there is anything new to learn."""

from datetime import datetime, timedelta

from sqlalchemy import select, update

from app.experience.instances import awaited_instances
from app.experience.later_steps import learning_activity
from app.experiments import audit, tallies
from app.experiments.design import design_of
from app.experiments.store import find_experiment, schedule_learning_by
from app.runs.learning_run import learn, needs_proposal
from app.runs.lease import AlreadyLearning
from app.runs.missed_cases import owes_warning
from app.runtime import settings
from models import Experiment, LearningRun, db, writing
from models.experiments import OPEN_STATES

RETRY = timedelta(seconds=2)  # The scheduler waits this long if the experiment is being learned elsewhere.


def scheduled_experiments() -> list[int]:
    return list(db.session.scalars(select(Experiment.id).where(Experiment.learning_due_at.is_not(None))))


def claim_due(now: datetime) -> int | None:
    """Claim the experiment that has been due longest.

    Moving its due time is the claim, since only one node's update can match.
    """
    due = Experiment.learning_due_at <= now
    while longest := db.session.scalar(select(Experiment.id).where(due).order_by(Experiment.learning_due_at).limit(1)):
        next_time = now + timedelta(seconds=settings().learning_interval)
        with writing() as session:
            claim = update(Experiment).where(Experiment.id == longest, due).values(learning_due_at=next_time)
            if session.scalar(claim.returning(Experiment.id)):
                return longest
    return None


def learn_if_news(experiment_id: int, now: datetime) -> int | None:
    """Do a run if there is anything new to learn, and return its id."""
    if not _has_news(experiment := find_experiment(experiment_id), now):
        if experiment.state not in OPEN_STATES:
            _leave_alone_once_over(experiment, now)
        return None
    try:
        return learn(experiment_id, now, audit.SCHEDULER, may_repeat=False)
    except AlreadyLearning:
        try_again_soon(experiment_id, now)
        return None


def try_again_soon(experiment_id: int, now: datetime) -> None:
    with writing() as session:
        schedule_learning_by(session.connection(), experiment_id, now + RETRY)


def _leave_alone_once_over(closed: Experiment, now: datetime) -> None:
    """A closed experiment stays on the schedule while it has a holdout, or batch instances that may yet end."""
    if not awaited_instances(closed.id, design_of(closed), now):
        with writing() as session:
            session.execute(
                update(Experiment).filter_by(id=closed.id, batch_in_force=False).values(learning_due_at=None)
            )


def _has_news(experiment: Experiment, now: datetime) -> bool:
    design = design_of(experiment)
    if experiment.state not in OPEN_STATES and (design.scale is None or experiment.learning_due_at is None):
        return False
    last = db.session.scalar(
        select(LearningRun)
        .where(LearningRun.experiment_id == experiment.id, LearningRun.activity.is_not(None))
        .order_by(LearningRun.id.desc())
        .limit(1)
    )
    # In cool-off every completion calls for a look, in case it is the last. Forecasts cost too much to repeat so often.
    is_recent = last and now - last.started_at < timedelta(seconds=settings().learning_interval / 2)
    if experiment.final_expected_at and is_recent and awaited_instances(experiment.id, design, now):
        return False
    if needs_proposal(experiment) or owes_warning(experiment):
        return True
    activity = learning_activity(experiment) if design.scale else tallies.activity(experiment.id, in_batches=False)
    if activity != (last.activity if last else 0):
        return True
    if last and tallies.changed_between(experiment.id, last.as_of, now, in_batches=design.scale is not None):
        return True
    # Waiting is news too: a running instance that has grown older can only earn less.
    if design.scale is None:
        return tallies.counts(experiment.id)["running"] > 0
    return last is not None and awaited_instances(experiment.id, design, last.as_of) > 0
