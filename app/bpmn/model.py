"""What a BPMN file says: its elements and flows, and where its diagrams put them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

type Family = Literal["activity", "start", "event", "boundary", "end", "gateway", "pool", "lane", "data", "note"]
type Point = tuple[float, float]

LONGEST_NAME = 600  # The rest of a name is neither drawn nor compared.

# For each XML element that is read as a shape: its family, and what people call it.
KINDS: dict[str, tuple[Family, str]] = {
    "task": ("activity", "task"),
    "userTask": ("activity", "user task"),
    "manualTask": ("activity", "manual task"),
    "serviceTask": ("activity", "service task"),
    "scriptTask": ("activity", "script task"),
    "sendTask": ("activity", "send task"),
    "receiveTask": ("activity", "receive task"),
    "businessRuleTask": ("activity", "business rule task"),
    "callActivity": ("activity", "call activity"),
    "subProcess": ("activity", "subprocess"),
    "adHocSubProcess": ("activity", "ad hoc subprocess"),
    "transaction": ("activity", "transaction"),
    "startEvent": ("start", "start event"),
    "intermediateCatchEvent": ("event", "catch event"),
    "intermediateThrowEvent": ("event", "throw event"),
    "boundaryEvent": ("boundary", "boundary event"),
    "endEvent": ("end", "end event"),
    "exclusiveGateway": ("gateway", "exclusive gateway"),
    "inclusiveGateway": ("gateway", "inclusive gateway"),
    "parallelGateway": ("gateway", "parallel gateway"),
    "complexGateway": ("gateway", "complex gateway"),
    "eventBasedGateway": ("gateway", "event-based gateway"),
    "participant": ("pool", "pool"),
    "lane": ("lane", "lane"),
    "dataObjectReference": ("data", "data object"),
    "dataStoreReference": ("data", "data store"),
    "dataInput": ("note", "data input"),
    "dataOutput": ("note", "data output"),
    "textAnnotation": ("note", "annotation"),
    "group": ("note", "group"),
}
SUBPROCESSES = ("subProcess", "adHocSubProcess", "transaction")
STEP_FAMILIES = ("activity", "start", "event", "boundary", "end", "gateway")
# Associations are drawn too, but only these flows move a case on.
FLOW_NOUNS = {"sequenceFlow": "flow", "messageFlow": "message flow"}


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def holds(self, point: Point) -> bool:
        return self.x <= point[0] <= self.right and self.y <= point[1] <= self.bottom

    def shared_area(self, other: Box) -> float:
        width = min(self.right, other.right) - max(self.x, other.x)
        return max(width, 0) * max(min(self.bottom, other.bottom) - max(self.y, other.y), 0)

    def grown(self, margin: float) -> Box:
        return Box(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)


@dataclass(frozen=True, slots=True)
class Element:
    """A step, pool, lane, piece of data or note. `parent`, `lane` and `host` are the ids of other elements."""

    id: str
    kind: str
    name: str
    triggers: tuple[str, ...] = ()  # An event's definitions, such as "timer".
    interrupts: bool = True
    is_event_subprocess: bool = False
    details: Mapping[str, str] = field(default_factory=dict)
    parent: str | None = None  # The subprocess around it.
    lane: str | None = None  # The innermost lane around it, or else its pool.
    host: str | None = None  # The activity that a boundary event is attached to.

    @property
    def family(self) -> Family:
        return KINDS[self.kind][0]

    @property
    def is_compared(self) -> bool:
        """Notes change no case's course. Pools, lanes and data without a name are mostly a tool's own additions."""
        return self.family in STEP_FAMILIES or (self.family != "note" and bool(self.name))

    @property
    def noun(self) -> str:
        """Such as "non-interrupting timer boundary event"."""
        manner = ["event"] * self.is_event_subprocess + ["non-interrupting"] * (not self.interrupts)
        return " ".join([*manner, *self.triggers, KINDS[self.kind][1]])


@dataclass(frozen=True, slots=True)
class Flow:
    id: str
    kind: str
    name: str
    source: str
    target: str
    is_default: bool = False
    is_directed: bool = True
    details: Mapping[str, str] = field(default_factory=dict)


class Shape(NamedTuple):
    box: Box
    label: Box | None
    is_expanded: bool  # Whether it is an activity whose steps are drawn inside it.
    is_horizontal: bool


class Edge(NamedTuple):
    points: list[Point]
    label: Box | None


class Sheet(NamedTuple):
    """One of a file's diagrams. Its shapes and edges are listed by the id of what they show."""

    title: str
    shapes: dict[str, Shape]
    edges: dict[str, Edge]


@dataclass(frozen=True, slots=True)
class Model:
    """A file without coordinates has no sheets."""

    elements: dict[str, Element]
    flows: dict[str, Flow]
    sheets: list[Sheet]

    @property
    def steps(self) -> list[Element]:
        return [element for element in self.elements.values() if element.family in STEP_FAMILIES]

    @property
    def paths(self) -> list[Flow]:
        """The sequence and message flows whose two ends are in the file."""
        return [
            flow
            for flow in self.flows.values()
            if flow.kind in FLOW_NOUNS and flow.source in self.elements and flow.target in self.elements
        ]


def enclosing(elements: Mapping[str, Element], element_id: str) -> Iterator[str]:
    """Yield the subprocesses around an element, from the inside out."""
    parent = elements[element_id].parent
    while parent:
        yield parent
        parent = elements[parent].parent
