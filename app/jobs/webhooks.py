"""Sending webhook messages. Each receiver gets a thread, so a slow one delays only its own messages."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from flask import current_app
from flask.ctx import AppContext

from app.runtime import now
from app.webhooks.deliveries import deliver_next, queues


def delivery_steps() -> dict[str, Callable[[], bool]]:
    """Return the scheduler's step for each queue, by the name that it has in the log."""
    return {f"deliver_webhook:{queue}": partial(_deliver, queue) for queue in queues()}


def deliver_all() -> None:
    """Send every message that is due, for `variantry learn` on a service that runs no scheduler."""

    def drain(context: AppContext, step: Callable[[], bool]) -> None:
        with context:
            while step():
                pass

    steps = delivery_steps().values()
    with ThreadPoolExecutor(len(steps)) as threads:
        list(threads.map(drain, [current_app.app_context() for _ in steps], steps))


def _deliver(queue: str | None) -> bool:
    return deliver_next(queue, now())
