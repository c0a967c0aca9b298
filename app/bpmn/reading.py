"""Turns a BPMN file into a `Model`."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import replace

from lxml import etree

from app.bpmn.details import details_of, event_definitions
from app.bpmn.document import BPMN, MAX_BYTES, Node, is_true, local_name, parse_document, reference, tag
from app.bpmn.model import FLOW_NOUNS, KINDS, LONGEST_NAME, SUBPROCESSES, Element, Flow, Model, Sheet
from app.bpmn.sheets import read_sheets
from app.errors import InvalidInput, TooLarge

MAX_NODES, MAX_ELEMENTS, MAX_LANES = 100_000, 4000, 200
# Other elements refer to these, so a small file could otherwise multiply them into a vast model.
MAX_ATTRIBUTE_CHARACTERS, MAX_COPIED_BYTES = 10_000, 2**20
_LINES = (*FLOW_NOUNS, "association", "dataInputAssociation", "dataOutputAssociation")


def read_model(file: bytes, process: str | None = None, rivals: Collection[str] = ()) -> Model:
    """Read a file. If it has the `process`, any processes in it with the ids in `rivals` are left out."""
    if len(file) > MAX_BYTES:
        raise TooLarge(f"A BPMN file may have at most {MAX_BYTES // 2**20} MB.", "file")
    root = parse_document(file)
    if root.xpath("count(//*)") > MAX_NODES:
        raise TooLarge(f"A BPMN file may have at most {MAX_NODES:,} XML elements.", "file")
    _leave_out_rivals(root, process, rivals)
    _leave_out_unused_pools(root)
    nodes = [node for node in root.iter(*map(tag, (*KINDS, *_LINES))) if reference(node.get("id"))]
    _require_within_limits(root, nodes)
    _require_own_ids(nodes)
    _copy_in_event_definitions(root)
    reader = _Reader(root)
    elements = {_id(node): reader.element(node) for node in nodes if local_name(node) in KINDS}
    flows = {_id(node): reader.flow(node) for node in nodes if local_name(node) in _LINES}
    sheets = read_sheets(root, elements, flows)
    model = Model(_in_drawn_lanes(elements, sheets), flows, sheets)
    if not model.steps:
        raise InvalidInput("This file has no process with any steps.", "file")
    return model


class _Reader:
    """Follows the references between a file's nodes."""

    def __init__(self, root: Node) -> None:
        self._by_id = {_id(node): node for node in root.iter(tag("*")) if _id(node)}
        self._pools = {reference(each.get("processRef")): _id(each) for each in root.iter(tag("participant"))}
        # A lane comes after those around it, so the innermost one wins.
        self._lanes = {
            reference(member.text): _id(lane)
            for lane in root.iter(tag("lane"))
            for member in lane.iterchildren(tag("flowNodeRef"))
        }

    def element(self, node: Node) -> Element:
        definitions = event_definitions(node)
        lane = self._lanes.get(_id(node)) or self._pools.get(_around(node, "process") or "")
        return Element(
            id=_id(node),
            kind=local_name(node),
            name=self._name(node).strip()[:LONGEST_NAME],
            triggers=tuple(sorted({local_name(each).removesuffix("EventDefinition") for each in definitions})),
            interrupts=is_true(node.get("cancelActivity", node.get("isInterrupting", "true"))),
            is_event_subprocess=is_true(node.get("triggeredByEvent")),
            details=details_of(node, self._by_id),
            parent=_around(node, *SUBPROCESSES),
            lane=lane or None,
            host=reference(node.get("attachedToRef")) or None,
        )

    def flow(self, node: Node) -> Flow:
        source, target = (
            reference(node.get(end) or node.findtext(tag(end))) or _id(node.getparent())
            for end in ("sourceRef", "targetRef")
        )
        origin = self._by_id.get(source)
        return Flow(
            id=_id(node),
            kind=local_name(node),
            name=node.get("name", "").strip()[:LONGEST_NAME],
            source=source,
            target=target,
            is_default=origin is not None and reference(origin.get("default")) == _id(node),
            is_directed=local_name(node) != "association" or node.get("associationDirection") in ("One", "Both"),
            details=details_of(node, self._by_id),
        )

    def _name(self, node: Node) -> str:
        if node.tag == tag("textAnnotation"):
            return str(node.findtext(tag("text"), ""))
        for key in ("categoryValueRef", "dataObjectRef", "dataStoreRef"):
            if not node.get("name") and (target := self._by_id.get(reference(node.get(key)))) is not None:
                return str(target.get("value") or target.get("name", ""))
        return str(node.get("name", ""))


