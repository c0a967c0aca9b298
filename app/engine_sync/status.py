"""Reports an experiment's pinned versions, latest collection and unsettled starts, without calling the engine."""

from datetime import datetime
from typing import TypedDict

from sqlalchemy import func, select

from app.engine_sync.connections import EngineView, engine_view
from app.engine_sync.versions import VersionView, engine_and_definitions, list_versions
from app.experiments.store import find_experiment
from models import Collection, EngineStart, db


class UnsettledStarts(TypedDict):
    waiting: int
    unknown: int
    refused: int


class EngineStatus(TypedDict):
    """While there is a `collection_error`, learning treats `collected_at` as the present."""

    engine: EngineView
    variants: list[VersionView]
    collected_at: datetime | None
    collection_error: str | None
    starts: UnsettledStarts


def engine_status(experiment_id: int) -> EngineStatus:
    name, _ = engine_and_definitions(find_experiment(experiment_id))
    collection = db.session.get(Collection, experiment_id) or Collection()
    by_state = (
        select(EngineStart.state, func.count()).filter_by(experiment_id=experiment_id).group_by(EngineStart.state)
    )
    starts = UnsettledStarts(waiting=0, unknown=0, refused=0)
    for state, count in db.session.execute(by_state):
        starts[state] = count
    return EngineStatus(
        engine=engine_view(name),
        variants=list_versions(experiment_id),
        collected_at=collection.collected_at,
        collection_error=collection.error,
        starts=starts,
    )
