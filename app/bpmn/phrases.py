"""Names a model's elements in words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from app.bpmn.details import CONDITION, SCRIPT, SETTINGS
from app.bpmn.document import one_line
from app.bpmn.model import FLOW_NOUNS, Element, Flow, Model

LONGEST_QUOTE = 200
MOST_NEIGHBOURS = 3


class Phrases:
    def __init__(self, model: Model) -> None:
        self._model, self._elements = model, model.elements
        self.sources: dict[str, list[str]] = defaultdict(list)
        self.targets: dict[str, list[str]] = defaultdict(list)
        for flow in model.paths:
            if flow.kind == "sequenceFlow":
                self.sources[flow.target].append(flow.source)
                self.targets[flow.source].append(flow.target)

    def full(self, element: Element) -> str:
        """Such as "the user task “Check”". An element without a name is told by a named neighbour."""
        if element.name:
            return f"the {element.noun} {quoted(element.name)}"
        for word, keys in self._places(element):
            if name := next((self._elements[key].name for key in keys if self._elements[key].name), None):
                return f"the {element.noun} {word} {quoted(name)}"
        return with_article(element.noun)

    def short(self, key: str) -> str:
        element = self._elements[key]
        return quoted(element.name) if element.name else self.full(element)

    def placed(self, element: Element) -> str:
        """Name an element and say where it stands."""
        places = [f"{word} {self._some(keys)}" for word, keys in self._places(element)]
        subject = self.full(element) if element.name else with_article(element.noun)
        return f"{subject}, {' and '.join(places)}" if places else subject

    def flow(self, flow: Flow) -> str:
        name = f" {quoted(flow.name)}" if flow.name else ""
        return f"the {FLOW_NOUNS[flow.kind]}{name} from {self.short(flow.source)} to {self.short(flow.target)}"

    def flow_with_condition(self, flow: Flow) -> str:
        if condition := flow.details.get(CONDITION):
            return f"{self.flow(flow)}, taken if {quoted(condition)}"
        return self.flow(flow) + ", taken by default" * flow.is_default

    def outline(self) -> list[str]:
        """Say for each step who does it and where it leads. This stands in for the picture."""
        exits = defaultdict(list)
        for flow in self._model.paths:
            why = flow.name or flow.details.get(CONDITION)
            verb = "leads to" if flow.kind == "sequenceFlow" else "sends a message to"
            exits[flow.source].append(f"{verb} {self.short(flow.target)}" + (f" on {quoted(why)}" if why else ""))
        sentences = []
        for step in self._model.steps:
            around = self._elements.get(step.parent or step.lane or "")
            text = self.full(step) + (f" in {quoted(around.name)}" if around and around.name else "")
            if step.name and step.host in self._elements:
                text += f", on {self.short(step.host)},"
            sentences.append(f"{text[0].upper()}{text[1:]} {', and '.join(exits[step.id]) or 'ends its path'}.")
        return sentences

    def _places(self, element: Element) -> Iterator[tuple[str, list[str]]]:
        if element.host in self._elements:
            yield "on", [element.host]
        for word, neighbours in (("after", self.sources), ("before", self.targets)):
            if keys := neighbours.get(element.id):
                yield word, keys

    def _some(self, keys: list[str]) -> str:
        named = [self._elements[key] for key in keys[:MOST_NEIGHBOURS]]
        names = dict.fromkeys(quoted(each.name) if each.name else with_article(each.noun) for each in named)
        return " or ".join([*names, *["others"] * (len(keys) > MOST_NEIGHBOURS)])


def detail_changes(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[str]:
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if old == new:
            continue
        if name in (SCRIPT, SETTINGS):
            yield f"its {name} changed"
        elif old and new:
            yield f"its {name} changed from {quoted(old, new)} to {quoted(new, old)}"
        else:
            yield f"it now has the {name} {quoted(new)}" if new else f"it no longer has the {name} {quoted(old or '')}"


def quoted(text: str, other: str = "") -> str:
    """Quote a text. A long one is cut down to the part where it begins to differ from `other`."""
    text = one_line(text)
    if len(text) > LONGEST_QUOTE:
        same = next((at for at, (a, b) in enumerate(zip(text, other, strict=False)) if a != b), len(other))
        start = max(0, min(same - LONGEST_QUOTE // 2, len(text) - LONGEST_QUOTE))
        end = start + LONGEST_QUOTE
        text = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
    return f"“{text}”"


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"
