"""Experiments as the API and the console show them."""

from datetime import datetime
from typing import Any, NotRequired, TypedDict, cast

from sqlalchemy import ColumnElement, select

from app.experiments import tallies
from app.experiments.context.segments import Segment
from app.experiments.design import design_of, settings_of
from app.experiments.pace import suggested_batch_size
from app.experiments.parameters import Values
from app.experiments.policies import places_left
from app.experiments.store import find_process, open_proposal, policy_in_force
from app.paging import Page, PageQuery, paged
from app.proposals.impact import Realised
from app.reporting.inherited import InheritedDecision, inherited_decisions
from app.reporting.waiting import WaitingFor, waiting_for
from models import BatchPolicy, Experiment, Proposal, Window, db
from models.experiments import OPEN_STATES, State


class BatchProgress(TypedDict):
    number: int
    size: int
    admitted: int
    places_left: int | None  # None if it serves until the next approval.


class WindowView(TypedDict):
    variant: str
    starts_at: datetime
    ends_at: datetime


class WinnerView(TypedDict):
    segment: Segment
    variant: str
    parameters: NotRequired[Values]


class HistoryView(TypedDict):
    id: int | None
    observe: int | None
    quantiles: list[float] | None


class ExperimentView(TypedDict):
    id: int
    process: str
    name: str
    state: State
    created_at: datetime
    settings: dict[str, Any]
    inherited: list[InheritedDecision] | None  # With `inherits`, what the default stands for. The newest comes first.
    history: HistoryView
    counts: tallies.Counts
    batch: BatchProgress | None
    window: WindowView | None  # With shared capacity, the latest one.
    open_proposal_id: int | None
    waiting_for: WaitingFor | None  # What a person is needed for.
    suggested_batch_size: int | None  # While it runs: enough for a week of its traffic.
    final_proposal_expected_at: datetime | None  # In cool-off, once a run has worked it out.
    winners: list[WinnerView] | None
    holdout: float | None
    realised: Realised | None


def experiment_view(experiment: Experiment) -> ExperimentView:
    policy, proposal, winners = policy_in_force(experiment), open_proposal(experiment.id), None
    if experiment.winners is not None:
        design = design_of(experiment)
        winners = [
            WinnerView(segment=segment, variant=design.variants[winner])
            for segment, winner in zip(design.segments.labels, experiment.winners, strict=True)
        ]
        for row, values in zip(winners, experiment.decided_values or (), strict=False):
            row["parameters"] = values
    return ExperimentView(
        id=experiment.id,
        process=experiment.process.key,
        name=settings_of(experiment).name,
        state=experiment.state,
        created_at=experiment.created_at,
        settings=settings_of(experiment).model_dump(mode="json"),
        inherited=inherited_decisions(experiment),
        history=HistoryView(id=experiment.history_id, observe=experiment.observe, quantiles=experiment.quantiles),
        counts=tallies.counts(experiment.id),
        batch=_progress(experiment, policy) if policy and policy.holdout is None else None,
        window=_latest_window(experiment),
        open_proposal_id=proposal.id if proposal else None,
        waiting_for=waiting_for(experiment),
        suggested_batch_size=suggested_batch_size(experiment.id) if experiment.state == "running" else None,
        final_proposal_expected_at=None if proposal else experiment.final_expected_at,
        winners=winners,
        holdout=policy.holdout if policy else None,
        realised=_realised(experiment.realised) if experiment.realised else None,
    )


def _realised(stored: dict[str, Any]) -> Realised:
    return cast(Realised, stored | {"as_of": datetime.fromisoformat(stored["as_of"])})


def _progress(experiment: Experiment, policy: BatchPolicy) -> BatchProgress:
    admitted, left = tallies.admitted_by(policy), places_left(experiment, policy)
    return BatchProgress(number=policy.number, size=policy.size, admitted=admitted, places_left=left)


def _latest_window(experiment: Experiment) -> WindowView | None:
    settings = settings_of(experiment)
    newest_first = select(Window).filter_by(experiment_id=experiment.id).order_by(Window.starts_at.desc())
    window = db.session.scalar(newest_first.limit(1)) if settings.shared_capacity else None
    if window is None:
        return None
    return WindowView(variant=settings.variants[window.variant].key, starts_at=window.starts_at, ends_at=window.ends_at)


def list_experiments(query: PageQuery, which: ColumnElement[bool]) -> Page[ExperimentView]:
    return paged(select(Experiment).where(which), Experiment.id, query, experiment_view)


def list_process_experiments(query: PageQuery, process_key: str) -> Page[ExperimentView]:
    return list_experiments(query, Experiment.process_id == find_process(process_key).id)


def open_experiments() -> list[ExperimentView]:
    rows = select(Experiment).where(Experiment.state.in_(OPEN_STATES)).order_by(Experiment.id.desc())
    return [experiment_view(experiment) for experiment in db.session.scalars(rows).all()]


def doubted_experiments() -> list[ExperimentView]:
    """Return the decided experiments in which a winner has turned bad."""
    proposed = select(Proposal.experiment_id).filter_by(status="open")
    rows = select(Experiment).where(Experiment.state == "decided", Experiment.id.in_(proposed))
    return [experiment_view(each) for each in db.session.scalars(rows).all() if waiting_for(each)]


def closed_experiments(query: PageQuery) -> Page[ExperimentView]:
    return list_experiments(query, Experiment.state.not_in(OPEN_STATES))
