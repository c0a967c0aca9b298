"""What has happened since a proposal was written. A person who answers it must not undo that unknowingly."""

from sqlalchemy import select

from app.errors import Conflict
from app.experiments import audit
from app.experiments.allocations import SUM_TOLERANCE, AllocationTable
from app.experiments.context.wording import segment_text
from app.experiments.design import Design
from app.experiments.store import find_proposal
from app.proposals.content import content_of, latest_proposal, proposed_design
from models import AuditEntry, BatchPolicy, Experiment, Proposal, db


def answer_to(proposal: Proposal) -> AuditEntry | None:
    actions = {
        "approved": "decided" if proposal.kind == "final" else "proposal_approved",
        "rejected": "proposal_rejected",
    }
    action = actions.get(proposal.status)
    return audit.latest_entry(proposal.experiment_id, action, proposal.id) if action else None


def answer_text(proposal: Proposal) -> str:
    entry = answer_to(proposal)
    who_and_when = f" by {entry.actor.split(':', 1)[-1]} at {entry.at:%Y-%m-%d %H:%M} UTC" if entry else ""
    return f"proposal {proposal.id} was {proposal.status}{who_and_when}"


def later_rejection(proposal: Proposal) -> Proposal | None:
    later = select(Proposal).where(Proposal.experiment_id == proposal.experiment_id, Proposal.id > proposal.id)
    return db.session.scalar(later.filter_by(status="rejected").order_by(Proposal.id.desc()).limit(1))


def require_answerable(experiment: Experiment, proposal: Proposal) -> None:
    if proposal.status in ("approved", "rejected"):
        raise Conflict(f"This proposal was already {proposal.status}")
    if proposal.after_batch != experiment.batch:
        policy = db.session.get_one(BatchPolicy, (experiment.id, experiment.batch))
        if (approved := find_proposal(policy.proposal_id)).after_batch + 1 != policy.number:
            raise Conflict(f"Meanwhile, batch {policy.number} changed what is served; read the latest proposal")
        raise Conflict(f"Meanwhile, {answer_text(approved)}, as batch {experiment.batch}; read the latest proposal")


def require_none_retired(design: Design, table: AllocationTable) -> None:
    if key := next((design.variants[each] for each in design.retired if any(row[each] for row in table)), None):
        raise Conflict(f"Meanwhile, “{key}” was retired; read the latest proposal")


def require_no_new_flag(design: Design, proposal: Proposal, table: AllocationTable) -> None:
    """Refuse to give a variant more cases than the latest proposal does, if that has a flag that this one lacked."""
    latest = latest_proposal(proposal.experiment_id)
    if latest is None or latest is proposal:
        return
    latest_rows, overlaps = content_of(latest)["allocation"], design.segments.overlaps(proposed_design(latest).segments)
    rows = zip(content_of(proposal)["allocation"], overlaps, table, strict=True)
    for read, current, shares in ((read, latest_rows[each], shares) for read, now, shares in rows for each in now):
        for variant, share in zip(design.variants, shares, strict=True):
            new_flags = set(current["evidence"][variant]["flags"]) - set(read["evidence"][variant]["flags"])
            if new_flags and share > current["probabilities"][variant] + SUM_TOLERANCE:
                where = segment_text(current["segment"], len(latest_rows))
                raise Conflict(
                    f"Meanwhile, proposal {latest.id} flagged “{variant}” ({where}) as"
                    " clearly worse than the default, and this one would promote it; read the latest proposal"
                )


def require_latest(experiment: Experiment, proposal_id: int) -> None:
    latest = latest_proposal(experiment.id)
    if latest and latest.id != proposal_id:
        raise Conflict(
            f"The latest is now proposal {latest.id}, from {latest.created_at:%Y-%m-%d %H:%M} UTC; read it before you"
            " decide",
            "proposal_id",
        )
