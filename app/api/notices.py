"""Who gets an experiment's notices, and whether they arrive."""

from app.api.endpoints import ADMINS, VIEWERS, endpoint
from app.experiments.store import find_experiment
from app.fields import Id
from app.webhooks import notices, recipients
from app.webhooks.deliveries import RecipientsView, recipients_view
from app.webhooks.recipients import Recipients


@endpoint("GET /experiments/{experiment_id}/recipients", VIEWERS)
def get_recipients(experiment_id: Id) -> RecipientsView:
    """Read who gets the experiment's notices, and how the latest one to each of them went."""
    return recipients_view(find_experiment(experiment_id))


@endpoint("PUT /experiments/{experiment_id}/recipients", ADMINS)
def choose_recipients(experiment_id: Id, body: Recipients, actor: str) -> RecipientsView:
    """Choose who gets the experiment's notices. The process's next experiment starts with the same choice."""
    recipients.choose_recipients(experiment_id, body, actor)
    return recipients_view(find_experiment(experiment_id))


@endpoint("POST /experiments/{experiment_id}/test-notice", ADMINS, 202)
def send_test_notice(experiment_id: Id) -> RecipientsView:
    """Queue a test notice for every recipient. The scheduler sends it."""
    notices.queue_test_notice(experiment_id)
    return recipients_view(find_experiment(experiment_id))
