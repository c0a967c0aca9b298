"""A pool of processes for heavy work that a request waits for.

In a thread, such work would slow routing through the GIL.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import structlog
from flask import current_app

from app.errors import Unavailable
from app.runtime import per_app, settings
from app.runtime.bootstrap import bare_app, yield_to_routing
from app.runtime.logs import configure_logs
from config import Settings
from models import db

PROCESSES = 2  # Each web worker starts this many when it first needs them.
MAX_WAITING = 8  # Each waiting call holds a request thread, and most threads must stay free for routing.


class _Pool:
    def __init__(self) -> None:
        self.places = threading.Semaphore(MAX_WAITING)
        self.executor = self.new_executor()

    @staticmethod
    def new_executor() -> ProcessPoolExecutor:
        # A fork would copy locks that this worker's other threads hold.
        return ProcessPoolExecutor(PROCESSES, multiprocessing.get_context("spawn"), _begin, (settings(),))


def run_in_pool[**Arguments, Result](
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Run `work` in another process and wait for its result.

    It may call use cases. The function, its arguments and its result must be picklable.
    """
    db.session.rollback()  # End the transaction, so that the caller's next query sees what `work` wrote.
    if current_app.testing:
        return work(*args, **kwargs)
    pool = per_app(_Pool)
    if not pool.places.acquire(blocking=False):
        raise Unavailable("Too many uploads and learning runs are under way; try again shortly")
    executor = pool.executor
    try:
        return executor.submit(_call, work, args, kwargs, structlog.contextvars.get_contextvars()).result()
    except BrokenProcessPool:
        if pool.executor is executor:
            pool.executor = pool.new_executor()
        raise Unavailable("The process that did this work ended unexpectedly; try again") from None
    finally:
        pool.places.release()


def _begin(given: Settings) -> None:
    configure_logs()
    yield_to_routing()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the worker decides when this ends.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    bare_app(given).app_context().push()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call[Result](
    work: Callable[..., Result], args: tuple[object, ...], kwargs: dict[str, object], logged: dict[str, object]
) -> Result:
    with current_app.app_context(), structlog.contextvars.bound_contextvars(**logged):
        return work(*args, **kwargs)
