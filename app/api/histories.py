"""Histories from files."""

from typing import Any

from flask import request

from app.accounts.tokens import Caller
from app.api.endpoints import ADMINS, VIEWERS, endpoint
from app.api.reach import histories_within
from app.errors import InvalidInput
from app.experiments import history_uploads
from app.experiments.history_uploads import HistoryEntry, HistoryReport, history_report
from app.fields import Id, parse
from app.history.limits import UPLOAD_BYTES
from app.history.options import ReadOptions
from app.lifecycle.fresh_history import fresh_history
from app.paging import Page, PageQuery
from app.web.uploads import import_upload

_OPTIONS = ReadOptions.model_json_schema()["properties"]
_FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {"file": {"type": "string", "format": "binary"}} | _OPTIONS,
}


@endpoint(
    "POST /histories",
    ADMINS,
    201,
    max_bytes=UPLOAD_BYTES,
    returns=HistoryReport,
    openapi={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}},
)
def upload_history(caller: Caller) -> dict[str, Any]:
    """Read a list of durations, a case table or an event log, and keep it as a history.

    Where the file is ambiguous, the answer is 422: its `field` is the option to add, and `choices` the answers.
    """
    files = request.files.getlist("file")
    if len(files) != 1:
        raise InvalidInput("Send one file, as the part `file` of a multipart/form-data body", "file")
    history_id = import_upload(files[0], _read_options())
    history_uploads.record_uploader(history_id, caller.actor)
    return history_report(history_id).model_dump()


@endpoint("POST /experiments/{experiment_id}/histories", ADMINS, 201, returns=HistoryReport)
def make_fresh_history(experiment_id: Id, caller: Caller) -> dict[str, Any]:
    """Make a history for a follow-up, from the cases that got what this experiment's decision serves.

    The answer is 409 if too few of them have ended.
    """
    history_id = fresh_history(experiment_id)
    history_uploads.record_uploader(history_id, caller.actor)
    return history_report(history_id).model_dump()


@endpoint("GET /histories/{history_id}", VIEWERS, returns=HistoryReport)
def get_history(history_id: Id) -> dict[str, Any]:
    """Read a history's figures, and how its file was read."""
    return history_report(history_id).model_dump()


@endpoint("GET /histories", VIEWERS)
def list_histories(query: PageQuery, caller: Caller) -> Page[HistoryEntry]:
    """List the stored histories, newest first, each with the experiments that use it."""
    return history_uploads.list_histories(query, histories_within(caller))


@endpoint("DELETE /histories/{history_id}", ADMINS)
def delete_history(history_id: Id, actor: str) -> HistoryEntry:
    """Delete a history that no experiment uses.

    While one does, the answer is 409. The history is then deleted with the last such experiment.
    """
    return history_uploads.delete_history(history_id, actor)


def _read_options() -> ReadOptions:
    given: dict[str, object] = {}
    for name, texts in request.form.lists():
        values = [text for text in texts if text]  # A form sends its empty fields too.
        if values:
            is_list = _OPTIONS.get(name, {}).get("type") == "array"
            given[name] = values if is_list or len(values) > 1 else values[0]
    return parse(ReadOptions, given, from_text=True)
