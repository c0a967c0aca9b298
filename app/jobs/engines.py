"""Background work that waits for an engine. Each piece gets a thread, so a slow engine delays only its own work."""

import threading
from collections.abc import Callable, Hashable
from functools import partial

import structlog
from flask import current_app

from app.engine_sync.connections import FRESH, list_engines, probe
from app.engine_sync.starting import engines_with_due_starts, follow_up
from app.runtime import now, per_app

log = structlog.get_logger()


class _Busy(dict[Hashable, threading.Lock]):
    """A lock for each lane. A lane is one kind of work on one engine."""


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
    """Follow up unsettled starts, and check each engine that nobody has called for a while."""
    present = now()
    for name in engines_with_due_starts(present):
        in_own_thread(("starts", name), partial(follow_up, name, present))
    for engine in list_engines():
        if engine["tried_at"] is None or engine["tried_at"] < present - FRESH:
            in_own_thread(("check", engine["name"]), partial(probe, engine["name"]))
    return False


def follow_up_all() -> None:
    """Send every start that is due, for `variantry learn` on a service that runs no scheduler."""
    present = now()
    while due := engines_with_due_starts(present):
        follow_up(due[0], present)
