"""Decides which events a new proposal causes, and queues a notice about each."""

from collections.abc import Iterator

from sqlalchemy import func, select

from app.experiments.design import Design
from app.experiments.policies import serving_policy
from app.experiments.store import remark_on_units
from app.learning.report.explanation import fault_text
from app.proposals.content import content_of, proposed_design
from app.proposals.impact import impact_sentence
from app.proposals.shifts import largest_shift, starves_the_default
from app.webhooks.notices import queue_notice, quoted
from app.webhooks.recipients import receivers_of
from models import AuditEntry, Experiment, Proposal, db

URGENT_SHIFT = 0.2  # A proposal that moves this much of a segment, or of a range, should not wait for a full batch.


def queue_messages(experiment: Experiment, design: Design, proposal: Proposal) -> None:
    """Queue the messages about a new proposal. Call it in the transaction that writes the proposal."""
    if not receivers_of(experiment):
        return
    impact = content_of(proposal)["impact"]
    gain = f"{impact_sentence(impact, design.has_calendar)} " if impact else ""
    for event, occasion, sentence in _news(experiment, design, proposal):
        queue_notice(experiment, event, occasion, gain + sentence, {"impact": impact}, proposal.id)


def _news(experiment: Experiment, design: Design, proposal: Proposal) -> Iterator[tuple[str, object, str]]:
    """Yield each event's name, its occasion and its sentence. An event is sent only once for each occasion."""
    if tripped := _newly_flagged(design, proposal):
        findings = "; ".join(f"{quoted(variant)} {fault_text(flag, quoted)}" for variant, flag in tripped)
        step = "It was taken out of traffic there." if proposal.status == "approved" else "Please review the proposal."
        yield "guardrail_tripped", proposal.id, f"Compared with the default, {findings}. {step}"
    if proposal.status != "open":
        return
    # Newer proposals replace the open one often; people hear once until someone acts.
    last_act = db.session.scalar(select(func.max(AuditEntry.id)).filter_by(experiment_id=experiment.id))
    policy = serving_policy(experiment)
    if proposal.kind == "final":
        yield "final_proposal_ready", last_act, "The final proposal is ready for your decision."
    elif policy is None:
        until_then = f"Until then, every case gets {quoted(design.variants[design.default])}."
        yield (
            "proposal_waiting",
            last_act,
            f"A proposal waits for approval. {until_then}{remark_on_units(experiment.id)}",
        )
    elif len(policy.allocation[0]) < len(design.variants) or largest_shift(design, proposal, policy) >= URGENT_SHIFT:
        yield "proposal_waiting", f"{last_act}-early", "A proposal that differs much from the running batch waits."
    elif starves_the_default(design, proposal, policy):
        default = quoted(design.variants[design.default])
        yield "proposal_waiting", f"{last_act}-early", f"Too few cases get {default} to compare with. A proposal waits."


def _newly_flagged(design: Design, proposal: Proposal) -> list[tuple[str, str]]:
    """The variants and guardrails that are flagged for some cases for which the proposal before did not flag them."""
    if not (flags := _flags(proposal)):
        return []
    earlier = select(Proposal).where(Proposal.experiment_id == proposal.experiment_id, Proposal.id < proposal.id)
    previous = db.session.scalar(earlier.order_by(Proposal.id.desc()).limit(1))
    if previous:
        known, overlaps = _flags(previous), design.segments.overlaps(proposed_design(previous).segments)
        flags = {each for each in flags if any((before, *each[1:]) not in known for before in overlaps[each[0]])}
    return sorted({(variant, flag) for _, variant, flag in flags})


def _flags(proposal: Proposal) -> set[tuple[int, str, str]]:
    return {
        (segment, variant, flag)
        for segment, row in enumerate(content_of(proposal)["allocation"])
        for variant, evidence in row["evidence"].items()
        for flag in evidence["flags"]
    }
