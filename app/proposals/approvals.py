"""Approving and rejecting proposals."""

from app.errors import Conflict, InvalidInput
from app.experiments import audit
from app.experiments.allocations import Allocation, allocation_table
from app.experiments.design import Design
from app.experiments.parameters import edited_gaussians
from app.experiments.settings import BatchSize
from app.experiments.store import find_proposal, locked_experiment, require_state
from app.fields import Comment, Input
from app.proposals.content import (
    content_of,
    proposed_design,
    proposed_gaussians,
    proposed_table,
    supersede_open_proposal,
)
from app.proposals.meanwhile import answer_text, later_rejection, require_answerable, require_no_new_flag
from app.runtime import now
from models import BatchPolicy, Experiment, Proposal, db


class Remark(Input):
    comment: Comment | None = None


class Approval(Remark):
    """What is left out is taken from the proposal."""

    batch_size: BatchSize | None = None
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
        require_state(experiment, "running", "cool_off")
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
    if design.settings.shared_capacity and any(row != table[0] for row in table):
        raise InvalidInput(
            "With shared capacity a window has one variant for all cases, so give every segment the same shares",
            "allocation",
        )
    require_no_new_flag(design, proposal, table)
    suggested = proposed_gaussians(content_of(proposal))
    gaussians = edited_gaussians(design, suggested, approval.allocation or [])
    supersede_open_proposal(experiment)
    proposal.status = "approved"
    experiment.batch, experiment.batch_in_force = experiment.batch + 1, True
    policy = BatchPolicy(
        experiment_id=experiment.id,
        number=experiment.batch,
        proposal_id=proposal.id,
        approved_at=now(),
        approved_by=actor,
        size=approval.batch_size or proposal.batch_size,
        allocation=table,
        rules=design.rules,
        parameters=gaussians if design.continuous else None,
    )
    db.session.add(policy)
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
        proposed_batch_size=proposal.batch_size,
        edits=edits,
        comment=approval.comment,
        **({"rules": design.rules} if design.has_rules else {}),
    )
    return policy
