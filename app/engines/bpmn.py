"""The little that we need to know about a BPMN file."""

from typing import Any

from lxml import etree

from app.errors import InvalidInput

_NAMESPACES = {"bpmn": "http://www.omg.org/spec/BPMN/20100524/MODEL"}


def executable_processes(model: bytes) -> list[str]:
    return _select(model, "/bpmn:definitions/bpmn:process[not(@isExecutable='false')]/@id")


def abrupt_ends(model: bytes, process: str) -> list[str]:
    """Return the ids of the terminate and error end events. Engines report both kinds of end as "completed"."""
    ends = "bpmn:endEvent[bpmn:terminateEventDefinition or bpmn:errorEventDefinition]"
    return _select(model, f"/bpmn:definitions/bpmn:process[@id=$process]/{ends}/@id", process=process)


def _select(model: bytes, path: str, **variables: Any) -> list[str]:
    try:
        root = etree.fromstring(model, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise InvalidInput(f"This is not a BPMN file: {error.msg}", "file") from error
    if root.getroottree().docinfo.doctype:
        raise InvalidInput("A BPMN file has no DOCTYPE. Remove it.", "file")
    return [str(found) for found in root.xpath(path, namespaces=_NAMESPACES, **variables)]
