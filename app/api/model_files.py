"""What the calls that take or return a BPMN file share."""

from flask import request
from werkzeug.datastructures import FileStorage

from app.errors import InvalidInput

_FILE = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": _FILE}}
UPLOAD = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}
DOWNLOAD = {"responses": {"200": {"description": "OK", "content": {"application/octet-stream": {"schema": _FILE}}}}}


def uploaded_model() -> FileStorage:
    if "file" not in request.files:
        raise InvalidInput("Send the BPMN file as the multipart field `file`", "file")
    return request.files["file"]
