"""What becomes of a run's findings.

Each function runs under the experiment's lock, and returns the proposal that it offers or the reason for offering none.
"""

from app.learning.report.explanation import fault_text
from app.proposals.approvals import approve_if_automatic
from app.proposals.content import add_proposal, content_of, latest_proposal, predates_correction
from app.proposals.flags import doubts, withdraw_flagged
from app.runs.findings import Findings
from app.webhooks.events import queue_messages
from app.webhooks.notices import queue_notice, quoted
from models import Experiment, Proposal


def offer(experiment: Experiment, findings: Findings, activity: int) -> Proposal:
    design = findings.design
    withdrawn = withdraw_flagged(experiment, findings.content)  # It comes first, so that the proposal follows on it.
    proposal = _add(experiment, findings, activity)
    if withdrawn:
        names, default = " and ".join(map(quoted, withdrawn)), quoted(design.variants[design.default])
        sentence = f"Where it is flagged, the share of {names} has moved to {default}."
        queue_notice(experiment, "share_withdrawn", experiment.batch, sentence, {"variants": withdrawn}, proposal.id)
    approve_if_automatic(experiment, design, proposal)
    queue_messages(experiment, design, proposal)
    return proposal


def interim_figures(experiment: Experiment, findings: Findings, activity: int, *, is_repeat: bool) -> str:
    """Keep the figures for the reports to show, as a proposal that nobody is asked to answer."""
    if not is_repeat:
        _add(experiment, findings, activity).status = "superseded"
    if not findings.awaited:
        return "The experiment is stopped, so only its figures were brought up to date"
    which = "instances that run or have yet to report metrics" if findings.design.metrics else "running instances"
    expected = f"{findings.final_expected_at:%Y-%m-%d}"
    return f"The final proposal is expected about {expected}, and waits for {which}: {findings.awaited:,}"


def after_decision(experiment: Experiment, findings: Findings, activity: int, *, on_request: bool) -> Proposal | str:
    """Unasked, offer a proposal only if a winner has a new flag, or if the open one's flags or data have changed."""
    latest, raised = latest_proposal(experiment.id), doubts(experiment, findings.content)
    known = doubts(experiment, content_of(latest)) if latest else []
    new = [doubt for doubt in raised if doubt not in known]
    if not (
        on_request or new or (latest and latest.status == "open" and (raised != known or predates_correction(latest)))
    ):
        return "Nothing new speaks against the decision"
    proposal = _add(experiment, findings, activity)
    if new:
        faults = "; ".join(f"{quoted(variant)} {fault_text(flag, quoted)}" for variant, flag in new)
        sentence = f"Compared with the default, {faults}. It is served until you change the decision or roll it back."
        queue_notice(experiment, "winner_turned_bad", proposal.id, sentence, proposal_id=proposal.id)
    return proposal


def _add(experiment: Experiment, findings: Findings, activity: int) -> Proposal:
    return add_proposal(experiment, findings.kind, findings.content, findings.as_of, activity)
