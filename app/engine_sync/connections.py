"""Keeps a client for each engine, records how the latest call went, and limits the requests that wait for one."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import TypedDict

import structlog
from sqlalchemy.exc import IntegrityError

from app.engines.clients import connect
from app.engines.errors import EngineError, EngineUnavailable
from app.engines.interface import Engine
from app.errors import NotFound, Unavailable
from app.runtime import now, per_app, settings
from models import EngineContact, db, writing

WAITING_REQUESTS = 16  # This is half of a worker's threads, shared among the engines. The rest stay free for routing.
QUEUE_SECONDS = 0.25
FRESH = timedelta(seconds=60)  # While an engine's state stays the same, its row is updated only this often.

log = structlog.get_logger()


class EngineBusy(Unavailable):
    """Too many requests are waiting for this engine already."""


class EngineView(TypedDict):
    """`error` is null if the latest try went well, or if there has been none."""

    name: str
    kind: str
    url: str
    release: str | None
    tried_at: datetime | None
    reached_at: datetime | None
    error: str | None


class _Connection:
    """An engine's client, with the slots for requests that wait for it."""

    def __init__(self, client: Engine, places: int) -> None:
        self.client = client
        self.places = threading.Semaphore(places)
        self.moved_at = time.monotonic()


class _Connections(dict[str, _Connection]):
    def __init__(self) -> None:
        engines = settings().engines
        places = max(1, WAITING_REQUESTS // max(1, len(engines)))
        super().__init__({name: _Connection(connect(engine), places) for name, engine in engines.items()})

    def __missing__(self, name: str) -> _Connection:
        raise EngineUnavailable(f"The engine {name!r} is no longer in VARIANTRY_ENGINES")


@contextmanager
def engine_slot(name: str) -> Iterator[None]:
    """Take one of the engine's slots, or raise EngineBusy. Hold one wherever a request waits for an engine.

    A request queues briefly for a slot, but only if another has just got one. If the engine hangs, requests are
    therefore refused at once.
    """
    db.session.rollback()
    line = per_app(_Connections)[name]
    is_moving = time.monotonic() - line.moved_at < QUEUE_SECONDS
    if not line.places.acquire(timeout=QUEUE_SECONDS if is_moving else 0):
        raise EngineBusy(f"Too many requests are waiting for the engine {name!r}; try again shortly")
    line.moved_at = time.monotonic()
    try:
        yield
    finally:
        line.places.release()


def client(name: str) -> Engine:
    """Return the engine's client. This ends the current transaction, because none may stay open during a slow call."""
    db.session.rollback()
    return per_app(_Connections)[name].client


@contextmanager
def tracked_client(name: str) -> Iterator[Engine]:
    """Give the block the engine's client, and store whether its calls succeeded as the engine's latest contact."""
    try:
        yield client(name)
    except EngineError as error:
        record_contact(name, error)
        raise
    record_contact(name, None)


def record_contact(name: str, error: Exception | None, release: str | None = None) -> None:
    """Store how a call to the engine went. A refusal shows that the engine is up, so it counts as a success."""
    present, message = now(), str(error) if isinstance(error, EngineUnavailable) else None
    known = db.session.get(EngineContact, name)
    is_news = known is None or known.error != message
    if not (is_news or release or (known and known.tried_at < present - FRESH)):
        return
    if message and is_news:
        log.warning("engine_failed", engine=name, cause=message)
    with suppress(IntegrityError), writing() as session:  # Another process stored the first contact just now.
        contact = session.get(EngineContact, name) or EngineContact(engine=name)
        contact.tried_at, contact.error, contact.release = present, message, release or contact.release
        if message is None:
            contact.reached_at = present
        session.add(contact)


def probe(name: str) -> EngineUnavailable | None:
    """Ask the engine for its release, and store how that went."""
    try:
        release = client(name).check()
    except EngineError as error:
        # A server that refuses so simple a call is not the kind of engine that the settings describe.
        failure = (
            error if isinstance(error, EngineUnavailable) else EngineUnavailable(f"{error} Check its kind and url.")
        )
        record_contact(name, failure)
        return failure
    record_contact(name, None, release)
    return None


def require_configured(name: str) -> None:
    if name not in settings().engines:
        known = ", ".join(settings().engines) or "none"
        raise NotFound(f"There is no engine {name!r}; VARIANTRY_ENGINES names {known}", "engine")


def list_engines() -> list[EngineView]:
    """List the engines from the database alone, so that a dead engine does not slow the page that reports it."""
    return [engine_view(name) for name in settings().engines]


def engine_view(name: str) -> EngineView:
    configured = settings().engines.get(name)
    contact = db.session.get(EngineContact, name) or EngineContact()
    return EngineView(
        name=name,
        kind=configured.kind if configured else "",
        url=configured.url if configured else "",
        release=contact.release,
        tried_at=contact.tried_at,
        reached_at=contact.reached_at,
        error=contact.error,
    )
