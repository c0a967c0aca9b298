"""The wrapper for Camunda 8, which calls Variantry's API through the REST connector."""

import json
import re
from decimal import Decimal

from app.engines.interface import KEY_VARIABLE, OUTCOME_VARIABLE, VARIANT_VARIABLE
from app.engines.wrappers.markup import Additions, Element, element
from app.engines.wrappers.outline import DEFINITION_VARIABLE, VOID_TASK, Outline
from app.errors import InvalidInput

ENDED_VARIABLE = "variantry_ended_at"
REPORT_RETRIES, REPORT_PAUSE = 2016, "PT5M"  # A report outlasts an outage of a week.

# Reports use the bulk call. It answers 200 to a case that is unknown or has ended already, which is no fault here.
# An answer that no retry would change becomes an incident at once.
_JUDGE_REPORT = (
    '=if error != null then (if list contains(["400", "401", "403", "404", "422"], error.code) '
    'then jobError("Variantry answered " + error.code) else null) '
    "else if response.body.results[1].error.status = 422 then jobError(response.body.results[1].error.detail) "
    "else null"
)


def additions(outline: Outline) -> dict[str, Additions]:
    _require_expressible(outline)
    context = ", ".join(f"{_feel(name)}: `{name}`" for name in outline.context)
    # The answer names the process to call, so that a deployed wrapper also runs a variant that is added later.
    chosen = f"{VARIANT_VARIABLE}: response.body.variant, {DEFINITION_VARIABLE}: response.body.definition"
    answer = f"=context merge([response.body.parameters, {{{chosen}}}])"
    # The engine writes a time with its zone's name in brackets.
    ended_at = f'substring before({ENDED_VARIABLE} + "[", "[")'
    stated = f'lower case(string(get or else({OUTCOME_VARIABLE}, "completed")))'
    outcome = f'if list contains(["completed", "cancelled", "void"], {stated}) then {stated} else "failed"'
    given = {name: f"={_feel(value)}" for name, value in outline.fallback_variables.items()}
    return {
        "definitions": Additions(
            {"modeler:executionPlatform": "Camunda Cloud", "modeler:executionPlatformVersion": "8.8.0"}
        ),
        "route": _post(
            f"{outline.process}/instances",
            f"={{key: {KEY_VARIABLE}, context: {{{context}}}}}",
            retries=3,
            headers={"retryBackoff": "PT5S", "resultExpression": answer},
        ),
        "run": _call(f"={DEFINITION_VARIABLE}", []),
        "run_failed": Additions(extensions=[_mapping("output", {OUTCOME_VARIABLE: '="failed"'})]),
        "ended": Additions({}, [_mapping("output", {ENDED_VARIABLE: "=now()"})], tag="intermediateThrowEvent"),
        "report": _report(outline, f"ended_at: {ended_at}, outcome: {outcome}"),
        "run_default": _call(outline.default_definition, [_mapping("input", given)]),
        VOID_TASK: _report(outline, 'outcome: "void"'),
    }


def _require_expressible(outline: Outline) -> None:
    if len(set(outline.definitions)) < len(outline.definitions):
        raise InvalidInput("Camunda 8 cannot call a process by its version, so give each variant its own process id")
    unfit = [name for name in outline.context if "`" in name]
    unfit += [name for name in outline.default_parameters if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)]
    if unfit:
        raise InvalidInput(f"“{unfit[0]}” cannot be the name of a variable in Camunda 8")


def _report(outline: Outline, fields: str) -> Additions:
    return _post(
        f"{outline.process}/completions/bulk",
        f"={{completions: [{{key: {KEY_VARIABLE}, {fields}}}]}}",
        retries=REPORT_RETRIES,
        headers={"retryBackoff": REPORT_PAUSE, "errorExpression": _JUDGE_REPORT},
    )


def _post(path: str, body: str, *, retries: int, headers: dict[str, str]) -> Additions:
    inputs = {
        "body": body,  # This comes first, because an input hides the process variable of its name from later ones.
        "method": "POST",
        "url": "{{secrets.VARIANTRY_URL}}/api/v1/processes/" + path,
        "authentication.type": "bearer",
        "authentication.token": "{{secrets.VARIANTRY_TOKEN}}",
        "headers": '={"Content-Type": "application/json"}',
        "connectionTimeoutInSeconds": "=5",
        "readTimeoutInSeconds": "=10",
    }
    return Additions(
        extensions=[
            element("zeebe:taskDefinition", type="io.camunda:http-json:1", retries=retries),
            _mapping("input", inputs),
            element("zeebe:taskHeaders", *(element("zeebe:header", key=key, value=headers[key]) for key in headers)),
        ]
    )


def _call(definition: str, mappings: list[Element]) -> Additions:
    called = element("zeebe:calledElement", processId=definition, propagateAllChildVariables="true")
    return Additions(extensions=[called, *mappings])


def _mapping(direction: str, sources: dict[str, str]) -> Element:
    entries = (element(f"zeebe:{direction}", target=target, source=source) for target, source in sources.items())
    return element("zeebe:ioMapping", *entries)


def _feel(value: str | float) -> str:
    """FEEL reads JSON, except for numbers with an exponent."""
    return format(Decimal(repr(value)), "f") if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
