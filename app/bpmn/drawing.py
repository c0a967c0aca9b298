"""Draws a model's diagrams as SVG, with the marks of a comparison."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from app.bpmn.canvas import Canvas
from app.bpmn.comparison import Mark
from app.bpmn.document import one_line
from app.bpmn.figures import along, draw_element, draw_flow
from app.bpmn.labels import Label
from app.bpmn.model import Box, Model, Point, Sheet, enclosing

SIGNS = {"added": "+", "removed": "−", "changed": "Δ"}
MARGIN = 10
LEAST_SCALE = 0.7  # On a screen, labels cannot be read below this.
# At most this much of a diagram is legible on an A4 page. Parts of a larger one overlap by about a task.
PAGE_WIDTH, PAGE_HEIGHT, OVERLAP = 1300, 1500, 120
MOST_PARTS = 6


class Picture(NamedTuple):
    """`markup` is an SVG group in the coordinates of `box`. `parts` are the close-ups that paper needs, if any."""

    title: str
    markup: str
    box: Box
    parts: list[Box]
    badges: dict[int, Point]  # Where each numbered change is marked.

    @property
    def least_width(self) -> int:
        return round(LEAST_SCALE * self.box.width)


def draw(model: Model, marks: Mapping[str, Mark]) -> list[Picture]:
    return [_picture(model, sheet, _with_hidden_changes(model, sheet, marks)) for sheet in model.sheets]


def _with_hidden_changes(model: Model, sheet: Sheet, marks: Mapping[str, Mark]) -> dict[str, Mark]:
    """Also mark each collapsed subprocess that has a change inside."""
    holders = {}
    for key in marks:
        step = model.flows[key].source if key in model.flows else key
        if step not in sheet.shapes:
            shown = next((each for each in enclosing(model.elements, step) if each in sheet.shapes), None)
            if shown:
                holders[shown] = Mark("changed")
    return holders | dict(marks)


def _picture(model: Model, sheet: Sheet, marks: Mapping[str, Mark]) -> Picture:
    canvas = Canvas()
    places: dict[str, list[Point]] = {}
    # Large shapes go first, so that pools, lanes and subprocesses lie under what they hold.
    for key, shape in sorted(sheet.shapes.items(), key=lambda pair: -pair[1].box.width * pair[1].box.height):
        element = model.elements[key]
        title = f"{element.noun.capitalize()}: {one_line(element.name)}".removesuffix(": ")
        canvas.begin(_classes(element.family, marks.get(key)), title)
        draw_element(canvas, element, shape, sheet)
        places[key] = [(x, y) for y in (shape.box.y - 2, shape.box.bottom + 2) for x in (shape.box.right, shape.box.x)]
    for key, edge in sheet.edges.items():
        flow = model.flows[key]
        canvas.begin(_classes("flow", marks.get(key)))
        draw_flow(canvas, flow, edge, model.elements.get(flow.source), sheet)
        if key in marks and marks[key].number:
            places[key] = [along(edge.points, share) for share in (0.5, 0.3, 0.7, 0.15, 0.85)]
    badges = [(mark, _badge(canvas, mark, places[key])) for key, mark in marks.items() if key in places]
    box = canvas.extent.grown(MARGIN)
    numbered = {mark.number: place for mark, place in badges if mark.number}
    return Picture(sheet.title, canvas.markup, box, _parts(box, [place for _, place in badges]), numbered)


def _classes(family: str, mark: Mark | None) -> str:
    return f"is-{family} {mark.verb}" if mark else f"is-{family}"


def _badge(canvas: Canvas, mark: Mark, places: list[Point]) -> Point:
    """Draw a mark at the place where it hides the least text, and return that place."""
    label = Label([f"{SIGNS[mark.verb]}{mark.number or ''}"], 13)
    width = max(label.width + 12, 20)
    box = min((Box(x - width / 2, y - 10, width, 20) for x, y in places), key=canvas.hidden_text)
    canvas.begin(f"tag {mark.verb}")
    canvas.rectangle(box, "pill", 10)
    canvas.text(label, box.centre)
    return box.centre


def _parts(box: Box, marked: list[Point]) -> list[Box]:
    """Cut a diagram into pages. Of a diagram that needs many, return only the first that show changes."""
    columns, rows = (
        max(1, math.ceil((size - OVERLAP) / (page - OVERLAP)))
        for size, page in ((box.width, PAGE_WIDTH), (box.height, PAGE_HEIGHT))
    )
    if columns == rows == 1:
        return []
    across, down = (box.width - OVERLAP) / columns, (box.height - OVERLAP) / rows
    if columns * rows <= MOST_PARTS:
        cells = {(row, column) for row in range(rows) for column in range(columns)}
    else:
        cells = {(_cell(y - box.y, down, rows), _cell(x - box.x, across, columns)) for x, y in marked}
    return [
        Box(box.x + column * across, box.y + row * down, across + OVERLAP, down + OVERLAP)
        for row, column in sorted(cells)[:MOST_PARTS]
    ]


def _cell(offset: float, step: float, count: int) -> int:
    return 0 if count == 1 else min(max(int((offset - OVERLAP / 2) / step), 0), count - 1)
