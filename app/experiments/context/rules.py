"""The segments of an experiment with open attributes: an ordered list of rules."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from app.experiments.context.attributes import Attribute
from app.experiments.context.segments import Grid, Segment, Segments


@dataclass(frozen=True)
class Span:
    """The numbers from `low` up to, but not including, `high`. It has the operators of a set."""

    low: float
    high: float

    def __contains__(self, number: float) -> bool:
        return self.low <= number < self.high

    def __and__(self, other: Span) -> Span:
        return Span(max(self.low, other.low), min(self.high, other.high))

    def __le__(self, other: Span) -> bool:
        return other.low <= self.low and self.high <= other.high

    def __bool__(self) -> bool:
        return self.low < self.high


type Rule = dict[str, Any]  # By attribute, the keys that it admits: a `Span` or a frozenset. See `Attribute.key`.


class RuleList(Segments):
    """The first rule that a case matches serves it. The last has no condition, and a missing value meets none."""

    noun = "rule"

    def __init__(self, attributes: Mapping[str, Attribute], labels: list[Segment] | None = None) -> None:
        self._labels = labels or [{}]
        super().__init__(attributes, (len(self._labels),))
        self.rules = [self._parse(label) for label in self._labels]
        self._tested = {name: attributes[name] for rule in self.rules for name in rule}

    @property
    def labels(self) -> list[Segment]:
        return self._labels

    def find(self, context: Mapping[str, object]) -> int | None:
        if self.declared and self.unknown_values(context):
            return None
        keys = {name: attribute.key_of(context.get(name)) for name, attribute in self._tested.items()}
        for index, rule in enumerate(self.rules):
            for name, admitted in rule.items():
                if keys[name] not in admitted:
                    break
            else:
                return index
        return None

    def index_of(self, label: Mapping[str, object]) -> int | None:
        rule = self._parse(label)
        return self.rules.index(rule) if rule in self.rules else None

    def overlaps(self, other: Self) -> list[list[int]]:
        """Two rules share no case if none matches both, or if an earlier rule of either list takes all that do."""

        def may_share(ours: int, theirs: int) -> bool:
            both = _intersection(self.rules[ours], other.rules[theirs])
            earlier = self.rules[:ours] + other.rules[:theirs]
            return all(both.values()) and not any(_includes(rule, both) for rule in earlier)

        return [[theirs for theirs in range(other.count) if may_share(ours, theirs)] for ours in range(self.count)]

    def _parse(self, label: Mapping[str, object]) -> Rule:
        return {name: _admitted(self.attributes.get(name), condition) for name, condition in label.items()}


def segments_for(attributes: Mapping[str, Attribute], rules: list[Segment] | None = None) -> Segments:
    """With an open attribute these are the rules, by default one for all cases. Without, there are no rules."""
    return RuleList(attributes, rules) if any(each.is_open for each in attributes.values()) else Grid(attributes)


def _admitted(attribute: Attribute | None, condition: object) -> Span | frozenset[float] | None:
    """Return None for anything that is no condition on this attribute."""
    if attribute is None or not isinstance(condition, dict):
        return None
    if attribute.type != "number":
        is_list = condition.keys() == {"in"} and isinstance(condition["in"], list)
        return frozenset(map(attribute.key_of, condition["in"])) if is_list else None
    low, high = condition.get("from"), condition.get("below")
    if condition.keys() - {"from", "below"} or not all(isinstance(end, int | float | None) for end in (low, high)):
        return None
    return Span(-math.inf if low is None else low, math.inf if high is None else high)


def _intersection(first: Rule, second: Rule) -> Rule:
    return first | second | {name: first[name] & second[name] for name in first.keys() & second.keys()}


def _includes(wide: Rule, narrow: Rule) -> bool:
    return all(name in narrow and narrow[name] <= admitted for name, admitted in wide.items())
