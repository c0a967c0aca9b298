"""Deciding what a process serves from now on, changing that decision, and rolling it back."""

from typing import Annotated, Any, NamedTuple

from pydantic import Field

from app.errors import Conflict
from app.experiments.allocations import WinnerRow, chosen_winners, require_every_segment
from app.experiments.context.segments import MAX_SEGMENTS
from app.experiments.design import Design, design_of
from app.experiments.parameters import Gaussians, Values, approved_gaussians, decided_values, values_without_noise
from app.experiments.policies import holdout_of, require_one_row_for_windows, start_policy
from app.experiments.store import locked_experiment, open_proposal, require_live, require_state
from app.fields import Id
from app.learning.parameters.noise import Gaussian
from app.lifecycle.transitions import move
from app.proposals.approvals import Remark
from app.proposals.content import content_of, latest_design, latest_proposal, proposed_gaussians
from app.proposals.meanwhile import require_latest
from app.runtime import now
from models import Experiment, Proposal

MAX_HOLDOUT = 0.5


class Decision(Remark):
    """A segment that `winners` leaves out gets what the open final proposal recommends, or else keeps its winner.

    With open attributes, the segments are the rules of the latest proposal, or those of the decision that is changed.
    """

    winners: Annotated[list[WinnerRow], Field(max_length=MAX_SEGMENTS, fail_fast=True)] | None = None
    holdout: float | None = Field(
        None,
        ge=0,
        le=MAX_HOLDOUT,
        description="The share of cases that stays on the default, so that learning goes on. Default: as it is.",
    )
    proposal_id: Id | None = Field(None, description="The proposal that you read. It must still be the latest.")


class Outcome(NamedTuple):
    """What a decision serves, by segment."""

    design: Design
    winners: list[int]
    values: list[Values]
    holdout: float


def decide(experiment_id: int, decision: Decision, actor: str) -> Experiment:
    with locked_experiment(experiment_id) as experiment:
        require_state(experiment, "cool_off", "decided")
        require_live(experiment)
        if decision.proposal_id is not None:
            require_latest(experiment, decision.proposal_id)
        final, rows, before = open_proposal(experiment.id), decision.winners or [], _outcome_of(experiment)
        standing = None if final else before  # An open proposal takes the place of the decision as the basis.
        design = standing.design if standing else latest_design(experiment)
        if not (final or before) and decision.winners is None:
            raise Conflict(
                f"There is no final proposal yet; wait for it, or name a winner for each {design.segments.noun}",
                "winners",
            )
        recommended = _recommended(design, final) if final else {}
        kept = dict(enumerate(standing.winners)) if standing else {}
        chosen = kept | recommended | chosen_winners(design, rows)
        require_every_segment(design, chosen, "winners")
        winners = [chosen[segment] for segment in range(design.segments.count)]
        means = (
            proposed_gaussians(content_of(final))
            if final
            else approved_gaussians(experiment.id, design, experiment.batch)
        )
        suggested = [
            standing.values[segment]
            if standing and standing.winners[segment] == winner
            else values_without_noise(design, winner, means[segment])
            for segment, winner in enumerate(winners)
        ]
        holdout = decision.holdout if decision.holdout is not None else before.holdout if before else 0
        outcome = Outcome(design, winners, decided_values(design, winners, suggested, rows), holdout)
        if outcome == standing:
            return experiment
        audited = _audited(outcome)
        for segment, row in enumerate(audited):
            row["recommended"] = winners[segment] == recommended.get(segment)
            if suggested[segment] != outcome.values[segment]:
                row["proposed_parameters"] = suggested[segment]
        if final:
            final.status = "approved"
        basis = {"proposal_id": final.id} if final else {"proposal_id": decision.proposal_id, "early": not before}
        _serve(experiment, outcome, actor, **basis, winners=audited, comment=decision.comment)
    return experiment


def roll_back(experiment_id: int, remark: Remark, actor: str) -> Experiment:
    """Serve the default as it was before the experiment. Unlike after a stop, another decision can follow."""
    with locked_experiment(experiment_id) as experiment:
        require_state(experiment, "decided")
        require_live(experiment)
        design = design_of(experiment).with_rules(None)
        segments, values = design.segments.count, values_without_noise(design, design.default, {})
        outcome = Outcome(design, [design.default] * segments, [values] * segments, holdout=0)
        audited = [row | {"recommended": False} for row in _audited(outcome)]
        _serve(experiment, outcome, actor, proposal_id=None, rolled_back=True, winners=audited, comment=remark.comment)
    return experiment


def _outcome_of(experiment: Experiment) -> Outcome | None:
    if experiment.winners is None:
        return None
    values = experiment.decided_values or [{} for _ in experiment.winners]
    return Outcome(design_of(experiment), experiment.winners, values, holdout_of(experiment) or 0)


def _recommended(design: Design, final: Proposal) -> dict[int, int]:
    return dict(enumerate(design.variants.index(row["recommended"]) for row in content_of(final)["allocation"]))


def _audited(outcome: Outcome) -> list[dict[str, Any]]:
    design = outcome.design
    return [
        {"segment": labels, "variant": design.variants[winner]} | ({"parameters": values} if values else {})
        for labels, winner, values in zip(design.segments.labels, outcome.winners, outcome.values, strict=True)
    ]


def _serve(experiment: Experiment, outcome: Outcome, actor: str, **details: object) -> None:
    design = outcome.design
    holdout = outcome.holdout if set(outcome.winners) != {design.default} else 0  # There is nothing to compare.
    if experiment.rules and experiment.rules != design.rules:
        experiment.past_rules = (experiment.past_rules or []) + experiment.rules
    experiment.winners, experiment.rules = outcome.winners, design.rules
    experiment.decided_values = outcome.values if any(outcome.values) else None
    move(experiment, "decided", actor, "decided", **details, **({"holdout": holdout} if holdout else {}))
    if holdout:
        _start_holdout(experiment, outcome, actor)


def _start_holdout(experiment: Experiment, outcome: Outcome, actor: str) -> None:
    """A batch policy serves the decision, so its cases are drawn, counted and learned from like any batch's."""
    design, proposal = outcome.design, latest_proposal(experiment.id)
    assert proposal is not None
    allocation = [[0.0] * len(design.variants) for _ in outcome.winners]
    for shares, winner in zip(allocation, outcome.winners, strict=True):
        shares[design.default] = outcome.holdout
        shares[winner] = 1.0 if winner == design.default else 1 - outcome.holdout
    require_one_row_for_windows(design, allocation, "a holdout needs the same winner in every segment", "holdout")
    gaussians = [_without_noise(design, *each) for each in zip(outcome.winners, outcome.values, strict=True)]
    start_policy(
        experiment,
        design,
        allocation,
        actor,
        proposal_id=proposal.id,
        size=design.settings.batch_size,
        until_next=True,
        holdout=outcome.holdout,
        parameters=gaussians if design.continuous else None,
    )
    experiment.learning_due_at = now()


def _without_noise(design: Design, winner: int, values: Values) -> Gaussians:
    """The winner gets its decided values, and the default those that it had before the experiment."""
    gaussians: Gaussians = {}
    for each in design.continuous:
        mean = values[each.name] if each.variant == design.variants[winner] else each.range.initial
        gaussians.setdefault(each.variant, {})[each.name] = Gaussian(mean=mean, scale=0)
    return gaussians
