"""The Notices tab: who is told when an experiment needs a person, and whether that works."""

import re

from flask import flash
from flask.typing import ResponseReturnValue

from app.console.shared.experiment_layout import layout_context
from app.console.shared.forms import Form
from app.console.shared.pages import current_user, go_to, page
from app.experiments.store import find_experiment
from app.runtime import settings
from app.webhooks.deliveries import recipients_view
from app.webhooks.notices import queue_test_notice
from app.webhooks.recipients import Recipients, choose_recipients, receivers_of, recipients_of

WEBHOOK = "webhook."  # A webhook's box has this before the webhook's name.


@page("GET /experiments/<id:experiment_id>/notices", "viewer")
def notices(experiment_id: int) -> ResponseReturnValue:
    experiment = find_experiment(experiment_id)
    ticked = {WEBHOOK + name: True for name in receivers_of(experiment) if name in settings().webhooks}
    return _notices(experiment_id, Form({"emails": "\n".join(recipients_of(experiment).emails), **ticked}))


@page("POST /experiments/<id:experiment_id>/notices", "admin")
def change_recipients(experiment_id: int) -> ResponseReturnValue:
    form = Form()
    with form.checking(lambda field: field.partition(".")[0]):
        ticked = [name for name in settings().webhooks if WEBHOOK + name in form.values]
        webhooks = None if len(ticked) == len(settings().webhooks) else ticked
        chosen = form.parse(Recipients, webhooks=webhooks, emails=re.findall(r"[^\s,;]+", form.value("emails")))
        choose_recipients(experiment_id, chosen, current_user().actor)
        flash("The recipients are saved.")
        return go_to(".notices", experiment_id=experiment_id)
    return _notices(experiment_id, form)


@page("POST /experiments/<id:experiment_id>/notices/test", "admin")
def send_test_notice(experiment_id: int) -> ResponseReturnValue:
    queue_test_notice(experiment_id)
    flash("A test notice is on its way to each recipient.")
    return go_to(".notices", experiment_id=experiment_id)


def _notices(experiment_id: int, form: Form) -> ResponseReturnValue:
    experiment = find_experiment(experiment_id)
    return form.render("experiment/notices.html", **layout_context(experiment), recipients=recipients_view(experiment))
