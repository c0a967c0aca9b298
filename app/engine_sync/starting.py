"""Sends queued starts to the engine. Each makes exactly one instance, or is marked as unknown if its answer was lost.

`app.routing.start_outbox` holds the queue and describes its states.
"""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import delete, func, select, update

from app.engine_sync.connections import (
    EngineBusy,
    client,
    engine_slot,
    engine_view,
    probe,
    record_contact,
)
from app.engine_sync.versions import pin_versions, require_version
from app.engines.errors import AnswerLost, EngineError, EngineFailed, EngineRefused, EngineUnavailable
from app.engines.interface import VARIANT_VARIABLE, Engine
from app.errors import VariantryError
from app.experiments.design import design_of
from app.experiments.store import find_experiment
from app.fields import Input, InstanceKey
from app.routing.start_outbox import change_outcome, lock_processes, record_started, requeue_start
from app.runtime import now, settings
from models import EngineStart, Instance, db, writing
from models.engines import StartState
from models.instance_rows import row_of, served_number

AT_ONCE = 10  # This many calls run in parallel, so one crash leaves at most this many starts unknown.
REQUEST_SECONDS = 20  # What a bulk request has not sent by then is left to the scheduler.
FOLLOW_UPS_AT_ONCE = 200
SETTLING = timedelta(minutes=5)  # After this, an engine is taken to have committed or dropped a start.
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=1), timedelta(minutes=5)
# A start that the engine has failed this often, and for this long, is taken to be at fault itself.
MOST_FAILED_SENDS, LONGEST_FAILING = 5, timedelta(hours=1)
TIMEOUTS_PER_SEND = 6  # One send can take this many timeouts, counting the token, the retries and the call.


class SendAgain(Input):
    key: InstanceKey


@dataclass(frozen=True)
class _Start:
    instance_id: int
    experiment_id: int
    key: str
    variant: int
    definition: str
    variables: dict[str, Any]
    asked_at: datetime
    state: StartState
    may_exist: bool
    sends: int
    sent_at: datetime | None
    has_ended: bool  # A callback came first, or someone gave the start up by voiding the instance.


def send_for_request(instance_ids: Sequence[int]) -> None:
    """Send as many of these starts as is possible while a request waits. The scheduler sends the rest."""
    by_engine: dict[str, list[int]] = {}
    unsettled = select(EngineStart.engine, EngineStart.instance_id).where(EngineStart.instance_id.in_(instance_ids))
    for name, instance_id in db.session.execute(unsettled.order_by(EngineStart.instance_id)):
        by_engine.setdefault(name, []).append(instance_id)
    for name, ids in by_engine.items():
        with suppress(EngineBusy, EngineUnavailable), engine_slot(name):
            send(name, ids, time.monotonic() + REQUEST_SECONDS)
            _await_other_senders(name, ids)


def send_again(experiment_id: int, key: str, actor: str) -> str | None:
    """Send a start again after a person has checked that the engine has no such instance.

    Return the engine's id for it, if it has started now.
    """
    instance_id = requeue_start(experiment_id, key, actor)
    send_for_request([instance_id])
    return db.session.scalar(select(Instance.engine_instance_id).filter_by(id=instance_id))


def engines_with_due_starts(present: datetime) -> list[str]:
    due = select(EngineStart.instance_id).where(EngineStart.due_at <= present).limit(1)
    return [name for name in settings().engines if db.session.scalar(due.filter_by(engine=name))]


def follow_up(name: str, present: datetime) -> None:
    """Send the engine's starts that are due.

    Moving their due time spares other nodes the same work. What prevents a double start is the counter in `_claim`.
    """
    is_due = (EngineStart.engine == name, EngineStart.due_at <= present)
    due = select(EngineStart.instance_id).where(*is_due).order_by(EngineStart.due_at)
    longest = due.limit(FOLLOW_UPS_AT_ONCE).with_for_update(skip_locked=True).correlate(None)
    with writing() as session:
        claim = update(EngineStart).where(EngineStart.instance_id.in_(longest), *is_due)
        ids = session.scalars(claim.values(due_at=present + _lease(name)).returning(EngineStart.instance_id)).all()
    send(name, sorted(ids))


