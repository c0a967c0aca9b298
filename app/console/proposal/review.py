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
from app.demo.live_demo import demo_clock
from app.errors import InvalidInput
from app.experiments.allocations import AllocationRow, WinnerRow
from app.experiments.design import Design
from app.experiments.pace import suggested_batch_size
from app.experiments.parameters import approved_gaussians
from app.experiments.policies import holdout_of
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
    experiment = find_experiment(found.experiment_id)
    form = Form({name: request.args.get(name, "") for name in BROWSING} | _first_answer(experiment, found))
    deciding = found.kind == "final" or _can_decide(experiment, found)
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
                until_next = form.value("lasts") == "until_next"
                approval = form.parse(
                    approvals.Approval,
                    allocation=_allocation(design, sheet) if sheet.edits else None,
                    until_next=until_next,
                    **({"batch_size": None} if until_next else {}),
                )
                policy = approvals.approve(proposal_id, approval, current_user().actor)
                flash(f"Batch {policy.number} is approved.")
                return go_to(".results", experiment_id=experiment_id)
            case "reject", _:
                approvals.reject(proposal_id, form.parse(approvals.Remark), current_user().actor)
                flash("The proposal is rejected.")
                return go_to(".results", experiment_id=experiment_id)
            case "decide", True:
                decision = form.parse(
                    decisions.Decision, proposal_id=proposal_id, winners=_winners(design, sheet), holdout=_holdout(form)
                )
                decisions.decide(experiment_id, decision, current_user().actor)
                flash("The decision is in force.")
                return go_to(".report", experiment_id=experiment_id)
    return _show(proposal_id, form, sheet, deciding, estimate)


def _first_answer(experiment: Experiment, proposal: Proposal) -> dict[str, object]:
    """A demo's clock waits at the end of each batch, so its batches are limited."""
    is_demo, holdout = demo_clock(experiment.id) is not None, holdout_of(experiment)
    return {
        "lasts": "limited" if is_demo else "until_next",
        "batch_size": proposal.batch_size if is_demo else suggested_batch_size(experiment.id) or proposal.batch_size,
        "holdout": holdout and round(100 * holdout, 6),
    }


def _holdout(form: Form) -> float:
    percent, most = form.number("holdout", at_most=100) or 0, 100 * decisions.MAX_HOLDOUT
    if not 0 <= percent <= most:
        raise InvalidInput(f"Enter a percentage from 0 to {most:g}", "holdout")
    return percent / 100


def _first_choices(proposal: Proposal, design: Design) -> list[int]:
    """What is recommended or, when a decision is changed, each winner against which nothing speaks."""
    experiment, rows = find_experiment(proposal.experiment_id), content_of(proposal)["allocation"]
    recommended = [design.variants.index(row["recommended"]) for row in rows]
    if not (experiment.winners and proposal.status == "open" and experiment.rules == design.rules):
        return recommended
    served = zip(experiment.winners, recommended, rows, strict=True)
    return [other if row["evidence"][design.variants[winner]]["flags"] else winner for winner, other, row in served]


def _sheet(proposal: Proposal, form: Form, deciding: bool) -> Sheet:
    design, content = proposed_design(proposal), content_of(proposal)
    before = progress.batch_shares(proposal.experiment_id, design, proposal.after_batch)
    if deciding:
        proposed = [[str(choice)] for choice in _first_choices(proposal, design)]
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
    if experiment.state == "decided":
        return proposal.status == "open"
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
        headline = proposal_headline(design, sheet.rows)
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
