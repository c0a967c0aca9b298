"""Routes cases, and also starts them in the engine if the request has `"start": true`."""

from collections.abc import Sequence

from sqlalchemy import select

from app.engine_sync.starting import send_for_request
from app.engines.errors import EngineRefused
from app.errors import VariantryError
from app.experiments.store import find_process
from app.routing.assignment import Routed, Start, route
from app.routing.start_outbox import start_view
from models import EngineStart, Instance, db


def route_and_start(process_key: str, starts: Sequence[Start]) -> list[Routed | VariantryError]:
    """Return a result for each start, in order. If the engine has not confirmed one, its `engine_start` says why."""
    results = route(process_key, starts)
    wanted = {
        index: result
        for index, (start, result) in enumerate(zip(starts, results, strict=True))
        if start.start and isinstance(result, Routed) and result.instance["engine_instance_id"] is None
    }
    if not wanted:
        return results
    keys = {routed.instance["key"] for routed in wanted.values()}
    theirs = (Instance.process_id == find_process(process_key).id, Instance.key.in_(keys))
    send_for_request(db.session.scalars(select(Instance.id).where(*theirs)).all())

    db.session.rollback()
    rows = select(Instance.key, Instance.engine_instance_id, Instance.outcome, EngineStart).outerjoin(EngineStart)
    latest = {
        key: (engine_id, outcome, start) for key, engine_id, outcome, start in db.session.execute(rows.where(*theirs))
    }
    for index, (instance, _, _) in wanted.items():
        instance["engine_instance_id"], outcome, start = latest.get(instance["key"], (None, None, None))
        if outcome is None:  # The request may have revived a refused start.
            instance.update({"ended_at": None, "outcome": None})
        if start and start.state == "refused":
            results[index] = EngineRefused(start_view(start, instance["key"])["detail"], "start")
        elif start:
            instance["engine_start"] = {"state": start.state, "detail": start_view(start, instance["key"])["detail"]}
    return results