def _id(node: Node) -> str:
    return reference(node.get("id"))


def _around(node: Node, *kinds: str) -> str | None:
    return next(filter(None, map(_id, node.iterancestors(*map(tag, kinds)))), None)


def _leave_out_rivals(root: Node, process: str | None, rivals: Collection[str]) -> None:
    processes = {_id(node): node for node in root.iterchildren(tag("process"))}
    if process in processes:
        unwanted = set(rivals) & processes.keys() - {process}
        pools = [pool for pool in root.iter(tag("participant")) if reference(pool.get("processRef")) in unwanted]
        for node in (*pools, *(processes[key] for key in unwanted)):
            node.getparent().remove(node)


def _leave_out_unused_pools(root: Node) -> None:
    """Bizagi adds an invisible pool with an empty process to every file."""
    processes = root.iterchildren(tag("process"))
    empty = {_id(each) for each in processes if next(each.iter(*map(tag, KINDS)), None) is None}
    used = {reference(flow.get(end)) for flow in root.iter(tag("messageFlow")) for end in ("sourceRef", "targetRef")}
    for pool in list(root.iter(tag("participant"))):
        if reference(pool.get("processRef")) in empty and _id(pool) not in used:
            pool.getparent().remove(pool)


def _copy_in_event_definitions(root: Node) -> None:
    """An event may refer to its definition instead of holding it."""
    shared, copied = {_id(each): each for each in event_definitions(root)}, 0
    for node in list(root.iterfind(f"{tag('process')}//{tag('eventDefinitionRef')}")):
        if (definition := shared.get(reference(node.text))) is not None:
            if (copied := copied + len(etree.tostring(definition))) > MAX_COPIED_BYTES:
                raise TooLarge("The events refer to more than 1 MB of shared definitions.", "file")
            node.addnext(deepcopy(definition))


def _require_within_limits(root: Node, nodes: list[Node]) -> None:
    if len(nodes) > MAX_ELEMENTS:
        raise TooLarge(f"A model may have at most {MAX_ELEMENTS:,} steps, flows and other elements.", "file")
    if sum(local_name(node) in ("participant", "lane") for node in nodes) > MAX_LANES:
        raise TooLarge(f"A model may have at most {MAX_LANES} pools and lanes.", "file")
    long = "//bpmn:*[@*[namespace-uri() = '' and string-length() > $most]]"
    for node in root.xpath(long, namespaces={"bpmn": BPMN}, most=MAX_ATTRIBUTE_CHARACTERS):
        raise TooLarge(f"Line {node.sourceline} has a name of over {MAX_ATTRIBUTE_CHARACTERS:,} characters.", "file")


def _require_own_ids(nodes: list[Node]) -> None:
    lines: dict[str, int] = {}
    for node in nodes:
        if (key := _id(node)) in lines:
            raise InvalidInput(f"Lines {lines[key]} and {node.sourceline} both use the id “{key[:100]}”.", "file")
        lines[key] = node.sourceline


def _in_drawn_lanes(elements: Mapping[str, Element], sheets: list[Sheet]) -> dict[str, Element]:
    """Some tools list no members for a lane, so put each such activity in the smallest lane that it is drawn in."""
    placed = dict(elements)
    for sheet in sheets:
        lanes = [(shape.box, key) for key, shape in sheet.shapes.items() if elements[key].family == "lane"]
        lanes.sort(key=lambda lane: lane[0].width * lane[0].height)
        for key, shape in sheet.shapes.items():
            listed = elements.get(elements[key].lane or "")
            if elements[key].family == "activity" and not (listed and listed.family == "lane"):
                centre = shape.box.centre
                if lane := next((lane for box, lane in lanes if box.holds(centre)), None):
                    placed[key] = replace(elements[key], lane=lane)
    return placed
