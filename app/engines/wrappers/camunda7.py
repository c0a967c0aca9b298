"""The wrapper for Camunda 7, Operaton and CIB seven, which leaves external tasks for Variantry."""

from app.engines.interface import KEY_VARIABLE
from app.engines.wrappers.markup import Additions, Element, element, java_literal
from app.engines.wrappers.outline import (
    DEFINITION_VARIABLE,
    ERROR_VARIABLE,
    VERSION_VARIABLE,
    VOID_TASK,
    Outline,
    Work,
    topic,
)


def additions(outline: Outline) -> dict[str, Additions]:
    def external(work: Work) -> Additions:
        return Additions({"camunda:type": "external", "camunda:topic": topic(work, outline.process, outline.tenant)})

    given = [
        element("camunda:in", target=name, sourceExpression=java_literal(value))
        for name, value in outline.fallback_variables.items()
    ]
    default = outline.default_definition
    # The history of a called process is removed with that of its caller.
    retention = {} if outline.retention_days is None else {"camunda:historyTimeToLive": str(outline.retention_days)}
    return {
        "process": Additions(retention),
        "route": external("route"),
        "run": _call(f"${{{DEFINITION_VARIABLE}}}", f"${{{VERSION_VARIABLE}}}", KEY_VARIABLE, []),
        "report": external("report"),
        "run_default": _call(default, str(outline.default_version.number), "execution.processBusinessKey", given),
        VOID_TASK: external("report"),
        "error": Additions({"camunda:errorCodeVariable": ERROR_VARIABLE}),
    }


def _call(definition: str, version: str, key: str, given: list[Element]) -> Additions:
    return Additions(
        {
            "calledElement": definition,
            "camunda:calledElementBinding": "version",
            "camunda:calledElementVersion": version,
            # The variant's first steps then run as a job of the engine, and not within Variantry's call.
            "camunda:asyncBefore": "true",
        },
        [
            element("camunda:in", businessKey=f"${{{key}}}"),
            element("camunda:in", variables="all"),
            *given,
            element("camunda:out", variables="all"),
        ],
    )
