"""Queries on how an experiment is doing. None of them slows down as instances pile up."""

from datetime import datetime

from sqlalchemy import func, select

from app.experiments.design import settings_of
from app.proposals.content import content_of, latest_proposal
from app.runtime import per_app
from models import BatchPolicy, Experiment, LearningRun, Tally, db
from models.experiments import OPEN_STATES


def learning_failures() -> dict[int, str | None]:
    """Return the cause of failure for each open experiment whose latest learning run failed."""
    runs = (
        select(func.max(LearningRun.id)).filter_by(experiment_id=Experiment.id).where(LearningRun.status != "running")
    )
    latest = select(runs.scalar_subquery()).select_from(Experiment).where(Experiment.state.in_(OPEN_STATES))
    failed = select(LearningRun).where(LearningRun.id.in_(db.session.scalars(latest).all())).filter_by(status="failed")
    return {run.experiment_id: run.note for run in db.session.scalars(failed)}


def served_by_batch(experiment: Experiment, batches: int) -> dict[int, list[int]]:
    """Return how many instances each variant got in each of the latest batches."""
    served: dict[int, list[int]] = {}
    latest = select(Tally).where(Tally.experiment_id == experiment.id, Tally.batch > max(0, experiment.batch - batches))
    for tally in db.session.scalars(latest.where(Tally.started > 0).order_by(Tally.batch)):
        served.setdefault(tally.batch, [0] * len(settings_of(experiment).variants))[tally.variant] = tally.started
    return served


def approved_by_batch(experiment: Experiment, segment: int, batches: int) -> dict[int, list[float]]:
    """Return one segment's approved probabilities in each of the latest batches."""
    policies = select(BatchPolicy.number, BatchPolicy.allocation).filter_by(experiment_id=experiment.id)
    latest = policies.where(BatchPolicy.number > experiment.batch - batches).order_by(BatchPolicy.number)
    return {number: allocation[segment] for number, allocation in db.session.execute(latest)}


def batch_allocation(experiment_id: int, number: int) -> list[list[float]] | None:
    return db.session.scalar(select(BatchPolicy.allocation).filter_by(experiment_id=experiment_id, number=number))


class _Flagged(dict[int, tuple[datetime, list[str]]]):
    """A cache of when each experiment's latest proposal was written, and its flagged variants.

    Proposals never change, and can be slow to load. Their ids would not do here, since they repeat after a restore.
    """


def flagged_variants(experiment_id: int) -> list[str]:
    """Return the variants that a guardrail flags in any segment of the latest proposal."""
    known, proposal = per_app(_Flagged), latest_proposal(experiment_id)
    if proposal is None:
        return []
    if experiment_id not in known or known[experiment_id][0] != proposal.created_at:
        rows = content_of(proposal)["allocation"]
        flagged = {key for row in rows for key, evidence in row["evidence"].items() if evidence["flags"]}
        known[experiment_id] = proposal.created_at, sorted(flagged)
    return known[experiment_id][1]
