"""The queue of cases to start in an engine, which `app.engine_sync.starting` sends. A start has one of three states:

waiting   The engine does not have the instance. It will be sent.
unknown   It was sent, and nobody knows yet whether it arrived. A crash while sending leaves this state.
refused   The engine will not take it. The instance is void until the request is repeated.
"""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Annotated, Any, TypedDict

from pydantic import AfterValidator
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update
from sqlalchemy.orm import Session

from app.errors import Conflict, InvalidInput, NotFound
from app.experiments import audit, tallies
from app.experiments.design import Design
from app.experiments.later_steps import LOCK_ORDER, followers_of, with_followers
from app.experiments.store import find_experiment, locked_experiment
from app.fields import Name
from app.paging import Page, PageQuery, paged
from app.routing.later_steps import lock_later_rows
from app.routing.plans import Plan
from app.runtime import now
from models import EngineStart, Instance, Process, db
from models.engines import StartState
from models.instance_rows import (
    INSTANCES,
    InstanceRow,
    stored_rows,
)

HEAD_START = timedelta(seconds=1)  # The request gets this long to send its own start before the scheduler steps in.
_SET_ENGINE_ID = update(INSTANCES).where(Instance.id == bindparam("row_id"), Instance.engine_instance_id.is_(None))


def _as_json(variables: dict[str, Any]) -> dict[str, Any]:
    try:
        json.dumps(variables, allow_nan=False)
    except ValueError:
        raise ValueError("Must not hold NaN or Infinity") from None
    return variables


Variables = Annotated[dict[Name, Any], AfterValidator(_as_json)]


class StartView(TypedDict):
    key: str
    state: StartState
    asked_at: datetime
    detail: str


def require_engine(design: Design) -> None:
    if design.settings.engine is None:
        raise InvalidInput("The experiment names no engine to start the instance in", "start")


def queue_starts(
    connection: Connection, plan: Plan, variables: Mapping[str, dict[str, Any]], new_keys: set[str], present: datetime
) -> None:
    """Queue these cases to be started in the engine.

    Call it in the transaction that stores their variants, so that a crash cannot store one without the other.
    """
    rows = stored_rows(connection, plan.process_id, variables)
    known = select(EngineStart.instance_id, EngineStart.state)
    theirs = EngineStart.instance_id.in_([row["id"] for row in rows.values()])
    states = {start.instance_id: start.state for start in connection.execute(known.where(theirs))}
    for row in rows.values():
        if states.get(row["id"]) == "refused":
            _revive(connection, row, variables[row["key"]], present)
    wanted = [
        {
            "instance_id": row["id"],
            "experiment_id": row["experiment_id"],
            "engine": plan.design_for(row["experiment_id"]).settings.engine,
            "variables": variables[key],
            "asked_at": present,
            "state": "waiting",
            "may_exist": key not in new_keys,
            "sends": 0,
            "due_at": present + HEAD_START,
        }
        for key, row in rows.items()
        if row["id"] not in states and row["engine_instance_id"] is None and row["outcome"] is None
    ]
    if wanted:
        connection.execute(insert(EngineStart), wanted)


def was_refused(connection: Connection, process_id: int, key: str) -> bool:
    its_start = select(EngineStart.state).join(Instance).where(Instance.process_id == process_id, Instance.key == key)
    return connection.scalar(its_start) == "refused"


def lock_processes(session: Session, instance_ids: Iterable[int]) -> None:
    """Lock the processes of these instances and of their later steps.

    Whoever changes an instance or its start must hold these locks.
    """
    theirs = with_followers(select(Instance.process_id).where(Instance.id.in_(instance_ids)))
    session.execute(
        select(Process.id).where(Process.id.in_(theirs)).order_by(*LOCK_ORDER).with_for_update(key_share=True)
    )


def change_outcome(connection: Connection, instance_id: int, before: str | None, after: str | None) -> None:
    """Change an outcome from `before` to `after`, which a completion may not do. If it is not `before`, do nothing.

    The later steps of the case change too, except those that ended by themselves or whose own start was refused.
    """
    which = select(Instance.process_id, Instance.key, Instance.ended_at).filter_by(id=instance_id, outcome=before)
    if (case := connection.execute(which).first()) is None:
        return
    _set_outcome(connection, instance_id, before, after)
    for step in lock_later_rows(connection, followers_of(case.process_id), [case.key]):
        ended_sooner = step["ended_at"] and case.ended_at and step["ended_at"] < case.ended_at
        refused = select(EngineStart.instance_id).filter_by(instance_id=step["id"], state="refused")
        if not ended_sooner and connection.scalar(refused) is None:
            _set_outcome(connection, step["id"], before, after)


def _set_outcome(connection: Connection, instance_id: int, before: str | None, after: str | None) -> None:
    ended_at = func.coalesce(Instance.ended_at, Instance.started_at) if after else None
    change = update(Instance).filter_by(id=instance_id, outcome=before).values(outcome=after, ended_at=ended_at)
    if cell := connection.execute(change.returning(Instance.experiment_id, Instance.batch, Instance.variant)).first():
        tallies.count_changed_outcomes(connection, [(cell.experiment_id, cell.batch, cell.variant, before, after)])


def record_started(session: Session, engine_ids: Mapping[int, str]) -> None:
    """Store the engine's ids, which are keyed by our instance ids, and take those starts off the queue."""
    if engine_ids:
        values = [{"row_id": ours, "engine_instance_id": engine_ids[ours]} for ours in engine_ids]
        session.connection().execute(_SET_ENGINE_ID, values)
        session.execute(delete(EngineStart).where(EngineStart.instance_id.in_(engine_ids)))


def requeue_start(experiment_id: int, key: str, actor: str) -> int:
    """Put an unknown or refused start back in the queue, and return the instance's id."""
    with locked_experiment(experiment_id) as experiment:
        connection = db.session.connection()
        row = stored_rows(connection, experiment.process_id, [key]).get(key)
        start = row and db.session.get(EngineStart, row["id"])
        if not (row and start and start.experiment_id == experiment_id):
            raise NotFound("This experiment has no unsettled start with this key", "key")
        if start.state == "unknown" and start.error is None:
            raise Conflict("The instance is being sent right now; wait for the engine's answer", "key")
        audit.record(experiment, actor, "start_sent_again", key=key, state=start.state)
        if start.state == "refused":
            _revive(connection, row, start.variables, now())
        else:
            start.state, start.due_at = "waiting", now()
    return row["id"]


def list_starts(experiment_id: int, query: PageQuery) -> Page[StartView]:
    find_experiment(experiment_id)

    def view(start: EngineStart) -> StartView:
        return start_view(start, db.session.get_one(Instance, start.instance_id).key)

    return paged(select(EngineStart).filter_by(experiment_id=experiment_id), EngineStart.instance_id, query, view)


def start_view(start: EngineStart, key: str) -> StartView:
    meaning = {
        "waiting": "Not started yet; Variantry keeps trying.",
        "unknown": "It is not known whether the engine started it; Variantry keeps looking for it.",
        "refused": "Not started, and void until the request is repeated.",
    }[start.state]
    return StartView(
        key=key, state=start.state, asked_at=start.asked_at, detail=f"{meaning} {start.error or ''}".strip()
    )


def _revive(connection: Connection, row: InstanceRow, variables: dict[str, Any], present: datetime) -> None:
    waiting = update(EngineStart).filter_by(instance_id=row["id"])
    connection.execute(
        waiting.values(state="waiting", variables=variables, error=None, asked_at=present, due_at=present + HEAD_START)
    )
    change_outcome(connection, row["id"], "void", None)
