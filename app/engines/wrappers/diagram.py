"""The elements and the drawing that every engine's wrapper shares."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lxml import etree

from app.engines.wrappers import camunda7, camunda8, flowable
from app.engines.wrappers.markup import NAMESPACES, Additions, Element, element
from app.engines.wrappers.outline import VOID_TASK, Outline, wrapper_definition

_DIALECTS = {"camunda7": camunda7.additions, "camunda8": camunda8.additions, "flowable": flowable.additions}


class _Node(NamedTuple):
    tag: str
    name: str
    x: int  # This point is the shape's centre.
    y: int
    attached_to: str | None = None


_NODES = {
    "start": _Node("startEvent", "Case opened", 170, 120),
    "route": _Node("serviceTask", "Ask Variantry for the variant", 300, 120),
    "run": _Node("callActivity", "Run the variant", 560, 120),
    "run_failed": _Node("boundaryEvent", "Error", 580, 160, "run"),
    "ended": _Node("exclusiveGateway", "", 700, 120),
    "report": _Node("serviceTask", "Report how it ended", 830, 120),
    "end": _Node("endEvent", "Case closed", 960, 120),
    "no_answer": _Node("boundaryEvent", "No answer", 320, 160, "route"),
    "fall_back": _Node("parallelGateway", "", 420, 320),
    "run_default": _Node("callActivity", "Run the default variant", 560, 320),
    "default_failed": _Node("boundaryEvent", "Error", 580, 360, "run_default"),
    "default_end": _Node("endEvent", "Case closed", 700, 320),
    "default_error_end": _Node("endEvent", "Case failed", 700, 410),
    # This runs beside the variant, so that the case is void even if it is cancelled later or never ends.
    VOID_TASK: _Node("serviceTask", "Report the case as void", 560, 510),
    "void_end": _Node("endEvent", "Reported", 700, 510),
}
_FLOWS = [
    ("start", "route"),
    ("route", "run"),
    ("run", "ended"),
    ("run_failed", "ended"),
    ("ended", "report"),
    ("report", "end"),
    ("no_answer", "fall_back"),
    ("fall_back", "run_default"),
    ("run_default", "default_end"),
    ("default_failed", "default_error_end"),
    ("fall_back", VOID_TASK),
    (VOID_TASK, "void_end"),
]


def write_wrapper(kind: str, outline: Outline) -> bytes:
    return _write(kind, outline, fingerprint(kind, outline))


def fingerprint(kind: str, outline: Outline) -> str:
    """Return the id of the file's root element. It tells whether a deployed wrapper still fits, even if edited."""
    essentials = _write(kind, replace(outline, wait_seconds=0, retention_days=None), "")
    return "variantry_" + hashlib.sha256(essentials).hexdigest()[:16]


def _write(kind: str, outline: Outline, file_id: str) -> bytes:
    added = defaultdict(Additions, _DIALECTS[kind](outline))
    nodes = {id_: node._replace(tag=added[id_].tag or node.tag) for id_, node in _NODES.items()}
    definition = wrapper_definition(outline.process)
    process = element(
        "bpmn:process",
        *(_element(id_, node, added, outline.wait_seconds) for id_, node in nodes.items()),
        *(element("bpmn:sequenceFlow", id=_flow_id(flow), sourceRef=flow[0], targetRef=flow[1]) for flow in _FLOWS),
        id=definition,
        name=outline.process,
        isExecutable="true",
        **added["process"].attributes,
    )
    plane = element("bpmndi:BPMNPlane", *_drawing(nodes), id="plane", bpmnElement=definition)
    root = element(
        "bpmn:definitions",
        process,
        element("bpmndi:BPMNDiagram", plane, id="diagram"),
        id=file_id,
        targetNamespace="urn:variantry:wrappers",
        **added["definitions"].attributes,
    )
    etree.cleanup_namespaces(root, top_nsmap=NAMESPACES)
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True))


def _element(id_: str, node: _Node, added: dict[str, Additions], wait_seconds: int) -> Element:
    extensions = added[id_].extensions
    children = [element("bpmn:extensionElements", *extensions)] if extensions else []
    children += [element("bpmn:incoming", text=_flow_id(flow)) for flow in _FLOWS if flow[1] == id_]
    children += [element("bpmn:outgoing", text=_flow_id(flow)) for flow in _FLOWS if flow[0] == id_]
    if node.attached_to == "route":
        children.append(element("bpmn:timerEventDefinition", element("bpmn:timeDuration", text=f"PT{wait_seconds}S")))
    elif node.attached_to:
        children.append(element("bpmn:errorEventDefinition", **added["error"].attributes))
    attributes = {"id": id_, "name": node.name, "attachedToRef": node.attached_to} | added[id_].attributes
    return element(f"bpmn:{node.tag}", *children, **{name: value for name, value in attributes.items() if value})


def _drawing(nodes: dict[str, _Node]) -> Iterator[Element]:
    for id_, node in nodes.items():
        across, down = _reach(node)
        bounds = element("dc:Bounds", x=node.x - across, y=node.y - down, width=2 * across, height=2 * down)
        yield element("bpmndi:BPMNShape", bounds, id=f"{id_}_shape", bpmnElement=id_)
    for flow in _FLOWS:
        points = (element("di:waypoint", x=x, y=y) for x, y in _path(nodes[flow[0]], nodes[flow[1]]))
        yield element("bpmndi:BPMNEdge", *points, id=f"{_flow_id(flow)}_edge", bpmnElement=_flow_id(flow))


def _path(source: _Node, target: _Node) -> list[tuple[int, int]]:
    """A flow runs straight along a row. To reach another row, it leaves its source downwards."""
    left, below = (target.x - _reach(target)[0], target.y), (source.x, source.y + _reach(source)[1])
    if source.y == target.y:
        return [(source.x + _reach(source)[0], source.y), left]
    if source.y < target.y:
        return [below, (source.x, target.y), left]
    turn = below[1] + 40
    return [below, (source.x, turn), (target.x, turn), (target.x, target.y + _reach(target)[1])]


def _reach(node: _Node) -> tuple[int, int]:
    """Return half of the shape's width and height."""
    return (18, 18) if node.tag.endswith("Event") else (25, 25) if node.tag.endswith("Gateway") else (50, 40)


def _flow_id(flow: tuple[str, str]) -> str:
    return "_to_".join(flow)
