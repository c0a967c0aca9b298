"""Turns any error into RFC 9457 problem details. The API sends them as JSON, and the console shows them as a page."""

from http import HTTPStatus
from typing import NotRequired, TypedDict

import structlog
from flask import Response
from werkzeug.exceptions import HTTPException

from app.errors import Conflict, InvalidInput, NotFound, TooLarge, Unavailable, VariantryError
from app.fields import InvalidFields
from app.history.options import Ambiguous
from app.web.responses import json_response
from models.database import is_outage

RETRY_AFTER_SECONDS = 2
_STATUS = {InvalidInput: 422, TooLarge: 413, NotFound: 404, Conflict: 409, Unavailable: 503}

log = structlog.get_logger()


class FieldProblem(TypedDict):
    field: str
    message: str


class Answer(TypedDict):
    value: str
    label: str


class Problem(TypedDict):
    type: str
    title: str
    status: int
    detail: str
    field: NotRequired[str]
    errors: NotRequired[list[FieldProblem]]
    choices: NotRequired[list[Answer]]  # Values of `field` that would settle an ambiguous file.


def problem_of(error: Exception) -> Problem:
    """Describe an error for the client. An unexpected one is logged here, and its text is not revealed."""
    if isinstance(error, VariantryError):
        status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 500)
        problem = _problem(status, str(error))
        if error.field:
            found = error.problems if isinstance(error, InvalidFields) else [(error.field, error.message)]
            problem["field"] = error.field
            problem["errors"] = [{"field": field, "message": message} for field, message in found]
        if isinstance(error, Ambiguous):
            problem["choices"] = [{"value": value, "label": label} for value, label in error.choices]
        return problem
    if isinstance(error, HTTPException):
        return _problem(error.code or 500, error.description or "")
    if is_outage(error):
        log.warning("database_unavailable", cause=str(getattr(error, "orig", error)))
        return _problem(503, "The database is not available right now; send the same request again")
    log.error("request_failed", exc_info=error)
    return _problem(500, "Something went wrong on our side; the service's log has the details")


def problem_response(error: Exception) -> Response:
    problem = problem_of(error)
    response = json_response(problem, problem["status"], "application/problem+json")
    if isinstance(error, HTTPException):
        response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    if problem["status"] == 503:
        response.retry_after = RETRY_AFTER_SECONDS
    return response


def _problem(status: int, detail: str) -> Problem:
    return Problem(type="about:blank", title=HTTPStatus(status).phrase, status=status, detail=detail)