def send(name: str, instance_ids: Sequence[int], deadline: float = float("inf")) -> None:
    """Send these starts in groups. If the engine fails, stop and postpone the rest."""
    with ThreadPoolExecutor(AT_ONCE) as threads:
        for first in range(0, len(instance_ids), AT_ONCE):
            if time.monotonic() > deadline:
                return
            try:
                # Check a failing engine first, because a start that is sent to a hanging one ends up unknown.
                if engine_view(name)["error"] and (failure := probe(name)):
                    raise failure
                _send_group(name, instance_ids[first : first + AT_ONCE], threads)
            except EngineError as error:
                record_contact(name, error)
                _postpone(name, instance_ids[first:], error)
                return


def _send_group(name: str, instance_ids: Sequence[int], threads: ThreadPoolExecutor) -> None:
    present, starts = now(), _load(instance_ids)
    versions = {
        experiment_id: pin_versions(experiment_id) for experiment_id in {start.experiment_id for start in starts}
    }
    engine = client(name)

    doubted = [start for start in starts if start.may_exist]
    looks = threads.map(lambda start: engine.find(start.definition, start.key), doubted)
    found = {start.instance_id: engine_id for start, engine_id in zip(doubted, looks, strict=True) if engine_id}
    absent = [start for start in starts if start.instance_id not in found and not start.has_ended]
    sendable = [start for start in absent if _is_safe_to_send(name, engine, start, present)]
    with writing() as session:
        lock_processes(session, instance_ids)
        record_started(session, found)
        claimed = _claim(name, sendable)
        if ended := [start.instance_id for start in starts if start.has_ended]:
            session.execute(
                delete(EngineStart).where(EngineStart.instance_id.in_(ended), EngineStart.state != "refused")
            )
    if in_doubt := [start.instance_id for start in absent if start not in sendable]:
        _postpone(name, in_doubt, None)

    def start_one(start: _Start) -> str:
        version = require_version(versions[start.experiment_id], start.variant, start.definition)
        return engine.start(version.id, start.key, start.variables)

    if claimed:
        answers = list(threads.map(lambda start: _answer(start_one, start), claimed))
        _record_answers(name, engine, list(zip(claimed, answers, strict=True)))


def _load(instance_ids: Sequence[int]) -> list[_Start]:
    query = (
        select(EngineStart, Instance)
        .join(Instance)
        .where(Instance.id.in_(instance_ids), EngineStart.state != "refused")
    )
    starts = []
    for start, instance in db.session.execute(query).all():
        experiment = find_experiment(start.experiment_id)
        served = served_number(row_of(instance))
        variant = design_of(experiment).servable[served]
        starts.append(
            _Start(
                instance_id=instance.id,
                experiment_id=experiment.id,
                key=instance.key,
                variant=served,
                definition=variant.definition or "",
                variables=start.variables | (instance.parameters or {}) | {VARIANT_VARIABLE: variant.key},
                asked_at=start.asked_at,
                state=start.state,
                may_exist=start.may_exist,
                sends=start.sends,
                sent_at=start.sent_at,
                has_ended=instance.outcome is not None,
            )
        )
    return starts


def _is_safe_to_send(name: str, engine: Engine, start: _Start, looked_at: datetime) -> bool:
    """An unknown start is sent again only once it is certain that the engine will never show the first one."""
    if start.state == "waiting":
        return True
    assert start.sent_at is not None
    has_settled = looked_at >= start.sent_at + _lease(name) + SETTLING
    return has_settled and engine.starts_in_one_transaction and engine.shows_any(start.definition)


