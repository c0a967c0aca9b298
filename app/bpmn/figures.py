"""Draws each kind of element and flow in BPMN's notation."""

import math
from itertools import groupby, pairwise

from app.bpmn import symbols
from app.bpmn.canvas import Canvas
from app.bpmn.details import CONDITION, LOOP, PURPOSE
from app.bpmn.labels import fitted
from app.bpmn.model import SUBPROCESSES, Box, Edge, Element, Flow, Point, Shape, Sheet

BAND = 30  # The name of a pool or lane stands in a band this wide.
LABEL_WIDTH, LABEL_HEIGHT = 100, 90  # These hold for labels outside their shape.
LABEL_REACH = 150  # Some tools save labels at made-up places, so one that is farther from its shape is put back.


def draw_element(canvas: Canvas, element: Element, shape: Shape, sheet: Sheet) -> None:
    match element.family:
        case "pool" | "lane":
            _band(canvas, element, shape, sheet)
        case "activity":
            _activity(canvas, element, shape)
        case "gateway":
            _gateway(canvas, element, shape.box)
        case "data" | "note":
            _artifact(canvas, element, shape.box)
        case _:
            _event(canvas, element, shape.box)
    if element.family not in ("pool", "lane", "activity") and element.kind not in ("textAnnotation", "group"):
        _outer_label(canvas, element.name, shape.label, shape.box, (shape.box.centre[0], shape.box.bottom + 4))


def draw_flow(canvas: Canvas, flow: Flow, edge: Edge, source: Element | None, sheet: Sheet) -> None:
    points = [point for point, _ in groupby(edge.points)]  # A repeated point would leave the arrow without a direction.
    points = _from_border(points, sheet.shapes.get(flow.source))
    points = _from_border(points[::-1], sheet.shapes.get(flow.target))[::-1]
    first, last = _angle(*points[:2]), _angle(*points[-2:])
    if flow.kind == "sequenceFlow":
        canvas.line(points, "line")
        canvas.sign("M0 0-10-4.5v9z", points[-1], "solid", turn=last)
        if flow.is_default:
            canvas.sign("M7 5 13-5", points[0], "line", turn=first)
        elif CONDITION in flow.details and source and source.family == "activity":
            canvas.sign("M0 0 8-4.5 16 0 8 4.5z", points[0], "body", turn=first)
    elif flow.kind == "messageFlow":
        canvas.line(points, "line dashed")
        canvas.circle(points[0], 3.5, "body")
        canvas.sign("M0 0-10-4.5v9z", points[-1], "body", turn=last)
    else:
        canvas.line(points, "line dotted")
        if flow.is_directed:
            canvas.sign("M-8-4 0 0-8 4", points[-1], "line", turn=last)
    xs, ys = zip(*points, strict=True)
    x, y = along(points, 0.5)
    around = Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
    _outer_label(canvas, flow.name, edge.label, around, (x, y + 3))


def along(points: list[Point], share: float) -> Point:
    """Return a point on a line's longest stretch."""
    (x1, y1), (x2, y2) = max(pairwise(points), key=lambda ends: math.dist(*ends))
    return x1 + share * (x2 - x1), y1 + share * (y2 - y1)


def _band(canvas: Canvas, element: Element, shape: Shape, sheet: Sheet) -> None:
    box = shape.box
    canvas.rectangle(box, "frame")
    # A pool whose inside is not shown has its name in the middle.
    inside = box.grown(-1)
    if element.family == "pool" and not any(
        other is not shape and inside.holds(other.box.centre) for other in sheet.shapes.values()
    ):
        canvas.text(fitted(element.name, box.width - 8, box.height), box.centre)
    elif shape.is_horizontal:
        canvas.text(fitted(element.name, box.height - 8, BAND), (box.x + BAND / 2, box.centre[1]), "upright")
    else:
        canvas.text(fitted(element.name, box.width - 8, BAND), (box.centre[0], box.y + BAND / 2))


