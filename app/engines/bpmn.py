"""The little that the engines' clients need to know about a BPMN file."""

from typing import Any

from app.bpmn.document import BPMN, parse_document


def executable_processes(model: bytes) -> list[str]:
    return _select(model, "/bpmn:definitions/bpmn:process[not(@isExecutable='false')]/@id")


def abrupt_ends(model: bytes, process: str) -> list[str]:
    """Return the ids of the terminate and error end events. Engines report both kinds of end as "completed"."""
    ends = "bpmn:endEvent[bpmn:terminateEventDefinition or bpmn:errorEventDefinition]"
    return _select(model, f"/bpmn:definitions/bpmn:process[@id=$process]/{ends}/@id", process=process)


def _select(model: bytes, path: str, **variables: Any) -> list[str]:
    return [str(found) for found in parse_document(model).xpath(path, namespaces={"bpmn": BPMN}, **variables)]
