"""The variants' BPMN diagrams, and how each differs from the default's."""

from flask import Response

from app.api.endpoints import ADMINS, VIEWERS, endpoint
from app.api.model_files import DOWNLOAD, UPLOAD, uploaded_model
from app.bpmn.document import MAX_BYTES
from app.diagrams import store
from app.diagrams.views import DiagramView, Gallery
from app.engine_sync.diagram_fetching import fetch_diagram
from app.engine_sync.versions import ForVariant
from app.experiments.store import find_experiment
from app.fields import Id
from app.paging import Page
from app.web.responses import model_response


@endpoint("GET /experiments/{experiment_id}/diagrams", VIEWERS)
def list_diagrams(experiment_id: Id) -> Page[DiagramView]:
    """List the variants that have a diagram, each with its changes against the default's in words."""
    gallery = Gallery(find_experiment(experiment_id))
    return {"items": [gallery.view(variant) for variant in gallery.stored], "next": None}


@endpoint("PUT /experiments/{experiment_id}/diagram", ADMINS, max_bytes=MAX_BYTES, openapi=UPLOAD)
def upload_diagram(experiment_id: Id, query: ForVariant, actor: str) -> DiagramView:
    """Keep a BPMN file as a variant's diagram, in place of any other. This deploys nothing."""
    file = uploaded_model()
    store.upload_diagram(experiment_id, query.variant, file.read(), file.filename, actor)
    return _view(experiment_id, query.variant)


@endpoint("POST /experiments/{experiment_id}/diagram/fetch", ADMINS)
def fetch_diagram_from_engine(experiment_id: Id, query: ForVariant, actor: str) -> DiagramView:
    """Take the model of the variant's pinned version from the engine as its diagram."""
    fetch_diagram(experiment_id, query.variant, actor)
    return _view(experiment_id, query.variant)


@endpoint("GET /experiments/{experiment_id}/diagram", VIEWERS, openapi=DOWNLOAD)
def download_diagram(experiment_id: Id, query: ForVariant) -> Response:
    """Download the BPMN file of a variant's diagram."""
    diagram = store.find_diagram(find_experiment(experiment_id), query.variant)
    return model_response(diagram.filename, diagram.file)


@endpoint("DELETE /experiments/{experiment_id}/diagram", ADMINS)
def remove_diagram(experiment_id: Id, query: ForVariant, actor: str) -> DiagramView:
    """Remove a variant's diagram. What runs in the engine stays as it is."""
    removed = _view(experiment_id, query.variant)
    store.remove_diagram(experiment_id, query.variant, actor)
    return removed


def _view(experiment_id: int, variant: str) -> DiagramView:
    return Gallery(find_experiment(experiment_id)).view(variant)
