"""Lists what a variant's model does differently from the default's. Coordinates and notes do not count."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from app.bpmn.matching import match_elements, plain_name
from app.bpmn.model import STEP_FAMILIES, Element, Flow, Model, enclosing
from app.bpmn.phrases import Phrases, detail_changes, quoted, with_article

type Verb = Literal["added", "removed", "changed"]


class Change(NamedTuple):
    """`before` and `after` are the ids in the default's file and in the variant's."""

    verb: Verb
    subject: Literal["step", "flow", "other"]
    text: str
    before: str | None
    after: str | None


class Mark(NamedTuple):
    """`number` is the change's place in the list. What merely follows from a listed change has none."""

    verb: Verb
    number: int | None = None


@dataclass
class Comparison:
    changes: list[Change] = field(default_factory=list)
    marks_before: dict[str, Mark] = field(default_factory=dict)
    marks_after: dict[str, Mark] = field(default_factory=dict)

    def note(self, change: Change, *, is_listed: bool = True) -> None:
        if is_listed:
            self.changes.append(change)
        for key, marks in ((change.before, self.marks_before), (change.after, self.marks_after)):
            if key:
                marks[key] = Mark(change.verb, len(self.changes) if is_listed else None)


def compare(old: Model, new: Model) -> Comparison:
    comparer = _Comparer(old, new)
    comparer.compare_elements()
    comparer.compare_flows()
    return comparer.result


class _Side(Phrases):
    """One of the two models, with the counterpart of each of its elements."""

    def __init__(self, model: Model, counterparts: Mapping[str, str]) -> None:
        super().__init__(model)
        self.model, self.counterparts = model, counterparts
        self.own = [each for each in model.elements.values() if each.is_compared and each.id not in counterparts]
        self.own_inside = Counter(
            parent for each in self.own if each.family in STEP_FAMILIES for parent in enclosing(model.elements, each.id)
        )

    def own_text(self, element: Element) -> str:
        inside = self.own_inside[element.id]
        return self.placed(element) + f", with {inside:,} step{'s' * (inside > 1)} inside" * (inside > 0)

    def is_inside_own(self, key: str) -> bool:
        parent = self.model.elements[key].parent
        return parent is not None and parent not in self.counterparts

    def detours_to(self, start: str, goal: str | None) -> bool:
        """Return whether a path from `start` reaches `goal` through steps that only this model has."""
        seen, waiting = {start}, [start]
        while waiting:
            if (key := waiting.pop()) == goal:
                return True
            if key not in self.counterparts:
                fresh = set(self.targets.get(key, ())) - seen
                seen |= fresh
                waiting += fresh
        return False


