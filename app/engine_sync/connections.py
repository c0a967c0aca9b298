"""The operator's engines: their clients, how each was last seen, and how many threads may wait for one."""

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

WAITING_REQUESTS = 16  # Half of a worker's threads, shared out among the engines. The rest stay free for routing.
QUEUE_SECONDS = 0.25
FRESH = timedelta(seconds=60)  # A contact that brings no news is not written more often.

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
    """Hold this wherever a request waits for an engine. A request queues briefly, and only in a line that moves."""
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
    """Ends the session's transaction, because none may stay open while an engine takes its time."""
    db.session.rollback()
    return per_app(_Connections)[name].client


@contextmanager
def tracked_client(name: str) -> Iterator[Engine]:
    """The engine's client. How the block went is stored as the engine's latest contact."""
    try:
        yield client(name)
    except EngineError as error:
        record_contact(name, error)
        raise
    record_contact(name, None)


def record_contact(name: str, error: Exception | None, release: str | None = None) -> None:
    """A refusal is an answer, so it counts as a contact that went well."""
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
        # Whatever refuses so simple a question is not the engine that the settings describe.
        failure = (
            error if isinstance(error, EngineUnavailable) else EngineUnavailable(f"{error} Check its kind and url.")
        )
        record_contact(name, failure)
        return failure
    record_contact(name, None, release)
    return None


def check_engine(name: str) -> EngineView:
    require_configured(name)
    with engine_slot(name):
        probe(name)
    return engine_view(name)


def require_configured(name: str) -> None:
    if name not in settings().engines:
        known = ", ".join(settings().engines) or "none"
        raise NotFound(f"There is no engine {name!r}; VARIANTRY_ENGINES names {known}", "engine")


def list_engines() -> list[EngineView]:
    """From the database alone, so a dead engine does not slow the page that reports it."""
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
