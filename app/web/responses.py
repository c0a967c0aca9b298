"""Responses that both the API and the console send."""

import io
import time
from collections.abc import Iterator
from itertools import chain

import orjson
from flask import Response, send_file, stream_with_context

from app.reporting.exports import Export

# This much of an export is read before its status is sent. It exceeds what the server holds back of a reply.
HEAD_BYTES = 2**20


def json_response(content: object, status: int = 200, mimetype: str = "application/json") -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_UTC_Z), status, content_type=mimetype)


def model_response(filename: str, model: bytes) -> Response:
    return send_file(io.BytesIO(model), "application/octet-stream", as_attachment=True, download_name=filename)


def export_response(export: Export) -> Response:
    """Stream an export. An early fault gets its own status, and a later one breaks the connection off."""
    head, parts = bytearray(), _with_pauses(export.parts)
    for part in parts:
        head += part
        if len(head) >= HEAD_BYTES:
            break
    response = Response(stream_with_context(chain([bytes(head)], parts)), content_type=export.content_type)
    response.headers.set("Content-Disposition", "attachment", filename=export.filename)
    return response


def _with_pauses(parts: Iterator[bytes]) -> Iterator[bytes]:
    for part in parts:
        yield part
        time.sleep(0.0005)  # This releases the GIL for the worker's routing threads.