class _Comparer:
    def __init__(self, old: Model, new: Model) -> None:
        self.pairs = match_elements(old, new)
        self.old = _Side(old, self.pairs)
        self.new = _Side(new, {after: before for before, after in self.pairs.items()})
        self.result = Comparison()

    def compare_elements(self) -> None:
        for each in self.new.own:
            change = Change("added", _subject(each), f"Added {self.new.own_text(each)}.", None, each.id)
            self.result.note(change, is_listed=not self.new.is_inside_own(each.id))
        for each in self.old.own:
            change = Change("removed", _subject(each), f"Removed {self.old.own_text(each)}.", each.id, None)
            self.result.note(change, is_listed=not self.old.is_inside_own(each.id))
        for each in self.old.model.elements.values():
            if each.id in self.pairs:
                after = self.new.model.elements[self.pairs[each.id]]
                if parts := list(self._element_changes(each, after)):
                    text = f"Changed {self.old.full(each)}: {'; '.join(parts)}."
                    self.result.note(Change("changed", _subject(each), text, each.id, after.id))

    def compare_flows(self) -> None:
        paired, removed, added = self._paired_flows()
        for before, after in paired:
            if parts := list(self._flow_changes(before, after)):
                text = f"Changed {self.old.flow(before)}: {'; '.join(parts)}."
                self.result.note(Change("changed", "flow", text, before.id, after.id))
        for flow in added:
            change = Change("added", "flow", f"Added {self.new.flow_with_condition(flow)}.", None, flow.id)
            self.result.note(change, is_listed=_is_news(flow, self.new))
        for flow in removed:
            change = Change("removed", "flow", f"Removed {self.old.flow_with_condition(flow)}.", flow.id, None)
            self.result.note(change, is_listed=_is_news(flow, self.old))

    def _element_changes(self, before: Element, after: Element) -> Iterator[str]:
        yield from _name_change(before.name, after.name)
        if before.noun != after.noun:
            yield f"it is now {with_article(after.noun)}"
        yield from detail_changes(before.details, after.details)
        if after.host in self.new.model.elements and self.pairs.get(before.host or "") != after.host:
            yield f"it is now attached to {self.new.short(after.host)}"
        if before.family not in STEP_FAMILIES:
            return
        if after.parent and self.pairs.get(before.parent or "") != after.parent:
            yield f"it is now inside {self.new.short(after.parent)}"
        elif before.parent and not after.parent:
            yield f"it is no longer inside {self.old.short(before.parent)}"
        # A lane says who does an activity. For a gateway or an event, it is a matter of layout.
        is_in_lanes = before.lane and after.lane and not (before.parent or after.parent)
        if before.family == "activity" and is_in_lanes and self.pairs.get(before.lane or "") != after.lane:
            lanes = self.old.model.elements[before.lane or ""], self.new.model.elements[after.lane or ""]
            if lanes[0].name and lanes[1].name:
                yield f"it moved from {self.old.full(lanes[0])} to {self.new.full(lanes[1])}"

    def _flow_changes(self, before: Flow, after: Flow) -> Iterator[str]:
        target, old_target = self.pairs.get(before.target), self.new.counterparts.get(after.target)
        # A step that was put into a path, taken out of it or replaced has been told already.
        is_explained = (
            self.new.detours_to(after.target, target)
            or self.old.detours_to(before.target, old_target)
            or target is old_target is None
        )
        if not is_explained:
            yield f"it now leads to {self.new.short(after.target)}"
        yield from _name_change(before.name, after.name)
        yield from detail_changes(before.details, after.details)
        if before.is_default != after.is_default:
            yield f"it is {'now' if after.is_default else 'no longer'} taken by default"

    def _paired_flows(self) -> tuple[list[tuple[Flow, Flow]], list[Flow], list[Flow]]:
        """Pair flows that leave the same step. Return the pairs, then the rest of the old and of the new flows."""
        old, new = ({flow.id: flow for flow in side.model.paths} for side in (self.old, self.new))
        paired = []

        def pair_by(key: Callable[[Flow, str | None], Hashable], *, must_be_alone: bool = False) -> None:
            groups: dict[Hashable, tuple[list[Flow], list[Flow]]] = defaultdict(lambda: ([], []))
            for flow in old.values():
                groups[flow.kind, self.pairs.get(flow.source), key(flow, self.pairs.get(flow.target))][0].append(flow)
            for flow in new.values():
                groups[flow.kind, flow.source, key(flow, flow.target)][1].append(flow)
            for before, after in groups.values():
                if not must_be_alone or len(before) == len(after) == 1:
                    for a, b in zip(before, after, strict=False):
                        paired.append((old.pop(a.id), new.pop(b.id)))

        pair_by(lambda flow, target: (target, _wording(flow)))
        pair_by(lambda flow, target: target)
        pair_by(lambda flow, target: _wording(flow), must_be_alone=True)
        pair_by(lambda flow, target: plain_name(flow.name), must_be_alone=True)
        pair_by(lambda flow, target: None, must_be_alone=True)
        return paired, list(old.values()), list(new.values())


def _is_news(flow: Flow, side: _Side) -> bool:
    """Return whether a flow that only one model has says more than the steps that were added or removed."""
    if side.is_inside_own(flow.source):
        return False
    if flow.kind == "messageFlow" or flow.name or flow.details or flow.is_default:
        return True
    return flow.source in side.counterparts and flow.target in side.counterparts


def _subject(element: Element) -> Literal["step", "other"]:
    return "step" if element.family in STEP_FAMILIES else "other"


def _wording(flow: Flow) -> Hashable:
    return plain_name(flow.name), flow.is_default, tuple(sorted(flow.details.items()))


def _name_change(before: str, after: str) -> Iterator[str]:
    if plain_name(before) != plain_name(after):
        yield f"it is now called {quoted(after, before)}" if after else "it no longer has a name"
