"""What the learner is given of an experiment's later steps."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import case, func, select
from sqlalchemy.orm import aliased

from app.experiments import tallies
from app.experiments.design import Design, design_of
from app.experiments.later_steps import later_experiments
from app.learning.data.arrays import Floats, Ints
from app.learning.later.step import NOT_REACHED, UNRECORDED, LaterStep
from models import AuditEntry, BatchPolicy, Experiment, Instance, StepLink, db
from models.arrays import number_columns


@dataclass(frozen=True)
class StoredStep(LaterStep):
    """With where to find its decisions, so that they are read for the very experiment whose policy this is."""

    process_id: int
    experiment_id: int
    unrecorded_until: int


def learner_steps(experiment: Experiment) -> tuple[LaterStep, ...]:
    return tuple(_step(later, link) for later, link in later_experiments(experiment.process_id))


def read_later(steps: tuple[LaterStep, ...], experiment_id: int, ids: Ints, as_of: datetime) -> Ints:
    """`Experience.later` for the instances with these ids, which rise."""
    cells, later = np.full((len(ids), len(steps)), NOT_REACHED), aliased(Instance)
    for column, step in zip(cells.T, steps, strict=True):
        assert isinstance(step, StoredStep)
        served = later.segment * step.policy.shape[1] + later.variant
        cell = select(case((later.experiment_id == step.experiment_id, served), else_=UNRECORDED)).where(
            later.process_id == step.process_id,
            later.key == Instance.key,
            later.started_at <= as_of,
            later.outcome.is_distinct_from("void"),
        )
        # A subquery, as a join might be planned as a scan of the later process for every chunk.
        query = select(Instance.id, func.coalesce(cell.scalar_subquery(), NOT_REACHED).label("cell")).where(
            Instance.experiment_id == experiment_id, Instance.batch > 0, Instance.id.between(int(ids[0]), int(ids[-1]))
        )
        with db.engine.connect() as connection:
            found = number_columns(connection, query)
        _, ours, theirs = np.intersect1d(ids, found["id"], assume_unique=True, return_indices=True)
        column[ours] = found["cell"][theirs]
        column[ids <= step.unrecorded_until] = UNRECORDED
    return cells


def learning_activity(experiment: Experiment) -> int:
    """Return a number that grows whenever there is news for the learner.

    Once the experiment has batch instances, whatever happens in a later step is news for it too.
    """
    activity = tallies.activity(experiment.id, in_batches=True)
    for later, _ in later_experiments(experiment.process_id) if activity else ():
        last_action = db.session.scalar(select(func.max(AuditEntry.id)).filter_by(experiment_id=later.id)) or 0
        activity += last_action + sum(tallies.activity(later.id, in_batches=each) for each in (True, False))
    return activity


def _step(later: Experiment, link: StepLink) -> StoredStep:
    design = design_of(later)
    first_id = db.session.scalar(select(func.min(Experiment.id)).filter_by(process_id=later.process_id))
    return StoredStep(
        name=later.process.key,
        policy=_policy(later, design),
        usual=design.default if first_id == later.id else None,
        process_id=later.process_id,
        experiment_id=later.id,
        unrecorded_until=link.unrecorded_until,
    )


def _policy(later: Experiment, design: Design) -> Floats:
    """Return the later step's probabilities as last approved or decided.

    The default that is served between batches is ignored, because it is temporary.
    """
    certain = np.eye(len(design.variants))
    if later.state == "decided" and later.winners:
        return certain[later.winners]
    if later.state == "stopped" or not later.batch:
        return certain[[design.default] * design.segments.count]
    return np.array(design.fitted(db.session.get_one(BatchPolicy, (later.id, later.batch)).allocation))
