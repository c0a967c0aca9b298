"""An experiment's records as files."""

from typing import Any

from flask import Response

from app.api.endpoints import VIEWERS, endpoint
from app.fields import Id
from app.reporting.exports import FORMATS, Kind, export
from app.web.responses import export_response

_CONTENT: dict[str, Any] = {content_type.partition(";")[0]: {} for _, content_type, _ in FORMATS.values()}


@endpoint(
    "GET /experiments/{experiment_id}/exports/{kind}",
    VIEWERS,
    openapi={"responses": {"200": {"description": "The file, streamed.", "content": _CONTENT}}},
)
def download(experiment_id: Id, kind: Kind) -> Response:
    """Download instances as CSV, proposals or the audit trail as JSON, or experience as Vowpal Wabbit text."""
    return export_response(export(experiment_id, kind))
