"""Queries on how an experiment is doing. None of them slows down as instances pile up."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select

from app.experience.later_steps import learning_activity
from app.experiments import audit, tallies
from app.experiments.allocations import AllocationTable
from app.experiments.context.segments import Segment
from app.experiments.design import Design, settings_of
from app.experiments.store import find_experiment
from app.proposals.content import content_of, latest_proposal
from app.runtime import now, per_app
from models import BatchPolicy, Experiment, LearningRun, Proposal, Tally, db
from models.experiments import KEEPS_LEARNING


def learning_failures() -> dict[int, str | None]:
    """Return the cause of failure for each experiment that should go on learning, but whose latest run failed."""
    runs = (
        select(func.max(LearningRun.id)).filter_by(experiment_id=Experiment.id).where(LearningRun.status != "running")
    )
    latest = select(runs.scalar_subquery()).select_from(Experiment).where(KEEPS_LEARNING)
    failed = select(LearningRun).where(LearningRun.id.in_(db.session.scalars(latest).all())).filter_by(status="failed")
    return {run.experiment_id: run.note for run in db.session.scalars(failed)}


class BatchCounts(NamedTuple):
    started: int
    running: int


def counts_in_batches(experiment_id: int) -> BatchCounts:
    """Count the cases that batches have assigned, apart from void ones and those of a holdout."""
    started, ended = Tally.started - Tally.void, Tally.completed + Tally.failed + Tally.cancelled
    sums = select(func.sum(started), func.sum(started - ended)).filter_by(experiment_id=experiment_id)
    batches = select(BatchPolicy.number).filter_by(experiment_id=experiment_id, holdout=None)
    return BatchCounts(*(int(total or 0) for total in db.session.execute(sums.where(Tally.batch.in_(batches))).one()))


def reported_proposal(experiment: Experiment) -> Proposal | None:
    """Return the proposal whose figures are shown: the latest or, after a decision, the latest before it."""
    if decision := audit.latest_entry(experiment.id, "decided"):
        earlier = select(Proposal).where(Proposal.experiment_id == experiment.id, Proposal.created_at <= decision.at)
        return db.session.scalar(earlier.order_by(Proposal.id.desc()).limit(1))
    return latest_proposal(experiment.id)


def has_news_since(proposal: Proposal) -> bool:
    """Whether a case in a batch has started or ended since the time that the proposal's figures are as of."""
    experiment = find_experiment(proposal.experiment_id)
    is_unseen = tallies.changed_between(experiment.id, proposal.as_of, now(), in_batches=True)
    return is_unseen or learning_activity(experiment) != proposal.activity


def served_by_batch(experiment: Experiment, batches: int) -> dict[int, list[int]]:
    """Return how many instances each variant got in each of the latest batches."""
    served: dict[int, list[int]] = {}
    latest = select(Tally).where(Tally.experiment_id == experiment.id, Tally.batch > max(0, experiment.batch - batches))
    for tally in db.session.scalars(latest.where(Tally.started > 0).order_by(Tally.batch)):
        served.setdefault(tally.batch, [0] * len(settings_of(experiment).variants))[tally.variant] = tally.started
    return served


def approved_by_batch(experiment: Experiment, design: Design, segment: int, batches: int) -> dict[int, list[float]]:
    """Return one segment's approved probabilities in each of the latest batches that treated all its cases alike."""
    policies = select(BatchPolicy.number, BatchPolicy.rules, BatchPolicy.allocation).filter_by(
        experiment_id=experiment.id
    )
    latest = policies.where(BatchPolicy.number > experiment.batch - batches).order_by(BatchPolicy.number)
    served = {number: _shares(design, rules, table)[segment] for number, rules, table in db.session.execute(latest)}
    return {number: rows[0] for number, rows in served.items() if len(rows) == 1}


def batch_shares(experiment_id: int, design: Design, number: int) -> list[AllocationTable]:
    """For each segment, return the shares that a batch gave its cases. Before the first, all got the default."""
    policy = db.session.get(BatchPolicy, (experiment_id, number))
    if policy is None:
        return [[[float(variant == design.default) for variant in range(len(design.variants))]]] * design.segments.count
    return _shares(design, policy.rules, policy.allocation)


def _shares(design: Design, rules: list[Segment] | None, allocation: AllocationTable) -> list[AllocationTable]:
    """A segment has several rows if the batch's rules divided its cases."""
    overlaps = design.segments.overlaps(design.with_rules(rules).segments)
    allocation = design.fitted(allocation)
    return [[allocation[row] for row in rows] for rows in overlaps]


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