def _claim(name: str, starts: list[_Start]) -> list[_Start]:
    """Mark the starts as sent, and return those that no other sender claimed first.

    They are marked before the call, so that a crash can never hide a start that happened.
    """
    present = now()
    sent = {"state": "unknown", "may_exist": True, "error": None, "sent_at": present, "due_at": present + _lease(name)}
    claim = update(EngineStart).values(sends=EngineStart.sends + 1, **sent).returning(EngineStart.instance_id)
    return [
        start
        for start in starts
        if db.session.connection().scalar(claim.filter_by(instance_id=start.instance_id, sends=start.sends))
    ]


def _answer[T](call: Callable[[_Start], T], start: _Start) -> T | VariantryError:
    try:
        return call(start)
    except EngineError as error:
        return error


def _record_answers(name: str, engine: Engine, answers: list[tuple[_Start, str | VariantryError]]) -> None:
    failures = [(start, answer) for start, answer in answers if isinstance(answer, VariantryError)]
    with writing() as session:
        lock_processes(session, [start.instance_id for start, _ in answers])
        record_started(session, {start.instance_id: answer for start, answer in answers if isinstance(answer, str)})
        for start, error in failures:
            state = _state_after(engine, start, error)
            due_at = None if state == "refused" else _next_try(start.asked_at, error)
            own_send = update(EngineStart).filter_by(instance_id=start.instance_id, sends=start.sends + 1)
            changed = own_send.values(state=state, error=str(error), due_at=due_at).returning(EngineStart.instance_id)
            if session.scalar(changed) and state == "refused":
                change_outcome(session.connection(), start.instance_id, None, "void")
    record_contact(name, next((error for _, error in failures if isinstance(error, EngineUnavailable)), None))


def _state_after(engine: Engine, start: _Start, error: VariantryError) -> StartState:
    if isinstance(error, EngineRefused):
        return "refused"
    if isinstance(error, AnswerLost) or (isinstance(error, EngineFailed) and not engine.starts_in_one_transaction):
        return "unknown"
    is_hopeless = start.sends + 1 >= MOST_FAILED_SENDS and now() - start.asked_at >= LONGEST_FAILING
    return "refused" if isinstance(error, EngineFailed) and is_hopeless else "waiting"


def _postpone(name: str, instance_ids: Sequence[int], error: VariantryError | None) -> None:
    with writing() as session:
        lock_processes(session, instance_ids)
        unsettled = select(EngineStart).where(EngineStart.instance_id.in_(instance_ids), EngineStart.state != "refused")
        for start in session.scalars(unsettled):
            start.due_at = _next_try(start.asked_at, error)
            if start.state == "waiting" and error:
                start.error = str(error)
            elif start.error is None and start.sent_at and start.sent_at + _lease(name) <= now():
                start.error = "The service stopped while it was sending the start."


def _await_other_senders(name: str, instance_ids: Sequence[int]) -> None:
    """Wait while another request is sending the same starts, so that a quick repeat is not answered "unknown"."""
    timeout = timedelta(seconds=settings().engines[name].timeout_seconds)
    in_flight = select(func.count()).where(
        EngineStart.instance_id.in_(instance_ids), EngineStart.state == "unknown", EngineStart.error.is_(None)
    )
    while db.session.scalar(in_flight.where(EngineStart.sent_at > now() - timeout)):
        db.session.rollback()
        time.sleep(0.05)


def _next_try(asked_at: datetime, error: VariantryError | None) -> datetime:
    """Return when to try again. The pause grows with the start's age, and respects the engine's Retry-After."""
    present = now()
    asked_for = timedelta(seconds=min(error.retry_after_seconds, 3600) if isinstance(error, EngineUnavailable) else 0)
    return present + max(SHORTEST_PAUSE, min((present - asked_at) / 2, LONGEST_PAUSE), asked_for)


def _lease(name: str) -> timedelta:
    """Return the longest time that a sender can take for one start."""
    return timedelta(seconds=TIMEOUTS_PER_SEND * settings().engines[name].timeout_seconds)
