"""What operators and their tools call: health checks, metrics and the API's description."""

from flask import Blueprint, Response
from flask_swagger_ui import get_swaggerui_blueprint
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app.api.endpoints import VIEWERS, authorize
from app.api.openapi import description
from app.web.prometheus import exposition
from app.web.responses import json_response
from models.readiness import require_writable

blueprint = Blueprint("service", __name__)
# Without `validatorUrl: None` the page would send our address to a validator on the internet.
docs_blueprint = get_swaggerui_blueprint(
    "/docs", "/openapi.json", {"app_name": "Variantry API", "layout": "BaseLayout", "validatorUrl": None}
)


@blueprint.get("/healthz")
def alive() -> Response:
    return json_response({"status": "ok"})


@blueprint.get("/readyz")
def ready() -> Response:
    require_writable()
    return json_response({"status": "ok"})


@blueprint.get("/metrics")
def metrics() -> Response:
    authorize(VIEWERS)
    return Response(exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


@blueprint.get("/openapi.json")
def openapi() -> Response:
    return json_response(description())
