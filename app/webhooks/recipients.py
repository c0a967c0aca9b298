"""Who gets an experiment's notices: some of the operator's webhooks, and email addresses."""

from typing import Annotated

from pydantic import Field
from sqlalchemy import update

from app.errors import InvalidInput
from app.experiments import audit
from app.experiments.store import locked_experiment
from app.fields import Input, Name
from app.runtime import settings
from app.webhooks.settings import EmailAddress
from models import Delivery, Experiment, db

MAILTO = "mailto:"  # A receiver is a webhook's name, or this and an email address.
MAX_RECIPIENTS = 50


class Recipients(Input):
    webhooks: Annotated[list[Name], Field(max_length=MAX_RECIPIENTS)] | None = Field(
        None, description="Names from the operator's settings. Null means all of them."
    )
    emails: list[EmailAddress] = Field(default_factory=list, max_length=MAX_RECIPIENTS)


def recipients_of(experiment: Experiment) -> Recipients:
    return Recipients.model_validate(experiment.recipients or {})


def receivers_of(experiment: Experiment) -> list[str]:
    chosen = recipients_of(experiment)
    webhooks = settings().webhooks if chosen.webhooks is None else chosen.webhooks
    return list(dict.fromkeys([*webhooks, *(MAILTO + address for address in chosen.emails)]))


def choose_recipients(experiment_id: int, chosen: Recipients, actor: str) -> None:
    """Whoever is taken off the list is not sent the notices that still wait for them."""
    if unknown := [name for name in chosen.webhooks or () if name not in settings().webhooks]:
        known = ", ".join(settings().webhooks) or "none"
        raise InvalidInput(f"There is no webhook “{unknown[0]}”; VARIANTRY_WEBHOOKS has {known}", "webhooks")
    if chosen.emails and not settings().smtp:
        raise InvalidInput("No email can be sent until the operator sets VARIANTRY_SMTP", "emails")
    with locked_experiment(experiment_id) as experiment:
        before, after = recipients_of(experiment).model_dump(), chosen.model_dump()
        if before == after:
            return
        experiment.recipients = after
        audit.record(experiment, actor, "recipients_changed", before=before, after=after)
        waiting = update(Delivery).where(Delivery.experiment_id == experiment_id, Delivery.due_at.is_not(None))
        unwanted = waiting.where(Delivery.webhook.not_in(receivers_of(experiment)))
        db.session.execute(unwanted.values(due_at=None, error="It was taken off the list of recipients"))
