"""The wrapper for Flowable, which leaves external worker jobs for Variantry."""

from collections.abc import Sequence

from app.engines.interface import KEY_VARIABLE
from app.engines.wrappers.markup import Additions, Element, element, java_literal
from app.engines.wrappers.outline import ERROR_VARIABLE, VERSION_ID_VARIABLE, VOID_TASK, Outline, Work, topic

OLDEST_RELEASE = (7, 1)  # Before this, a job could not be given the business key.


def additions(outline: Outline) -> dict[str, Additions]:
    given = [
        element("flowable:in", target=name, sourceExpression=java_literal(value))
        for name, value in outline.fallback_variables.items()
    ]
    return {
        "route": _job(outline, "route", outline.context),
        # Flowable evaluates a called element only if the expression is the whole value.
        "run": _call(f"${{{VERSION_ID_VARIABLE}}}", KEY_VARIABLE, []),
        "report": _job(outline, "report"),
        "run_default": _call(java_literal(outline.default_version.id), None, given),
        VOID_TASK: _job(outline, "report"),
        "error": Additions({"flowable:errorVariableName": ERROR_VARIABLE, "flowable:errorVariableLocalScope": "false"}),
    }


def _job(outline: Outline, work: Work, variables: Sequence[str] = ()) -> Additions:
    sent = "flowable:externalWorkerInParameter"
    return Additions(
        {
            "flowable:type": "external-worker",
            "flowable:topic": topic(work, outline.process, outline.tenant),
            # An exclusive job locks its instance, so a worker that died would hold up the timer.
            "flowable:exclusive": "false",
        },
        [
            *(element(sent, target=name, source=name) for name in variables),
            element(sent, target=KEY_VARIABLE, sourceExpression="${execution.processInstanceBusinessKey}"),
        ],
    )


def _call(version_id: str, key_variable: str | None, given: list[Element]) -> Additions:
    key = {"businessKey": f"${{{key_variable}}}"} if key_variable else {"inheritBusinessKey": "true"}
    settings = {"calledElementType": "id", "inheritVariables": "true", "async": "true", **key}
    return Additions({"calledElement": version_id} | {f"flowable:{name}": settings[name] for name in settings}, given)
