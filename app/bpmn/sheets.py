"""Reads a file's diagrams: the coordinates that its modelling tool saved."""

import math
from collections.abc import Mapping

from app.bpmn.document import Node, is_true, one_line, reference
from app.bpmn.model import SUBPROCESSES, Box, Edge, Element, Flow, Shape, Sheet, enclosing
from app.errors import InvalidInput, TooLarge

MAX_SHEETS, MAX_DRAWN = 100, 6000
FARTHEST = 1e6
_DI = "{http://www.omg.org/spec/BPMN/20100524/DI}"


def read_sheets(root: Node, elements: Mapping[str, Element], flows: Mapping[str, Flow]) -> list[Sheet]:
    """Return the diagrams that show anything, with those of subprocesses last."""
    planes = root.findall(f"{_DI}BPMNDiagram/{_DI}BPMNPlane")
    if len(planes) > MAX_SHEETS or sum(map(len, planes)) > MAX_DRAWN:
        raise TooLarge(f"A model may have {MAX_SHEETS} diagrams, with {MAX_DRAWN:,} shapes and lines in all.", "file")
    planes.sort(key=lambda plane: _subject(plane) in elements)
    return [sheet for plane in planes if (sheet := _sheet(plane, elements, flows)).shapes]


def _sheet(plane: Node, elements: Mapping[str, Element], flows: Mapping[str, Flow]) -> Sheet:
    nodes = {_subject(node): node for node in plane.iterchildren(f"{_DI}BPMNShape")}
    boxes = {key: box for key, node in nodes.items() if key in elements and (box := _box(node))}
    # Tools disagree on what a missing `isExpanded` means, so a subprocess is open if its steps are drawn inside it.
    filled = {
        parent
        for key, box in boxes.items()
        if (parent := elements[key].parent) in boxes and boxes[parent].holds(box.centre)
    }
    expanded = {key for key in boxes if is_true(nodes[key].get("isExpanded", "true" if key in filled else "false"))}
    collapsed = {key for key in boxes.keys() - expanded if elements[key].kind in SUBPROCESSES}
    hidden = {key for key in elements if collapsed.intersection(enclosing(elements, key))} if collapsed else set()
    shapes = {
        key: Shape(box, _label(nodes[key]), key in expanded, _is_horizontal(nodes[key], box))
        for key, box in boxes.items()
        if key not in hidden
    }
    edges = {}
    for node in plane.iterchildren(f"{_DI}BPMNEdge"):
        flow = flows.get(_subject(node))
        points = [(_number(each, "x"), _number(each, "y")) for each in node.iterchildren("{*}waypoint")]
        if flow and len(set(points)) > 1 and not hidden.intersection((flow.source, flow.target)):
            edges[flow.id] = Edge(points, _label(node))
    subject = elements.get(_subject(plane))
    return Sheet(one_line(subject.name if subject else plane.getparent().get("name")), shapes, edges)


def _subject(node: Node) -> str:
    return reference(node.get("bpmnElement"))


def _is_horizontal(node: Node, box: Box) -> bool:
    return is_true(node.get("isHorizontal")) if node.get("isHorizontal") else box.width >= box.height


def _label(node: Node) -> Box | None:
    label = node.find(f"{_DI}BPMNLabel")
    return None if label is None else _box(label)


def _box(node: Node) -> Box | None:
    bounds = node.find("{*}Bounds")
    if bounds is None:
        return None
    box = Box(*(_number(bounds, name) for name in Box._fields))
    return box if box.width > 0 and box.height > 0 else None


def _number(node: Node, name: str) -> float:
    text = node.get(name, "0")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) <= FARTHEST:
        raise InvalidInput(f"Line {node.sourceline} has {name}=“{text[:30]}”, which is no usable coordinate.", "file")
    return number
