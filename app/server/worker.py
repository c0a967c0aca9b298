"""What a web worker does beside serving: it ends promptly when told to, and before it runs out of files.

Gunicorn's ASGI worker never closes a connection that has yet to send a request, and waits for idle ones when it stops.
Both are made up for with its own signals: SIGTERM ends it once its connections are closed, and SIGQUIT at once.
"""

import asyncio
import os
import resource
import signal
from typing import Any

import structlog

from app.server.bridge import Bridge

MAX_FILES = 10_000  # Nearly all are connections. Some Macs allow little more.
SPARE_SHARE = 0.1  # Of those, for the database and for the connections that come before the next check.
BACKLOG = 2048  # The ASGI worker sets 100 whatever the settings say, and a client past that retries after a second.
PARTING_SECONDS = 2  # When stopping: an idle client may be sending its next request already.
TICK_SECONDS = 0.25

log = structlog.get_logger()


async def watch(worker: Any, bridge: Bridge, master: int) -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])  # The master held it across the fork.
    capacity = round(_allow_files(MAX_FILES) * (1 - SPARE_SHARE))
    await asyncio.sleep(TICK_SECONDS)  # Until gunicorn has begun to serve.
    if worker.alive:
        for listener in worker.sockets:
            listener.listen(BACKLOG)
    while worker.alive:
        if os.getppid() != master:
            signal.raise_signal(signal.SIGTERM)
        elif _has_open_files(capacity):  # Its replacement starts without the stalled clients.
            log.warning("too_many_connections", limit=capacity)
            signal.raise_signal(signal.SIGTERM)
        await asyncio.sleep(TICK_SECONDS)
    quiet_seconds = 0.0
    while quiet_seconds < PARTING_SECONDS:
        await asyncio.sleep(TICK_SECONDS)
        quiet_seconds = 0 if bridge.calls_under_way else quiet_seconds + TICK_SECONDS
    signal.raise_signal(signal.SIGQUIT)


def _allow_files(wanted: int) -> int:
    """How many of them this process may open. The usual limit is 1,024, and may be raised."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    return allowed


def _has_open_files(count: int) -> bool:
    """A new file gets the lowest free number."""
    try:
        os.close(number := os.open(os.devnull, os.O_RDONLY))
    except OSError:
        return True
    return number >= count
