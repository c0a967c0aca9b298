"""The `@endpoint` decorator. It declares a call's route, roles, validation and OpenAPI description in one place."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

import structlog
from flask import Blueprint, Response, request
from pydantic import BaseModel, create_model
from pydantic_core import from_json
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, RequestEntityTooLarge, Unauthorized

from app.accounts.tokens import Caller, Role, identify
from app.api.reach import refusal, require_reach, stays_within_a_process
from app.errors import InvalidInput, TooLarge
from app.fields import Input, parse
from app.web.responses import json_response

MEGABYTE = 2**20
MAX_JSON_VALUES = 2_000_000  # A history may have a million durations, and the largest proposal has fewer values.
ENGINES: tuple[Role, ...] = ("engine", "admin")
VIEWERS: tuple[Role, ...] = ("viewer", "admin")
ADMINS: tuple[Role, ...] = ("admin",)


blueprint = Blueprint("api", __name__, url_prefix="/api/v1")


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    roles: tuple[Role, ...]
    statuses: tuple[int, ...]
    view: Callable[..., Any]
    max_bytes: int
    path_model: type[BaseModel]
    query: type[BaseModel] | None
    checks_query: bool
    body: type[BaseModel] | None
    returns: Any
    takes_actor: bool
    takes_caller: bool
    admits_limited: bool
    openapi: dict[str, Any]

    def serve(self, **path: str) -> Response:
        caller = authorize(self.roles, admits_limited=self.admits_limited)
        arguments = vars(_checked(caller, self.path_model, path, from_text=True))
        if self.takes_caller:
            arguments["caller"] = caller
        if self.takes_actor:
            arguments["actor"] = caller.actor
        if self.checks_query:
            query = _checked(caller, self.query or Input, _query_values(), from_text=True)
            if self.query:
                arguments["query"] = query
        request.max_content_length = self.max_bytes
        try:
            if self.body:
                arguments["body"] = _checked(caller, self.body, _json_body())
            result = self.view(**arguments)
        except RequestEntityTooLarge:
            raise TooLarge(f"This call takes at most {self.max_bytes / MEGABYTE:g} MB", "body") from None
        return result if isinstance(result, Response) else json_response(result, self.statuses[0])


ENDPOINTS: list[Endpoint] = []


def endpoint[View: Callable[..., Any]](
    route: str,
    roles: tuple[Role, ...],
    *statuses: int,
    max_bytes: int = MEGABYTE,
    spans_processes: bool = False,
    returns: Any = None,
    openapi: dict[str, Any] | None = None,
) -> Callable[[View], View]:
    """Declare a call, such as "POST /proposals/{proposal_id}/approve".

    The view's annotated parameters say what it takes: those of the path, `query`, `body` and `actor`. It returns a
    value, sent as JSON with the first of `statuses` (default 200), or a Response whose content `returns` describes.
    `openapi` replaces parts of the description, for what is not JSON.

    A token that is limited to named processes gets in only if the path names something of theirs, and never if the
    call `spans_processes` all the same. A view that takes `caller` admits such tokens, and must keep to their reach.
    """
    method, path = route.split()

    def declare(view: View) -> View:
        hints = get_type_hints(view, include_extras=True)
        in_path: dict[str, Any] = {name: hint for name, hint in hints.items() if f"{{{name}}}" in path}
        declared = Endpoint(
            method=method,
            path=path,
            roles=roles,
            statuses=statuses or (200,),
            view=view,
            max_bytes=max_bytes,
            path_model=create_model("Path", **in_path),
            query=hints.get("query"),
            # Admin calls refuse unknown query parameters. If `?key=` were ignored, a call meant to delete one instance
            # would delete them all.
            checks_query="query" in hints or roles == ADMINS,
            body=hints.get("body"),
            returns=returns or hints["return"],
            takes_actor="actor" in inspect.signature(view).parameters,
            takes_caller="caller" in hints,
            admits_limited=not spans_processes and ("caller" in hints or stays_within_a_process(in_path)),
            openapi=openapi or {},
        )
        ENDPOINTS.append(declared)
        rule = path.replace("{key}", "{path:key}").replace("{", "<").replace("}", ">")  # A key may hold a slash.
        blueprint.add_url_rule(rule, view.__name__, declared.serve, False, methods=[method])
        return view

    return declare


def authorize(roles: tuple[Role, ...], *, admits_limited: bool = False) -> Caller:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    caller = identify(secret.strip()) if scheme.lower() == "bearer" else None
    if caller is None:
        challenge = WWWAuthenticate("bearer")
        raise Unauthorized("Send a valid token in the header `Authorization: Bearer <token>`", None, challenge)
    structlog.contextvars.bind_contextvars(actor=caller.actor)
    if caller.role not in roles:
        raise Forbidden(f"This call needs the role {' or '.join(roles)}; the token's is {caller.role}")
    if caller.processes is not None and not admits_limited:
        raise refusal(caller)
    return caller


def _checked[Model: BaseModel](caller: Caller, model: type[Model], data: object, *, from_text: bool = False) -> Model:
    parsed = parse(model, data, from_text=from_text)
    if caller.processes is not None:
        require_reach(caller, vars(parsed))
    return parsed


def _query_values() -> dict[str, str]:
    for name, values in request.args.lists():
        if len(values) > 1:
            raise InvalidInput("Give it only once", name)
    return request.args.to_dict()


def _json_body() -> object:
    """Parse the body, and take an empty one for `{}`. NaN is let through so that validation can name its field."""
    data = request.get_data()
    if len(data) == request.max_content_length and request.content_length is None:
        raise RequestEntityTooLarge  # Werkzeug silently cuts a chunked body off at the limit.
    # A value of two bytes takes up to a hundred when parsed, so the size of a body alone does not bound its cost.
    if len(data) > MAX_JSON_VALUES and sum(map(data.count, b",[{")) > MAX_JSON_VALUES:
        raise TooLarge(f"Has more than {MAX_JSON_VALUES:,} values; upload a longer history as a file", "body")
    try:
        return from_json(data or b"{}")
    except ValueError as error:
        raise InvalidInput(f"Is not valid JSON: {error}", "body") from None
