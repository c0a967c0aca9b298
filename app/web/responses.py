"""Responses that both the API and the console send."""

import io
import time
from collections.abc import Iterator

import orjson
from flask import Response, send_file, stream_with_context

from app.reporting.exports import Export


def json_response(content: object, status: int = 200, mimetype: str = "application/json") -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_UTC_Z), status, content_type=mimetype)


def model_response(filename: str, model: bytes) -> Response:
    return send_file(io.BytesIO(model), "application/octet-stream", as_attachment=True, download_name=filename)


def export_response(export: Export) -> Response:
    response = Response(stream_with_context(_with_pauses(export.parts)), content_type=export.content_type)
    response.headers.set("Content-Disposition", "attachment", filename=export.filename)
    return response


def _with_pauses(parts: Iterator[bytes]) -> Iterator[bytes]:
    for part in parts:
        yield part
        time.sleep(0.0005)  # This releases the GIL for the worker's routing threads.
