"""Reading a proposal, and answering it: approve, reject or decide."""

from flask import flash, request
from flask.typing import ResponseReturnValue

from app.console.proposal import parameter_inputs
from app.console.proposal.sheet import Sheet, SheetPage, percentages
from app.console.shared.charts import reward_range
from app.console.shared.experiment_layout import layout_context
from app.console.shared.forms import Form
from app.console.shared.pages import current_user, go_to, page
from app.console.shared.sentences import decision_headline, proposal_headline
from app.experiments.allocations import AllocationRow, WinnerRow
from app.experiments.design import Design
from app.experiments.parameters import approved_gaussians
from app.experiments.store import find_experiment, find_proposal
from app.lifecycle import decisions
from app.proposals import approvals
from app.proposals.content import content_of, latest_proposal, proposed_design, proposed_table
from app.proposals.meanwhile import answer_to, later_rejection
from app.proposals.what_if import WhatIf, WhatIfView, what_if
from app.reporting import progress
from models import Experiment, Proposal

# Only these are read from the query string, so that a link cannot smuggle in edits.
BROWSING = ("find", "show", "page", "turn_to", "listing")


@page("GET /proposals/<id:proposal_id>", "viewer")
def proposal(proposal_id: int) -> ResponseReturnValue:
    found = find_proposal(proposal_id)
    form = Form({name: request.args.get(name, "") for name in BROWSING} | {"batch_size": found.batch_size})
    deciding = found.kind == "final" or _can_decide(find_experiment(found.experiment_id), found)
    if form.is_draft:  # Its inputs mean what they meant when it was sent.
        deciding = form.value("deciding") == "yes"
    return _show(proposal_id, form, _sheet(found, form, deciding), deciding)


@page("POST /proposals/<id:proposal_id>", "admin")
def answer_proposal(proposal_id: int) -> ResponseReturnValue:
    """Estimate, approve, reject or decide. A form without an action only pages or filters the sheet."""
    found, form, estimate = find_proposal(proposal_id), Form(), None
    # The form says what its inputs mean: the experiment may have moved on since it was opened.
    deciding, experiment_id = form.value("deciding") == "yes", found.experiment_id
    design, sheet = proposed_design(found), _sheet(found, form, deciding)
    with form.checking():
        match form.value("action"), deciding:
            case "estimate", False:
                estimate = what_if(proposal_id, WhatIf(allocation=_allocation(design, sheet)))
            case "approve", False:
                approval = form.parse(
                    approvals.Approval, allocation=_allocation(design, sheet) if sheet.edits else None
                )
                policy = approvals.approve(proposal_id, approval, current_user().actor)
                flash(f"Batch {policy.number} is approved.")
                return go_to(".results", experiment_id=experiment_id)
            case "reject", _:
                approvals.reject(proposal_id, form.parse(approvals.Remark), current_user().actor)
                flash("The proposal is rejected.")
                return go_to(".results", experiment_id=experiment_id)
            case "decide", True:
                decision = form.parse(decisions.Decision, proposal_id=proposal_id, winners=_winners(design, sheet))
                decisions.decide(experiment_id, decision, current_user().actor)
                flash("The decision is in force.")
                return go_to(".report", experiment_id=experiment_id)
    return _show(proposal_id, form, sheet, deciding, estimate)


def _sheet(proposal: Proposal, form: Form, deciding: bool) -> Sheet:
    design, content = proposed_design(proposal), content_of(proposal)
    before = progress.batch_shares(proposal.experiment_id, design, proposal.after_batch)
    if deciding:
        proposed = [[str(design.variants.index(row["recommended"]))] for row in content["allocation"]]
    else:
        proposed = [percentages(row) for row in proposed_table(content)]
    for texts, row in zip(proposed, content["allocation"], strict=True):
        texts += parameter_inputs.proposed_texts(design, row, deciding)
    return Sheet(form, content["allocation"], before, proposed, in_order=design.has_rules)


def _allocation(design: Design, sheet: Sheet) -> list[AllocationRow]:
    table, edits = sheet.allocation(), parameter_inputs.typed_edits(design, sheet)
    return [
        AllocationRow(segment=labels, probabilities=dict(zip(design.variants, row, strict=True)), parameters=edited)
        for labels, row, edited in zip(design.segments.labels, table, edits, strict=True)
    ]


def _winners(design: Design, sheet: Sheet) -> list[WinnerRow]:
    choices = sheet.choices()
    values = parameter_inputs.typed_values(design, sheet, choices)
    return [
        WinnerRow(segment=labels, variant=design.variants[choice], parameters=chosen)
        for labels, choice, chosen in zip(design.segments.labels, choices, values, strict=True)
    ]


def _can_approve(experiment: Experiment, proposal: Proposal) -> bool:
    is_current = experiment.state == "running" and proposal.after_batch == experiment.batch
    is_unanswered = proposal.status in ("open", "superseded") and not later_rejection(proposal)
    return is_current and proposal.kind == "batch" and is_unanswered


def _can_decide(experiment: Experiment, proposal: Proposal) -> bool:
    """In cool-off, a person decides on the final proposal, or on the latest one if they will not wait for it."""
    return experiment.state == "cool_off" and proposal is latest_proposal(experiment.id)


def _show(
    proposal_id: int, form: Form, sheet: Sheet, deciding: bool, estimate: WhatIfView | None = None
) -> ResponseReturnValue:
    found = find_proposal(proposal_id)
    experiment, shown = find_experiment(found.experiment_id), SheetPage(sheet)
    design = proposed_design(found)
    if deciding:
        headline = decision_headline(design, [row["recommended"] for row in sheet.rows])
    else:
        headline = proposal_headline(design, sheet.rows, found.batch_size)
    evidence = [each for segment in shown.segments for each in sheet.rows[segment]["evidence"].values()]
    return form.render(
        "proposal/page.html",
        **layout_context(experiment) | {"design": design},
        proposal=found,
        headline=headline,
        impact=content_of(found)["impact"],
        warnings=content_of(found)["warnings"],
        answer=answer_to(found),
        deciding=deciding,
        editable=current_user().is_admin and (_can_decide if deciding else _can_approve)(experiment, found),
        sheet=sheet,
        shown=shown,
        parameter_inputs=list(parameter_inputs.inputs(design, deciding)),
        plain_names=parameter_inputs.PLAIN_NAMES,
        gaussians_before=approved_gaussians(experiment.id, design, found.after_batch),
        has_evidence=any(each["started"] for row in sheet.rows for each in row["evidence"].values()),
        axis=reward_range(bound for each in evidence for bound in (each["reward_low"], each["reward_high"])),
        estimate=estimate,
        estimate_axis=estimate and _estimate_axis(estimate),
    )


def _estimate_axis(estimate: WhatIfView) -> tuple[float, float]:
    allocations = (estimate["default"], estimate["proposed"], estimate["edited"])
    return reward_range(bound for each in allocations for bound in (each["low"], each["high"]))
