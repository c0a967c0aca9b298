"""Background work that waits for an engine. Each piece gets a thread, so a slow engine delays only its own work."""

import threading
import time
from collections.abc import Callable, Hashable
from functools import partial

import structlog
from flask import current_app

from app.engine_sync.connections import FRESH, list_engines, probe, record_contact
from app.engine_sync.diagram_fetching import engines_with_queued_fetches, fetch_next
from app.engine_sync.starting import engines_with_due_starts, follow_up
from app.engine_sync.worker import do_jobs
from app.engines.errors import EngineError, EngineUnavailable
from app.engines.wrappers.outline import Work
from app.runtime import now, per_app, settings

SHIFT_SECONDS = 2  # A thread takes no more jobs after this, so that a busy engine cannot hold up a shutdown.
PAUSE_AFTER_FAILURE_SECONDS = 5

log = structlog.get_logger()


class _Busy(dict[Hashable, threading.Lock]):
    """A lock for each lane. A lane is one kind of work on one engine."""


class _PausedUntil(dict[Hashable, float]):
    """When each lane may ask its failing engine for jobs again."""


def in_own_thread(lane: Hashable, work: Callable[[], object]) -> bool:
    """Start `work` in a new thread. Return False without starting it if the lane's previous work is not done."""
    busy, context = per_app(_Busy).setdefault(lane, threading.Lock()), current_app.app_context()
    if not busy.acquire(blocking=False):
        return False

    def run() -> None:
        try:
            with context:
                work()
        except Exception:
            log.exception("engine_work_failed", lane=lane)
        finally:
            busy.release()

    threading.Thread(target=run, name=str(lane)).start()
    return True


def poll_engines() -> bool:
    """Follow up unsettled starts, fetch diagrams, and check each engine that nobody has called for a while."""
    present = now()
    for name in engines_with_due_starts(present):
        in_own_thread(("starts", name), partial(follow_up, name, present))
    for name in engines_with_queued_fetches():
        in_own_thread(("diagrams", name), partial(fetch_next, name))
    for engine in list_engines():
        if engine["tried_at"] is None or engine["tried_at"] < present - FRESH:
            in_own_thread(("check", engine["name"]), partial(probe, engine["name"]))
    return False


def poll_jobs() -> bool:
    """Do the wrappers' jobs. Reports have a lane of their own, so that a backlog of them keeps no new case waiting."""
    for name in settings().engines:
        for work in ("route", "report"):
            if time.monotonic() >= per_app(_PausedUntil).get((work, name), 0):
                in_own_thread((work, name), partial(_work_shift, name, work))
    return False


def _work_shift(name: str, work: Work) -> None:
    ends_at = time.monotonic() + SHIFT_SECONDS
    try:
        while do_jobs(name, work) and time.monotonic() < ends_at:
            pass
    except EngineError as error:
        per_app(_PausedUntil)[work, name] = time.monotonic() + PAUSE_AFTER_FAILURE_SECONDS
        if isinstance(error, EngineUnavailable):  # An engine that refuses has no API for jobs, and may need none.
            record_contact(name, error)


def follow_up_all() -> None:
    """Send due starts and fetch queued diagrams, for `variantry learn` on a service that runs no scheduler."""
    present = now()
    while due := engines_with_due_starts(present):
        follow_up(due[0], present)
    while queued := engines_with_queued_fetches():
        fetch_next(queued[0])
