"""Reading and answering proposals."""

from app.api.endpoints import ADMINS, MEGABYTE, VIEWERS, endpoint
from app.experiments.store import find_proposal
from app.fields import Id
from app.paging import Page, PageQuery
from app.proposals import approvals
from app.proposals.approvals import Approval, Remark
from app.proposals.what_if import WhatIf, WhatIfView, what_if
from app.reporting import records
from app.reporting.records import PolicyView, ProposalSummary, ProposalView

MAX_ALLOCATION_BYTES = 32 * MEGABYTE  # Room for the largest proposal, sent back with its evidence.


@endpoint("GET /experiments/{experiment_id}/proposal", VIEWERS)
def get_open_proposal(experiment_id: Id) -> ProposalView:
    """Read the open proposal."""
    return records.open_proposal_view(experiment_id)


@endpoint("GET /experiments/{experiment_id}/proposals", VIEWERS)
def list_proposals(experiment_id: Id, query: PageQuery) -> Page[ProposalSummary]:
    """List an experiment's proposals."""
    return records.list_proposals(experiment_id, query)


@endpoint("GET /proposals/{proposal_id}", VIEWERS)
def get_proposal(proposal_id: Id) -> ProposalView:
    """Read a proposal."""
    return records.proposal_view(find_proposal(proposal_id))


@endpoint("POST /proposals/{proposal_id}/approve", ADMINS, 201, max_bytes=MAX_ALLOCATION_BYTES)
def approve(proposal_id: Id, body: Approval, actor: str) -> PolicyView:
    """Approve a proposal, perhaps edited. The new batch replaces what is left of a running one.

    An older proposal gets 409 if another has been approved since, if a later one was rejected, or if it would promote a
    variant that the latest one flags. With open attributes, `allocation` has a row for each of the proposal's rules.
    """
    return records.policy_view(approvals.approve(proposal_id, body, actor))


@endpoint("POST /proposals/{proposal_id}/reject", ADMINS)
def reject(proposal_id: Id, body: Remark, actor: str) -> ProposalView:
    """Reject a proposal. A running batch carries on.

    It gets 409 if another proposal has been approved since this one was written.
    """
    return records.proposal_view(approvals.reject(proposal_id, body, actor))


@endpoint("POST /proposals/{proposal_id}/what-if", VIEWERS, max_bytes=MAX_ALLOCATION_BYTES)
def estimate_allocation(proposal_id: Id, body: WhatIf) -> WhatIfView:
    """Estimate the reward of an edited allocation, from the proposal's evidence. It changes nothing.

    It rests on the parameter values that were served, so edits to a mean or a scale do not move it.
    """
    return what_if(proposal_id, body)
