"""The OpenAPI description, made from the declared endpoints."""

import inspect
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from flask import Response
from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from app.api.endpoints import ENDPOINTS, Endpoint, blueprint
from app.web.problems import Problem

_ERRORS = (400, 401, 403, 404, 409, 413, 422, 503)
type Schemas = dict[tuple[Any, JsonSchemaMode], dict[str, Any]]


@cache
def description() -> dict[str, Any]:
    types: list[tuple[Any, JsonSchemaMode]] = [(Problem, "serialization")]
    types += [(each.body, "validation") for each in ENDPOINTS if each.body]
    types += [(each.returns, "serialization") for each in ENDPOINTS if each.returns is not Response]
    schemas, shared = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind, mode in dict.fromkeys(types)],
        ref_template="#/components/schemas/{model}",
    )
    paths: dict[str, dict[str, Any]] = {}
    for each in ENDPOINTS:
        paths.setdefault(f"{blueprint.url_prefix}{each.path}", {})[each.method.lower()] = _operation(each, schemas)
    problem = {"application/problem+json": {"schema": schemas[Problem, "serialization"]}}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Variantry",
            "version": version("variantry"),
            "description": "Times are RFC 3339 with an offset. In a request, a time may also end in a zone's name"
            " (`[Europe/Berlin]` or `@Europe/Berlin`), or be milliseconds since 1970. Durations are seconds. Errors are"
            " RFC 9457 problems.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": shared["$defs"],
            "responses": {"Problem": {"description": "What is wrong, and in which field.", "content": problem}},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, schemas: Schemas) -> dict[str, Any]:
    summary, _, details = (inspect.getdoc(endpoint.view) or "").partition("\n")
    reply = schemas.get((endpoint.returns, "serialization"))
    content = {"content": {"application/json": {"schema": reply}}} if reply else {}
    limit = "" if endpoint.admits_limited else " Not for a token that is limited to named processes."
    operation: dict[str, Any] = {
        "operationId": endpoint.view.__name__,
        "tags": [endpoint.view.__module__.rpartition(".")[2]],
        "summary": summary,
        "description": f"{details}\n\nRoles: {', '.join(endpoint.roles)}.{limit}".strip(),
        "parameters": [
            {"name": name, "in": place, "required": name in schema.get("required", ()), "schema": field}
            for place, model in (("path", endpoint.path_model), ("query", endpoint.query))
            if model and (schema := model.model_json_schema())
            for name, field in schema["properties"].items()
        ],
        "responses": {str(status): {"description": HTTPStatus(status).phrase} | content for status in endpoint.statuses}
        | {str(status): {"$ref": "#/components/responses/Problem"} for status in _ERRORS},
    }
    if endpoint.body:
        operation["requestBody"] = {
            "required": any(field.is_required() for field in endpoint.body.model_fields.values()),
            "content": {"application/json": {"schema": schemas[endpoint.body, "validation"]}},
        }
    responses = operation["responses"] | endpoint.openapi.get("responses", {})
    return operation | endpoint.openapi | {"responses": responses}
