"""The Diagrams tab of an experiment: each variant's BPMN model beside the default's."""

from flask import flash, request
from flask.typing import ResponseReturnValue

from app.bpmn.document import MAX_BYTES
from app.console.shared.experiment_layout import layout_context
from app.console.shared.forms import Form, query
from app.console.shared.pages import current_user, go_to, page
from app.diagrams import store, views
from app.engine_sync.diagram_fetching import ask_for_diagram
from app.engine_sync.versions import ForVariant
from app.experiments.design import design_of
from app.experiments.store import find_experiment
from app.web.responses import model_response


@page("GET /experiments/<id:experiment_id>/diagrams", "viewer")
def diagrams(experiment_id: int) -> ResponseReturnValue:
    experiment = find_experiment(experiment_id)
    stored = views.Gallery(experiment).stored
    lacking = [key for key in design_of(experiment).variants if key not in stored]
    return _show(experiment_id, Form({"variant": next(iter(lacking), request.args.get("variant", ""))}))


@page("POST /experiments/<id:experiment_id>/diagrams", "admin", max_bytes=MAX_BYTES)
def upload_diagram(experiment_id: int) -> ResponseReturnValue:
    form = Form()
    with form.checking():
        variant, file = form.parse(ForVariant).variant, request.files["file"]
        store.upload_diagram(experiment_id, variant, file.read(), file.filename, current_user().actor)
        flash(f"The diagram of {variant} is saved.")
        return go_to(".diagrams", experiment_id=experiment_id, variant=variant)
    return _show(experiment_id, form)


@page("POST /experiments/<id:experiment_id>/diagrams/fetch", "admin")
def fetch_diagram(experiment_id: int) -> ResponseReturnValue:
    variant = Form().parse(ForVariant).variant
    ask_for_diagram(experiment_id, variant, current_user().actor)
    return go_to(".diagrams", experiment_id=experiment_id, variant=variant)


@page("POST /experiments/<id:experiment_id>/diagrams/remove", "admin")
def remove_diagram(experiment_id: int) -> ResponseReturnValue:
    variant = Form().parse(ForVariant).variant
    store.remove_diagram(experiment_id, variant, current_user().actor)
    flash(f"The diagram of {variant} is removed.")
    return go_to(".diagrams", experiment_id=experiment_id)


@page("GET /experiments/<id:experiment_id>/diagrams/file", "viewer", is_file=True)
def download_diagram(experiment_id: int) -> ResponseReturnValue:
    diagram = store.find_diagram(find_experiment(experiment_id), query(ForVariant).variant)
    return model_response(diagram.filename, diagram.file)


def _show(experiment_id: int, form: Form) -> ResponseReturnValue:
    experiment = find_experiment(experiment_id)
    return form.render(
        "experiment/diagrams/page.html",
        **layout_context(experiment),
        fetches=views.queued_fetches(experiment),
    )
