"""The scheduler runs in place of one of gunicorn's workers, so gunicorn replaces it and stops it like the others."""

import os
import signal
import threading
import time
from typing import Any

import structlog

from app.jobs.supervision import work_for_parent
from config import Settings

log = structlog.get_logger()


class SchedulerSeat:
    """It goes to the worker that is forked when there are enough for the web."""

    def __init__(self, settings: Settings, web_workers: int) -> None:
        self.settings, self.web_workers = settings, web_workers
        self.serving: set[Any] = set()
        self.holder: Any = None
        self.predecessor: int | None = None

    def offer(self, worker: Any) -> None:
        if self.holder is None and len(self.serving) >= self.web_workers:
            self.holder = worker
        else:
            self.serving.add(worker)

    def forget(self, worker: Any) -> None:
        self.serving.discard(worker)
        if worker is self.holder:
            self.holder, self.predecessor = None, worker.pid

    def forget_all(self) -> None:
        """On SIGHUP, gunicorn forks the new workers before it stops the old ones."""
        self.serving, self.holder, self.predecessor = set(), None, None

    def work_if_held_by(self, worker: Any, master: int) -> None:
        """In the forked child. The scheduler never returns from here."""
        if worker is not self.holder:
            return
        try:
            for number in (signal.SIGTERM, signal.SIGCHLD):
                signal.signal(number, signal.SIG_DFL)
            signal.signal(signal.SIGQUIT, lambda *_: os._exit(0))
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
            for listener in worker.sockets:
                listener.close()  # Or it would keep the port from the next server while it ends a run.
            if self.predecessor:
                log.error("scheduler_died", pid=self.predecessor)
                time.sleep(1)  # In case it dies as soon as it starts.
            log.info("scheduler_started", pid=os.getpid())
            threading.Thread(target=_show_signs_of_life, args=(worker,), daemon=True).start()
            work_for_parent(self.settings, master)
        except Exception:
            log.exception("scheduler_failed")
        finally:
            os._exit(0)


def _show_signs_of_life(worker: Any) -> None:
    while True:
        worker.notify()
        time.sleep(1)
