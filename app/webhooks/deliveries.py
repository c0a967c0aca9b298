"""Signs and sends the queued webhook messages, each at least once, and lists how that went."""

from datetime import datetime, timedelta
from typing import TypedDict

import orjson
import requests
import structlog
from sqlalchemy import select, update

from app.experiments.store import find_experiment
from app.paging import Page, PageQuery, paged
from app.runtime import settings
from app.webhooks.signatures import signature_headers
from config import Webhook
from models import Delivery, db, writing

TIMEOUT_SECONDS = 10
# This must exceed one attempt, since moving the due time is also how a node claims a message.
FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(hours=3)
MAX_ATTEMPTS = 32  # These take about three days, so a weekend's outage loses nothing.

log = structlog.get_logger()


def queues() -> list[str | None]:
    """Name the queues, which do not wait for each other. Each webhook has one, and None has those of removed ones."""
    return [*settings().webhooks, None]


def deliver_next(queue: str | None, now: datetime) -> bool:
    """Try to send the queue's message that has been due longest. Return whether there was one."""
    in_queue = Delivery.webhook.not_in(list(settings().webhooks)) if queue is None else Delivery.webhook == queue
    due = select(Delivery).where(in_queue, Delivery.due_at <= now).order_by(Delivery.due_at)
    delivery = db.session.scalar(due.limit(1))
    if delivery is None:
        return False
    delivery_id, name, message, attempts = delivery.id, delivery.webhook, delivery.message, delivery.attempts
    retry_at = now + min(FIRST_RETRY * 2**attempts, LONGEST_RETRY)
    with writing() as session:
        claim = update(Delivery).filter_by(id=delivery_id, attempts=attempts)
        if not session.scalar(claim.values(attempts=attempts + 1, due_at=retry_at).returning(Delivery.id)):
            return True
    webhook = settings().webhooks.get(name)
    error = _send(webhook, message["id"], orjson.dumps(message), now) if webhook else "It is no longer in the settings"
    if error:
        log.warning("webhook_failed", webhook=name, delivery_id=delivery_id, cause=error)
    due_at = retry_at if error and attempts + 1 < MAX_ATTEMPTS else None
    with writing() as session:
        attempted = update(Delivery).filter_by(id=delivery_id)
        session.execute(attempted.values(error=error, due_at=due_at, delivered_at=None if error else now))
    return True


def _send(webhook: Webhook, message_id: str, body: bytes, now: datetime) -> str | None:
    """Send a message, and return what went wrong, if anything.

    The text leaves the address out, because a chat tool's address is its password.
    """
    headers = signature_headers(webhook.secret.get_secret_value(), message_id, body, now)
    headers["Content-Type"] = "application/json"
    url = str(webhook.url.get_secret_value())
    try:
        with requests.post(
            url, body, headers=headers, timeout=TIMEOUT_SECONDS, allow_redirects=False, stream=True
        ) as reply:
            return None if 200 <= reply.status_code < 300 else f"It answered {reply.status_code}"
    except requests.RequestException as error:
        return f"It could not be reached ({type(error).__name__})"


class DeliveryView(TypedDict):
    id: int
    webhook: str
    event: str
    text: str
    created_at: datetime
    attempts: int
    next_attempt_at: datetime | None
    delivered_at: datetime | None
    error: str | None


def list_deliveries(experiment_id: int, query: PageQuery) -> Page[DeliveryView]:
    def view(delivery: Delivery) -> DeliveryView:
        return DeliveryView(
            id=delivery.id,
            webhook=delivery.webhook,
            event=delivery.message["event"],
            text=delivery.message["text"],
            created_at=delivery.created_at,
            attempts=delivery.attempts,
            next_attempt_at=delivery.due_at,
            delivered_at=delivery.delivered_at,
            error=delivery.error,
        )

    return paged(select(Delivery).filter_by(experiment_id=find_experiment(experiment_id).id), Delivery.id, query, view)
