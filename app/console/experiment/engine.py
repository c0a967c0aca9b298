"""The Engine tab of an experiment: its deployed versions, its wrapper and its unsettled starts."""

from flask import flash, request
from flask.typing import ResponseReturnValue

from app.bpmn.document import MAX_BYTES
from app.console.shared.experiment_layout import layout_context
from app.console.shared.forms import Form, query
from app.console.shared.pages import current_user, go_to, page
from app.engine_sync import starting, versions
from app.engine_sync.starting import SendAgain
from app.engine_sync.status import engine_status
from app.engine_sync.versions import ForVariant
from app.engine_sync.wrapping import WrapperOptions, fallback_of, wrapper_file
from app.experiments.design import design_of
from app.experiments.store import find_experiment
from app.paging import PageQuery
from app.routing import start_outbox
from app.web.responses import model_response


@page("GET /experiments/<id:experiment_id>/engine", "viewer")
def engine(experiment_id: int) -> ResponseReturnValue:
    return _show(experiment_id, Form())


@page("POST /experiments/<id:experiment_id>/engine", "admin", max_bytes=MAX_BYTES)
def deploy_variant(experiment_id: int) -> ResponseReturnValue:
    form = Form()
    with form.checking():
        variant, model = form.parse(ForVariant).variant, request.files["file"].read()
        deployed = versions.deploy_variant(experiment_id, variant, model, current_user().actor)
        flash(f"{variant} now runs version {deployed['version']}.")
        return go_to(".engine", experiment_id=experiment_id)
    return _show(experiment_id, form)


@page("GET /experiments/<id:experiment_id>/engine/bpmn", "viewer", is_file=True)
def download_model(experiment_id: int) -> ResponseReturnValue:
    return model_response(*versions.deployed_model(experiment_id, query(ForVariant).variant))


@page("GET /experiments/<id:experiment_id>/engine/wrapper", "viewer", is_file=True)
def download_wrapper(experiment_id: int) -> ResponseReturnValue:
    return model_response(*wrapper_file(experiment_id, WrapperOptions()))


@page("POST /experiments/<id:experiment_id>/engine/send-again", "admin")
def send_again(experiment_id: int) -> ResponseReturnValue:
    started = starting.send_again(experiment_id, Form().parse(SendAgain).key, current_user().actor)
    flash("The engine has started the case." if started else "The start was sent, but the engine has not confirmed it.")
    return go_to(".engine", experiment_id=experiment_id)


def _show(experiment_id: int, form: Form) -> ResponseReturnValue:
    experiment = find_experiment(experiment_id)
    design = design_of(experiment)
    return form.render(
        "experiment/engine.html",
        **layout_context(experiment),
        fallback=design.servable[fallback_of(design)["winner"]].key,
        status=engine_status(experiment_id),
        starts=start_outbox.list_starts(experiment_id, query(PageQuery)),
    )
