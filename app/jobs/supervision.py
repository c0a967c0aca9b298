"""The scheduler as a process: it stops when told to, and never outlives the server that started it."""

import os
import signal
import threading
import time

from app.jobs.scheduler import run_scheduler
from app.runtime.bootstrap import bare_app, yield_to_routing
from config import Settings

WATCH_SECONDS = 0.2


def work_until_signalled(settings: Settings) -> None:
    """A run under way is finished first."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    run_scheduler(bare_app(settings), stop)


def work_for_parent(settings: Settings, parent: int) -> None:
    yield_to_routing()
    threading.Thread(target=_stop_when_orphaned, args=(parent,), daemon=True).start()
    work_until_signalled(settings)


def _stop_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
