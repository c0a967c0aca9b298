"""Checks a fake's traffic, both ways, against its maker's API description."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator

FOLDER = Path(__file__).parents[3] / "shared" / "engines" / "specs"
FILES = {
    "camunda7": "operaton-engine-rest.openapi.json",
    "camunda8": "camunda8-8.9.openapi.json",
    "flowable": "flowable-process.swagger.json",
}
# Real, but outside the excerpts or missing from Flowable's description.
UNDESCRIBED_PATH = re.compile(
    r".*/(xml|resourcedata)|/process-definition/[^/]+|/(process|variable)-instance|/query/process-instances"
)
UNDESCRIBED_PARAMETERS = {"flowable": {"start", "size"}}


def violations(kind, exchanges):
    spec = _spec(kind)
    return [
        f"{exchange.request.method} {exchange.path}: {fault}"
        for exchange in exchanges
        if not UNDESCRIBED_PATH.fullmatch(exchange.path)
        for fault in _faults(kind, spec, exchange)
    ]


def _faults(kind, spec, exchange):
    request = exchange.request
    operation = _operation(spec, request.method.lower(), exchange.path)
    if operation is None:
        yield "no such operation"
        return
    parameters = operation.get("parameters", [])
    known = {parameter["name"] for parameter in parameters} | UNDESCRIBED_PARAMETERS.get(kind, set())
    yield from (f"unknown parameter {name}" for name in request.args.keys() - known)
    body = _schema(operation.get("requestBody", {})) or next(
        (p["schema"] for p in parameters if p["in"] == "body"), None
    )
    if request.is_json:
        yield from _invalid(spec, body, request.json)
        yield from _undeclared(spec, body, request.json)
    elif request.files:
        parts = known | _properties(spec, body or {}).keys()
        yield from (f"unknown part {name}" for name in {*request.form, *request.files} - parts)
    if exchange.status < 300:
        response = operation["responses"].get(str(exchange.status))
        if response is None:
            yield f"undescribed status {exchange.status}"
        elif schema := _schema(response) or _schema(operation["responses"].get("200", {})):  # Flowable's 201 is bare.
            yield from _invalid(spec, schema, exchange.reply)


def _operation(spec, method, path):
    for template in sorted(spec["paths"], key=lambda template: template.count("{")):
        if re.fullmatch(re.sub(r"\{.*?\}", "[^/]+", template), path) and method in spec["paths"][template]:
            return spec["paths"][template][method]
    return None


def _schema(holder):
    return next((media["schema"] for media in holder.get("content", {}).values()), holder.get("schema"))


def _invalid(spec, schema, value):
    document = {"allOf": [schema], "components": spec.get("components", {}), "definitions": spec.get("definitions", {})}
    return (f"{error.json_path}: {error.message[:200]}" for error in Draft4Validator(document).iter_errors(value))


def _undeclared(spec, schema, value):
    """The descriptions allow extra fields, which is just how a misspelt filter goes unnoticed."""
    properties = _properties(spec, schema)
    if isinstance(value, list):
        for item in value[:3]:
            yield from _undeclared(spec, properties.get("[]", {}), item)
    elif isinstance(value, dict) and properties:
        for name, inner in value.items():
            if name in properties:
                yield from _undeclared(spec, properties[name], inner)
            else:
                yield f"undeclared field {name}"


def _properties(spec, schema):
    if "$ref" in schema:
        schemas = spec.get("definitions") or spec["components"]["schemas"]
        return _properties(spec, schemas[schema["$ref"].rpartition("/")[2]])
    found = schema.get("properties", {}) | ({"[]": schema["items"]} if "items" in schema else {})
    for part in (*schema.get("allOf", ()), *schema.get("anyOf", ())):
        found = found | _properties(spec, part)
    return found


@cache
def _spec(kind):
    def as_json_schema(node):
        """Evens out where the descriptions refuse messages that the engines really exchange."""
        if node.get("additionalProperties") is False:
            del node["additionalProperties"]  # It does not see through allOf; `_undeclared` does.
        if "oneOf" in node:
            node["anyOf"] = node.pop("oneOf")  # The branches overlap.
        if kind == "flowable" and node.get("type") == "object" and "properties" not in node:
            return {}  # A variable's value may be a scalar.
        if node.get("nullable") is True or (kind == "flowable" and node.get("type") == "string" and "in" not in node):
            return {"anyOf": [{"type": "null"}, node]}
        return node

    return json.loads((FOLDER / FILES[kind]).read_bytes(), object_hook=as_json_schema)
