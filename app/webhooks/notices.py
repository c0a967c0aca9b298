"""Queues a notice about an experiment for its receivers."""

import html
import uuid
from collections.abc import Mapping

from sqlalchemy import select

from app.errors import Conflict
from app.experiments.design import settings_of
from app.experiments.store import find_experiment
from app.runtime import now, settings
from app.webhooks.recipients import receivers_of
from models import Delivery, Experiment, db, writing


def queue_notice(
    experiment: Experiment,
    event: str,
    occasion: object,
    sentence: str,
    details: Mapping[str, object] | None = None,
    proposal_id: int | None = None,
) -> None:
    """Queue a notice, unless this event had one on this occasion. Call it in the transaction that makes it true.

    The sentence is plain text, in which each name that a user chose is `quoted`. The details are further JSON fields
    for programs. The notice links to the proposal if there is one, and else to the experiment.
    """
    subject = f"{event}:{occasion}"
    if db.session.scalar(select(Delivery.id).filter_by(experiment_id=experiment.id, subject=subject).limit(1)):
        return
    page = f"proposals/{proposal_id}" if proposal_id else f"experiments/{experiment.id}"
    link = settings().public_url and f"{settings().public_url}/{page}"
    text = html.escape(f"{quoted(settings_of(experiment).name)}: {sentence}", quote=False)
    message = {
        "id": str(uuid.uuid4()),
        "text": f"{text} {link or ''}".strip(),
        "event": event,
        "process": experiment.process.key,
        "experiment_id": experiment.id,
        "proposal_id": proposal_id,
        "impact": None,
        "url": link,
        **(details or {}),
    }
    db.session.add_all(
        Delivery(
            experiment_id=experiment.id, subject=subject, webhook=name, message=message, created_at=now(), due_at=now()
        )
        for name in receivers_of(experiment)
    )


def queue_test_notice(experiment_id: int) -> None:
    with writing():
        experiment = find_experiment(experiment_id)
        if not receivers_of(experiment):
            raise Conflict("Nobody gets this experiment's notices; choose recipients first")
        queue_notice(experiment, "test", uuid.uuid4(), "This is a test. You will be told here when you are needed.")


def quoted(name: str) -> str:
    """Quote a name as a code span, in which chat tools find neither mentions nor links."""
    return "`{}`".format(name.replace("`", "'"))
