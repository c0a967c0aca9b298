"""The process that starts, replaces and stops the web workers and the scheduler: gunicorn, with our settings."""

import asyncio
import gc
import os
import signal
import socket
import sqlite3
from contextlib import closing
from typing import Any

import structlog
from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from sqlalchemy import make_url

from app.server.bridge import Bridge
from app.server.factory import create_app
from app.server.scheduler import SchedulerSeat
from app.server.worker import watch
from app.web.prometheus import share_between_workers
from config import Settings
from models import db

GRACE_SECONDS = 30  # After SIGTERM, for the requests and learning runs that are under way.
IDLE_SECONDS = 75  # Longer than proxies keep idle connections, so that they are the side that closes.
PAUSE_SECONDS = 30  # Gunicorn's one limit for a pause in a body, and for a process that shows no sign of life.

log = structlog.get_logger()


def run_server(settings: Settings, listener: socket.socket, workers: int, *, with_scheduler: bool) -> None:
    _drop_unresponsive_clients(listener)
    bridge, master, seat = Bridge(_preloaded_app(settings)), os.getpid(), SchedulerSeat(settings, workers)

    def before_fork(_server: Any, worker: Any) -> None:
        """A child would lose a SIGTERM that comes before its own handler is set, so it lets that in itself."""
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        seat.offer(worker)

    os.register_at_fork(after_in_parent=lambda: signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM]))
    with share_between_workers() as memory_folder:
        _Application(
            bridge,
            bind=f"fd://{listener.detach()}",
            workers=workers + with_scheduler,
            worker_class="asgi",  # In `gthread`, each stalled client holds a thread.
            asgi_lifespan="off",
            http_parser="python",  # The C parser cuts off a call of over 64 kB that closely follows another.
            worker_tmp_dir=memory_folder,
            keepalive=IDLE_SECONDS,
            timeout=PAUSE_SECONDS,
            graceful_timeout=GRACE_SECONDS,
            loglevel="warning",
            logger_class=_Logger,
            control_socket_disable=True,  # Its default path is shared between all servers on a machine.
            when_ready=lambda _: signal.signal(signal.SIGTTOU, signal.SIG_IGN),  # It could retire the scheduler.
            pre_fork=before_fork,
            post_fork=lambda _, worker: seat.work_if_held_by(worker, master),
            post_worker_init=lambda worker: asyncio.get_event_loop().create_task(watch(worker, bridge, master)),
            child_exit=lambda _, worker: seat.forget(worker),
            on_reload=lambda _: seat.forget_all(),
            on_exit=lambda _: _empty_sqlite_log(settings),
        ).run()


def _drop_unresponsive_clients(listener: socket.socket) -> None:
    """The kernel does it, for those that have vanished or read nothing. Connections inherit the listener's options."""
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # macOS lacks it.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * IDLE_SECONDS)


def _preloaded_app(settings: Settings) -> Flask:
    """Made before the forks, so that a worker is replaced at once, even while the database is away."""
    app = create_app(settings)
    with app.app_context():
        db.engine.dispose()  # Forks must not share a connection.
    gc.freeze()  # A full collection would otherwise walk every loaded module, and stall requests.
    gc.set_threshold(20_000)  # A bulk call makes about that many objects, and no garbage.
    return app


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

    def __init__(self, bridge: Bridge, **options: Any) -> None:
        self.bridge, self.options = bridge, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Bridge:
        return self.bridge


class _Logger(Logger):  # type: ignore[misc]
    def setup(self, cfg: object) -> None:
        """Gunicorn's messages join ours, in our format."""
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True
