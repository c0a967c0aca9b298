"""Sends the queued notices, each at least once, and lists how that went."""

from datetime import datetime, timedelta
from typing import TypedDict

import structlog
from sqlalchemy import ColumnElement, false, func, or_, select, update

from app.experiments.store import find_experiment
from app.paging import Page, PageQuery, paged
from app.runtime import settings
from app.webhooks.recipients import MAILTO, receivers_of, recipients_of
from app.webhooks.sending import send
from models import Delivery, Experiment, db, writing

# This must exceed one attempt, since moving the due time is also how a node claims a message.
FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(hours=3)
MAX_ATTEMPTS = 32  # These take about three days, so a weekend's outage loses nothing.

log = structlog.get_logger()


def queues() -> list[str | None]:
    """Name the queues, which do not wait for each other.

    Each webhook has one, and so has the mail server. None has the messages for any that was removed.
    """
    return [*settings().webhooks, *([MAILTO] if settings().smtp else []), None]


def _in_queue(queue: str | None) -> ColumnElement[bool]:
    if queue is None:
        return ~or_(false(), *(_in_queue(each) for each in queues() if each is not None))
    return Delivery.webhook.startswith(MAILTO) if queue == MAILTO else Delivery.webhook == queue


def deliver_next(queue: str | None, now: datetime) -> bool:
    """Try to send the queue's message that has been due longest. Return whether there was one."""
    due = select(Delivery).where(_in_queue(queue), Delivery.due_at <= now).order_by(Delivery.due_at)
    delivery = db.session.scalar(due.limit(1))
    if delivery is None:
        return False
    delivery_id, name, message, attempts = delivery.id, delivery.webhook, delivery.message, delivery.attempts
    retry_at = now + min(FIRST_RETRY * 2**attempts, LONGEST_RETRY)
    with writing() as session:
        claim = update(Delivery).filter_by(id=delivery_id, attempts=attempts).where(Delivery.due_at.is_not(None))
        if not session.scalar(claim.values(attempts=attempts + 1, due_at=retry_at).returning(Delivery.id)):
            return True
    if error := send(name, message, now):
        log.warning("webhook_failed", webhook=queue or name, delivery_id=delivery_id, cause=error)
    # The claim has already set the time of the next attempt, and a change of recipients may since have cleared it.
    due_at = Delivery.due_at if error and attempts + 1 < MAX_ATTEMPTS else None
    with writing() as session:
        attempted = update(Delivery).filter_by(id=delivery_id)
        session.execute(attempted.values(error=error, due_at=due_at, delivered_at=None if error else now))
    return True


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


class RecipientsView(TypedDict):
    webhooks: list[str] | None
    emails: list[str]
    available_webhooks: list[str]
    can_email: bool
    latest: dict[str, DeliveryView | None]  # Each receiver's latest notice.


def list_deliveries(experiment_id: int, query: PageQuery) -> Page[DeliveryView]:
    return paged(select(Delivery).filter_by(experiment_id=find_experiment(experiment_id).id), Delivery.id, query, _view)


def recipients_view(experiment: Experiment) -> RecipientsView:
    chosen = recipients_of(experiment)
    newest = select(func.max(Delivery.id)).filter_by(experiment_id=experiment.id).group_by(Delivery.webhook)
    latest = {each.webhook: _view(each) for each in db.session.scalars(select(Delivery).where(Delivery.id.in_(newest)))}
    return RecipientsView(
        webhooks=chosen.webhooks,
        emails=chosen.emails,
        available_webhooks=list(settings().webhooks),
        can_email=settings().smtp is not None,
        latest={receiver: latest.get(receiver) for receiver in receivers_of(experiment)},
    )


def unreached_receivers(experiment: Experiment) -> list[str]:
    """Name the receivers whose latest notice has failed."""
    return [name for name, latest in recipients_view(experiment)["latest"].items() if latest and latest["error"]]


def _view(delivery: Delivery) -> DeliveryView:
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
