"""Changes an experiment's settings, and moves it between its states: running, cool-off, decided and stopped."""

from typing import Annotated

from pydantic import Field

from app.errors import Conflict
from app.experiments import audit
from app.experiments.allocations import WinnerRow, chosen_winners, require_every_segment
from app.experiments.context.segments import MAX_SEGMENTS
from app.experiments.design import settings_of
from app.experiments.parameters import decide_values
from app.experiments.settings import SettingsChange, StoredSettings
from app.experiments.store import locked_experiment, open_proposal, require_state
from app.fields import Id, parse
from app.proposals.approvals import Remark
from app.proposals.content import content_of, latest_design, proposed_gaussians, supersede_open_proposal
from app.proposals.meanwhile import require_latest
from app.runtime import now
from models import Experiment
from models.experiments import OPEN_STATES, State


class Decision(Remark):
    """A segment that `winners` leaves out gets the variant that the final proposal recommends.

    With open attributes, the segments are the rules of the latest proposal.
    """

    winners: Annotated[list[WinnerRow], Field(max_length=MAX_SEGMENTS, fail_fast=True)] | None = None
    proposal_id: Id | None = Field(None, description="The proposal that you read. It must still be the latest.")


def change_settings(experiment_id: int, change: SettingsChange, actor: str) -> Experiment:
    with locked_experiment(experiment_id) as experiment:
        require_state(experiment, "running", "cool_off")
        before = settings_of(experiment).model_dump(mode="json")
        given = change.model_dump(exclude_none=True) | change.model_dump(include={"cost_per_day"}, exclude_unset=True)
        after = {name: value for name, value in given.items() if value != before[name]}
        if not after:
            return experiment
        parse(StoredSettings, before | after)  # A new value may not go with the other settings.
        experiment.settings = before | after
        audit.record(experiment, actor, "settings_changed", before={name: before[name] for name in after}, after=after)
        if after.keys() - {"name"}:
            supersede_open_proposal(experiment)
            _learn_soon(experiment)
    return experiment


def cool_off(experiment_id: int, remark: Remark, actor: str) -> Experiment:
    with locked_experiment(experiment_id) as experiment:
        if experiment.state != "cool_off":
            require_state(experiment, "running")
            if experiment.quantiles is None:
                raise Conflict("The experiment is still observing its history, so there is nothing to decide", "state")
            _move(experiment, "cool_off", actor, "cool_off_started", comment=remark.comment)
    return experiment


def resume(experiment_id: int, remark: Remark, actor: str) -> Experiment:
    """Call off the cool-off. The default variant is served until the next approval."""
    with locked_experiment(experiment_id) as experiment:
        require_state(experiment, "cool_off")
        _move(experiment, "running", actor, "cool_off_called_off", comment=remark.comment)
    return experiment


def stop(experiment_id: int, remark: Remark, actor: str) -> Experiment:
    with locked_experiment(experiment_id) as experiment:
        if experiment.state != "stopped":
            _move(experiment, "stopped", actor, "stopped", comment=remark.comment)
    return experiment


def decide(experiment_id: int, decision: Decision, actor: str) -> Experiment:
    with locked_experiment(experiment_id) as experiment:
        require_state(experiment, "cool_off")
        if decision.proposal_id is not None:
            require_latest(experiment, decision.proposal_id)
        design, final = latest_design(experiment), open_proposal(experiment.id)
        if final is None and decision.winners is None:
            raise Conflict(
                f"There is no final proposal yet; wait for it, or name a winner for each {design.segments.noun}",
                "winners",
            )
        rows = content_of(final)["allocation"] if final else []
        recommended = {segment: design.variants.index(row["recommended"]) for segment, row in enumerate(rows)}
        winners = recommended | chosen_winners(design, decision.winners or [])
        require_every_segment(design, winners, "winners")
        experiment.winners = [winners[segment] for segment in range(design.segments.count)]
        experiment.rules = design.rules
        values = decide_values(
            experiment, design, proposed_gaussians(content_of(final)) if final else [], decision.winners or []
        )
        if final:
            final.status = "approved"
        chosen = [
            {"segment": labels, "variant": design.variants[winners[s]], "recommended": winners[s] == recommended.get(s)}
            | values[s]
            for s, labels in enumerate(design.segments.labels)
        ]
        basis = {"proposal_id": final.id} if final else {"proposal_id": decision.proposal_id, "early": True}
        _move(experiment, "decided", actor, "decided", **basis, winners=chosen, comment=decision.comment)
    return experiment


def _move(experiment: Experiment, state: State, actor: str, action: str, **details: object) -> None:
    audit.record(experiment, actor, action, before=experiment.state, after=state, **details)
    experiment.state, experiment.batch_in_force = state, False
    supersede_open_proposal(experiment)
    _learn_soon(experiment)


def _learn_soon(experiment: Experiment) -> None:
    if experiment.learning_due_at is not None:
        experiment.learning_due_at = now() if experiment.state in OPEN_STATES else None
