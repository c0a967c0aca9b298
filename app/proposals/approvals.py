"""Approving and rejecting proposals."""

from pydantic import Field

from app.errors import Conflict, InvalidInput
from app.experiments import audit
from app.experiments.allocations import SUM_TOLERANCE, Allocation, AllocationTable, allocation_table
from app.experiments.design import Design
from app.experiments.parameters import edited_gaussians
from app.experiments.policies import require_one_row_for_windows, start_policy, without
from app.experiments.settings import BatchSize
from app.experiments.store import find_proposal, locked_experiment, require_live, require_state
from app.fields import Comment, Input
from app.proposals.content import (
    content_of,
    proposed_design,
    proposed_gaussians,
    proposed_table,
    supersede_open_proposal,
)
from app.proposals.flags import flags_by_segment
from app.proposals.meanwhile import (
    answer_text,
    later_rejection,
    require_answerable,
    require_no_new_flag,
    require_none_retired,
)
from models import BatchPolicy, Experiment, Proposal


class Remark(Input):
    comment: Comment | None = None


class Approval(Remark):
    """What is left out is taken from the proposal."""

    until_next: bool = Field(
        False,
        description="The shares serve until the next approval. A variant that is flagged loses its share at once.",
    )
    batch_size: BatchSize | None = Field(None, description="With `until_next`, a run follows every so many cases.")
    allocation: Allocation | None = None


def approve(proposal_id: int, approval: Approval, actor: str) -> BatchPolicy:
    with locked_experiment(find_proposal(proposal_id).experiment_id) as experiment:
        proposal = find_proposal(proposal_id)
        require_state(experiment, "running")
        require_answerable(experiment, proposal)
        if proposal.kind == "final":
            raise Conflict("A final proposal leads to a decision, not to a batch; read the latest proposal")
        if rejected := later_rejection(proposal):
            raise Conflict(f"Meanwhile, {answer_text(rejected)}; read the latest proposal")
        return start_batch(experiment, proposed_design(proposal), proposal, approval, actor)


def reject(proposal_id: int, remark: Remark, actor: str) -> Proposal:
    with locked_experiment(find_proposal(proposal_id).experiment_id) as experiment:
        proposal = find_proposal(proposal_id)
        require_live(experiment)
        require_answerable(experiment, proposal)
        proposal.status = "rejected"
        audit.record(experiment, actor, "proposal_rejected", proposal_id=proposal.id, comment=remark.comment)
    return proposal


def approve_if_automatic(experiment: Experiment, design: Design, proposal: Proposal) -> None:
    if design.automatic and proposal.kind == "batch":
        start_batch(experiment, design, proposal, Approval(), audit.AUTOMATIC_APPROVAL)


def start_batch(
    experiment: Experiment, design: Design, proposal: Proposal, approval: Approval, actor: str
) -> BatchPolicy:
    proposed = proposed_table(content_of(proposal))
    table = proposed if approval.allocation is None else allocation_table(design, approval.allocation)
    require_one_row_for_windows(design, table, "give every segment the same shares", "allocation")
    require_none_retired(design, table)
    require_no_new_flag(design, proposal, table)
    if approval.until_next:
        table = _without_flagged(design, proposal, table)
    suggested = proposed_gaussians(content_of(proposal))
    gaussians = edited_gaussians(design, suggested, approval.allocation or [])
    supersede_open_proposal(experiment)
    proposal.status = "approved"
    policy = start_policy(
        experiment,
        design,
        table,
        actor,
        proposal_id=proposal.id,
        size=approval.batch_size or proposal.batch_size,
        until_next=approval.until_next,
        parameters=gaussians if design.continuous else None,
    )
    edits = [
        {
            "segment": segment,
            "proposed": dict(zip(design.variants, before, strict=True)),
            "approved": dict(zip(design.variants, after, strict=True)),
        }
        | ({"proposed_parameters": old, "approved_parameters": new} if old != new else {})
        for segment, before, after, old, new in zip(
            design.segments.labels, proposed, table, suggested, gaussians, strict=True
        )
        if before != after or old != new
    ]
    audit.record(
        experiment,
        actor,
        "proposal_approved",
        proposal_id=proposal.id,
        batch=policy.number,
        batch_size=policy.size,
        until_next=policy.until_next,
        proposed_batch_size=proposal.batch_size,
        edits=edits,
        comment=approval.comment,
        **({"rules": design.rules} if design.has_rules else {}),
    )
    return policy


def _without_flagged(design: Design, proposal: Proposal, table: AllocationTable) -> AllocationTable:
    """Shares that serve without end give a flagged variant nothing, not even the least share that a batch would."""
    content = content_of(proposal)
    barred = flags_by_segment(design, content)
    for shares, proposed, variants in zip(table, proposed_table(content), barred, strict=True):
        if raised := [each for each in variants if shares[each] > proposed[each] + SUM_TOLERANCE]:
            raise InvalidInput(
                f"“{design.variants[raised[0]]}” is flagged, so it cannot serve until the next approval. To try it"
                " again, approve a batch of limited size",
                "until_next",
            )
    return without(table, barred, design.default)
