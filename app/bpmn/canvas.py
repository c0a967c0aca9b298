"""An SVG group under construction. Texts go in as text nodes, so that no label can become markup."""

from collections import defaultdict
from itertools import product
from typing import Literal

from lxml import etree

from app.bpmn.document import Node
from app.bpmn.labels import LINE_HEIGHT, Label
from app.bpmn.model import Box, Point

MOST_IN_CELL = 30
CELL = 200  # Texts are filed in a grid of this size, so that finding those near a place stays quick.


class Canvas:
    """It sets classes and never a style, which the console's content security policy would refuse."""

    def __init__(self) -> None:
        self._root = self._group = etree.Element("g", {"class": "bpmn"})
        self._covered: list[Box] = []
        self._texts: dict[tuple[int, int], list[Box]] = defaultdict(list)

    @property
    def markup(self) -> str:
        return str(etree.tostring(self._root, encoding="unicode"))

    @property
    def extent(self) -> Box:
        left, top = min(box.x for box in self._covered), min(box.y for box in self._covered)
        right, bottom = max(box.right for box in self._covered), max(box.bottom for box in self._covered)
        return Box(left, top, right - left, bottom - top)

    def begin(self, classes: str, title: str = "") -> None:
        """Start a group, to which all that follows belongs. Its title shows under the pointer."""
        self._group = etree.SubElement(self._root, "g", {"class": classes})
        if title:
            etree.SubElement(self._group, "title").text = title

    def cover(self, box: Box) -> None:
        self._covered.append(box)

    def hidden_text(self, box: Box) -> float:
        """Return the area of the texts that a small box would cover."""
        column, row = _cell(box.centre)
        cells = product(range(column - 1, column + 2), range(row - 1, row + 2))
        return sum(box.shared_area(text) for cell in cells for text in self._texts.get(cell, ())[:MOST_IN_CELL])

    def rectangle(self, box: Box, classes: str, radius: float = 0) -> None:
        self._add("rect", classes, **box._asdict(), rx=radius)
        self.cover(box)

    def circle(self, centre: Point, radius: float, classes: str) -> None:
        self._add("circle", classes, cx=centre[0], cy=centre[1], r=max(radius, 0))
        self.cover(Box(*centre, 0, 0).grown(radius))

    def line(self, points: list[Point], classes: str, *, is_closed: bool = False) -> None:
        text = " ".join(f"{_number(x)},{_number(y)}" for x, y in points)
        self._add("polygon" if is_closed else "polyline", classes, points=text)
        self._covered += [Box(x, y, 0, 0) for x, y in points]

    def sign(self, path: str, at: Point, classes: str, scale: float = 1, turn: float = 0) -> None:
        moves = f"translate({_number(at[0])} {_number(at[1])})"
        moves += f" scale({scale:.2f})" * (scale != 1) + f" rotate({_number(turn)})" * (turn != 0)
        self._add("path", classes, d=path, transform=moves)

    def text(self, label: Label, centre: Point, manner: Literal["centred", "left", "upright"] = "centred") -> None:
        if not label.lines:
            return
        x, y = centre
        width, height = (label.height, label.width) if manner == "upright" else (label.width, label.height)
        box = Box(x - width / 2, y - height / 2, width, height)
        self.cover(box)
        self._texts[_cell(centre)].append(box)
        node = self._add("text", manner)
        node.set("font-size", str(label.size))
        if manner == "upright":
            node.set("transform", f"rotate(-90 {_number(x)} {_number(y)})")
        start = x - label.width / 2 if manner == "left" else x
        for index, line in enumerate(label.lines):
            baseline = y - label.height / 2 + label.size * (LINE_HEIGHT * index + 0.95)
            etree.SubElement(node, "tspan", x=_number(start), y=_number(baseline)).text = line

    def _add(self, name: str, classes: str, **attributes: float | str) -> Node:
        texts = {key: value if isinstance(value, str) else _number(value) for key, value in attributes.items()}
        return etree.SubElement(self._group, name, {"class": classes, **texts})


def _cell(point: Point) -> tuple[int, int]:
    return int(point[0] // CELL), int(point[1] // CELL)


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")
