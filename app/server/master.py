"""The process that starts, replaces and stops the web workers and the scheduler."""

import gc
import logging
import os
import signal
import socket
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import structlog
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.glogging import Logger
from sqlalchemy import make_url

from app.jobs.supervision import work_for_parent
from app.server.bridge import Bridge
from app.server.factory import create_app
from app.server.worker import PATIENCE_SECONDS, Worker
from app.web.prometheus import share_between_workers
from config import Settings
from models import db

GRACE_SECONDS = 30  # After SIGTERM, for the requests and learning runs that are under way.

log = structlog.get_logger()


def run_server(settings: Settings, listener: socket.socket, workers: int, *, with_scheduler: bool) -> None:
    with share_between_workers() as memory_folder:
        application = _Application(
            settings,
            bind=f"fd://{listener.detach()}",
            workers=workers,
            worker_class=Worker,
            http_parser="python",  # The C parser cuts off a call of over 64 kB that closely follows another.
            worker_tmp_dir=memory_folder,
            keepalive=PATIENCE_SECONDS,
            graceful_timeout=GRACE_SECONDS,
            preload_app=True,  # A worker is then replaced at once, even while the database is away.
            logger_class=_Logger,
            control_socket_disable=True,  # Its default path is shared between all servers on a machine.
            on_exit=lambda _: _empty_sqlite_log(settings),
        )
        (_WithScheduler if with_scheduler else _Arbiter)(application).run()


def _empty_sqlite_log(settings: Settings) -> None:
    """Children end without closing the database. Its log would keep deleted rows, and the file lack the newest."""
    url = make_url(settings.database_url)
    if url.get_backend_name() == "sqlite" and url.database:
        try:
            with closing(sqlite3.connect(url.database)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.Error as error:
            log.warning("checkpoint_failed", cause=str(error))


class _Application(BaseApplication):  # type: ignore[misc]
    """Unlike the `gunicorn` command, this imports nothing from the current folder."""

    def __init__(self, settings: Settings, **options: Any) -> None:
        self.settings, self.options = settings, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Bridge:
        app = create_app(self.settings)
        with app.app_context():
            db.engine.dispose()  # Forks must not share a connection.
        gc.freeze()  # A full collection would otherwise walk every loaded module, and stall requests.
        gc.set_threshold(20_000)  # A bulk call makes about that many objects, and no garbage.
        return Bridge(app)


class _Logger(Logger):  # type: ignore[misc]
    def setup(self, cfg: object) -> None:
        """Gunicorn's messages join ours, in our format."""
        self._access_log_enabled = False
        self.error_log.propagate = True
        self.error_log.setLevel(logging.WARNING)


@contextmanager
def _sigterm_held() -> Iterator[None]:
    """Around a fork. A child would lose a SIGTERM that comes before its own handler is set, and run on."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])


class _Arbiter(Arbiter):  # type: ignore[misc]
    def spawn_worker(self) -> Any:
        with _sigterm_held():  # The worker stays inside, and lets it in itself.
            return super().spawn_worker()


class _WithScheduler(_Arbiter):
    scheduler: int | None = None

    def manage_workers(self) -> None:
        super().manage_workers()
        if not self._signal_scheduler(0):
            if self.scheduler:
                log.error("scheduler_died", pid=self.scheduler)
                time.sleep(1)  # In case it dies as soon as it starts.
            self._fork_scheduler()

    def stop(self, graceful: bool = True) -> None:
        give_up_at = time.monotonic() + (GRACE_SECONDS if graceful else 1)
        self._signal_scheduler(signal.SIGTERM)
        super().stop(graceful)
        while self._signal_scheduler(0) and time.monotonic() < give_up_at:
            time.sleep(0.05)
            self.reap_workers()
        self._signal_scheduler(signal.SIGKILL)

    def _signal_scheduler(self, number: int) -> bool:
        """Whether it exists."""
        if self.scheduler:
            with suppress(ProcessLookupError):
                os.kill(self.scheduler, number)
                return True
        return False

    def _fork_scheduler(self) -> None:
        with _sigterm_held():
            if not (pid := os.fork()):
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if pid:
            self.scheduler = pid
            log.info("scheduler_started", pid=pid)
            return
        try:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for listener in self.LISTENERS:
                listener.close()  # Or it would keep the port from the next server while it ends a run.
            work_for_parent(self.app.settings, self.pid)
        except Exception:
            log.exception("scheduler_failed")
        finally:
            os._exit(0)