def _activity(canvas: Canvas, element: Element, shape: Shape) -> None:
    box, is_open = shape.box, shape.is_expanded and element.kind in (*SUBPROCESSES, "callActivity")
    border = " thick" * (element.kind == "callActivity") + " dotted" * element.is_event_subprocess
    canvas.rectangle(box, ("frame" if is_open else "body") + border, 10)
    if element.kind == "transaction" and min(box.width, box.height) > 6:
        canvas.rectangle(box.grown(-3), "line", 7)
    if icon := symbols.TASKS.get(element.kind):
        canvas.sign(icon, (box.x + 13, box.y + 12), "sign filled" if element.kind == "sendTask" else "sign", 0.8)
    markers = [symbols.LOOPS[element.details[LOOP]]] if element.details.get(LOOP) in symbols.LOOPS else []
    markers += [symbols.COLLAPSED] * (not is_open and element.kind in (*SUBPROCESSES, "callActivity"))
    markers += [symbols.TRIGGERS["compensate"]] * (PURPOSE in element.details)
    markers += [symbols.AD_HOC] * (element.kind == "adHocSubProcess")
    for index, marker in enumerate(markers):
        canvas.sign(marker, (box.centre[0] + 18 * index - 9 * (len(markers) - 1), box.bottom - 10), "line", 0.75)
    if is_open:
        label = fitted(element.name, box.width - 16, BAND)
        canvas.text(label, (box.x + 8 + label.width / 2, box.y + 5 + label.height / 2), "left")
    else:
        top, bottom = 18 if icon else 2, 17 if markers else 2
        label = fitted(element.name, box.width - 6, box.height - top - bottom)
        # The label stays in the middle unless it would run into a sign there.
        y = min(max(box.centre[1], box.y + top + label.height / 2), box.bottom - bottom - label.height / 2)
        canvas.text(label, (box.centre[0], y))


def _event(canvas: Canvas, element: Element, box: Box) -> None:
    radius, dashes = min(box.width, box.height) / 2, "" if element.interrupts else " dashed"
    canvas.circle(box.centre, radius, "body thick" if element.family == "end" else f"body{dashes}")
    if element.family in ("event", "boundary"):
        canvas.circle(box.centre, radius - 3, f"line{dashes}")
    if element.triggers:
        known = symbols.TRIGGERS.get(element.triggers[0]) if len(element.triggers) == 1 else None
        throws = element.kind in ("endEvent", "intermediateThrowEvent")
        canvas.sign(known or symbols.SEVERAL_TRIGGERS, box.centre, "sign filled" if throws else "sign", radius / 18)


def _gateway(canvas: Canvas, element: Element, box: Box) -> None:
    x, y = box.centre
    canvas.line([(x, box.y), (box.right, y), (x, box.bottom), (box.x, y)], "body", is_closed=True)
    weight = "sign" if element.kind == "eventBasedGateway" else "line thick"
    canvas.sign(symbols.GATEWAYS[element.kind], box.centre, weight, min(box.width, box.height) / 50)


def _artifact(canvas: Canvas, element: Element, box: Box) -> None:
    left, top, right, bottom = box.x, box.y, box.right, box.bottom
    if element.kind == "group":
        canvas.rectangle(box, "line dashed", 10)
        label = fitted(element.name, box.width - 16, BAND)
        canvas.text(label, (box.centre[0], top + 4 + label.height / 2))
    elif element.kind == "textAnnotation":
        canvas.line([(left + 12, top), (left, top), (left, bottom), (left + 12, bottom)], "line")
        label = fitted(element.name, max(box.width - 6, 60), max(box.height, 45))
        canvas.text(label, (left + 5 + label.width / 2, box.centre[1]), "left")
    elif element.kind == "dataStoreReference":
        canvas.sign(symbols.DATA_STORE, box.centre, "body", min(box.width, box.height) / 50)
        canvas.cover(box)
    else:
        fold = min(box.width, box.height) / 3
        corner = [(right - fold, top), (right, top + fold)]
        canvas.line([(left, top), *corner, (right, bottom), (left, bottom)], "body", is_closed=True)
        canvas.line([corner[0], (right - fold, top + fold), corner[1]], "line")


def _outer_label(canvas: Canvas, name: str, saved: Box | None, owner: Box, below: Point) -> None:
    if saved and owner.grown(LABEL_REACH).holds(saved.centre) and saved.centre != owner.centre:
        # The tool's font may have been narrower than ours, so the label gets a little more room.
        label = fitted(name, max(saved.width * 1.1, 0.8 * LABEL_WIDTH), max(saved.height + 6, 30))
        canvas.text(label, (saved.centre[0], saved.y + min(saved.height, label.height) / 2))
    else:
        label = fitted(name, LABEL_WIDTH, LABEL_HEIGHT)
        canvas.text(label, (below[0], below[1] + label.height / 2))


def _from_border(points: list[Point], shape: Shape | None) -> list[Point]:
    """Some tools let a line begin at its shape's centre. Move such a start out to the shape's border."""
    if shape is None or math.dist(points[0], shape.box.centre) > 2 or shape.box.holds(points[1]):
        return points
    (x1, y1), (x2, y2) = points[:2]
    share = 0.5 / max(abs(x2 - x1) / shape.box.width, abs(y2 - y1) / shape.box.height)
    return [(x1 + share * (x2 - x1), y1 + share * (y2 - y1)), *points[1:]]


def _angle(start: Point, end: Point) -> float:
    return math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
