"""An experiment's proposals, batch policies, learning runs and audit trail, as the API and the console show them."""

from datetime import datetime
from typing import Any, NotRequired, TypedDict

from sqlalchemy import Select, select

from app.errors import NotFound
from app.experiments import tallies
from app.experiments.context.segments import Segment
from app.experiments.design import Design, design_of
from app.experiments.parameters import Gaussians
from app.experiments.store import find_experiment, open_proposal
from app.lifecycle.corrections import CORRECTED_ONE
from app.paging import Page, PageQuery, paged
from app.proposals.content import ProposalContent, content_of
from app.reporting.corrections import corrected_key
from models import AuditEntry, BatchPolicy, LearningRun, Proposal, db
from models.experiments import ProposalKind, ProposalStatus, RunStatus


class ProposalSummary(TypedDict):
    id: int
    experiment_id: int
    kind: ProposalKind
    status: ProposalStatus
    created_at: datetime
    as_of: datetime
    batch_size: int


class ProposalView(ProposalSummary, ProposalContent):
    pass


class PolicyRow(TypedDict):
    segment: Segment
    probabilities: dict[str, float]
    parameters: NotRequired[Gaussians]


class PolicyView(TypedDict):
    experiment_id: int
    number: int
    proposal_id: int
    approved_at: datetime
    approved_by: str
    batch_size: int
    until_next: bool
    holdout: float | None  # Only if it serves a decision.
    admitted: int
    allocation: list[PolicyRow]


class RunView(TypedDict):
    id: int
    experiment_id: int
    status: RunStatus
    started_by: str
    started_at: datetime
    ended_at: datetime | None
    as_of: datetime
    seed: int | None
    proposal_id: int | None
    note: str | None


class RunResult(RunView):
    """`proposal` is null while observing, and in cool-off while running instances could change it. See `note`."""

    proposal: ProposalView | None


class AuditView(TypedDict):
    id: int
    at: datetime
    actor: str
    action: str
    details: dict[str, Any]


def proposal_summary(proposal: Proposal) -> ProposalSummary:
    return ProposalSummary(
        id=proposal.id,
        experiment_id=proposal.experiment_id,
        kind=proposal.kind,
        status=proposal.status,
        created_at=proposal.created_at,
        as_of=proposal.as_of,
        batch_size=proposal.batch_size,
    )


def proposal_view(proposal: Proposal) -> ProposalView:
    return {**proposal_summary(proposal), **content_of(proposal)}


def open_proposal_view(experiment_id: int) -> ProposalView:
    proposal = open_proposal(find_experiment(experiment_id).id)
    if proposal is None:
        raise NotFound("The experiment has no open proposal")
    return proposal_view(proposal)


def policy_view(policy: BatchPolicy, design: Design | None = None) -> PolicyView:
    design = (design or design_of(find_experiment(policy.experiment_id))).with_rules(policy.rules)
    design = design.with_variants(len(policy.allocation[0]))
    rows = [
        PolicyRow(segment=segment, probabilities=dict(zip(design.variants, row, strict=True)))
        for segment, row in zip(design.segments.labels, policy.allocation, strict=True)
    ]
    if design.continuous:
        for row, gaussians in zip(rows, policy.parameters or (), strict=True):
            row["parameters"] = gaussians
    return PolicyView(
        experiment_id=policy.experiment_id,
        number=policy.number,
        proposal_id=policy.proposal_id,
        approved_at=policy.approved_at,
        approved_by=policy.approved_by,
        batch_size=policy.size,
        until_next=policy.until_next,
        holdout=policy.holdout,
        admitted=tallies.admitted_by(policy),
        allocation=rows,
    )


def run_view(run: LearningRun) -> RunView:
    return RunView(
        id=run.id,
        experiment_id=run.experiment_id,
        status=run.status,
        started_by=run.started_by,
        started_at=run.started_at,
        ended_at=None if run.status == "running" else run.alive_at,
        as_of=run.as_of,
        seed=run.seed,
        proposal_id=run.proposal_id,
        note=run.note,
    )


def run_result(run_id: int) -> RunResult:
    run = db.session.get_one(LearningRun, run_id)
    proposal = proposal_view(db.session.get_one(Proposal, run.proposal_id)) if run.proposal_id else None
    return {**run_view(run), "proposal": proposal}


def audit_view(entry: AuditEntry) -> AuditView:
    details = entry.details | ({"key": corrected_key(entry)} if entry.action == CORRECTED_ONE else {})
    return AuditView(id=entry.id, at=entry.at, actor=entry.actor, action=entry.action, details=details)


def list_proposals(experiment_id: int, query: PageQuery) -> Page[ProposalSummary]:
    return paged(_of(Proposal, experiment_id), Proposal.id, query, proposal_summary)


def list_policies(experiment_id: int, query: PageQuery) -> Page[PolicyView]:
    design = design_of(find_experiment(experiment_id))
    return paged(_of(BatchPolicy, experiment_id), BatchPolicy.number, query, lambda row: policy_view(row, design))


def list_runs(experiment_id: int, query: PageQuery) -> Page[RunView]:
    return paged(_of(LearningRun, experiment_id), LearningRun.id, query, run_view)


def list_audit(experiment_id: int, query: PageQuery) -> Page[AuditView]:
    return paged(_of(AuditEntry, experiment_id), AuditEntry.id, query, audit_view)


def _of(table: type[Any], experiment_id: int) -> Select[Any]:
    return select(table).filter_by(experiment_id=find_experiment(experiment_id).id)
