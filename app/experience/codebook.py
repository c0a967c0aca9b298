"""Translates between attributes and rules as people see them, and the numbers that the learner takes."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from app.experiments.context.attributes import MAX_VALUES, Attribute, Value
from app.experiments.context.segments import CategoryCondition, NumberCondition, Segment
from app.experiments.design import Design
from app.learning.data.arrays import Floats
from app.learning.data.rules import Among, Between, Condition, Rules

FEW_CASES = 50  # Among fewer, an attribute may have no value by chance.


class _Codes(dict[object, float]):
    """One category's codes, by each spelling that was stored. A new value gets the next, until there are too many."""

    def __init__(self, attribute: Attribute) -> None:
        super().__init__({None: math.nan})
        self.attribute, self.overflowed = attribute, False
        self.labels: list[Value] = [] if attribute.is_open else attribute.labels  # By code, as first spelt.
        self._by_key: dict[object, int] = {position: position for position in range(len(self.labels))}

    def code(self, label: Value) -> int:
        code = self._by_key.setdefault(self.attribute.key(label), len(self.labels))
        if code == len(self.labels):
            self.labels.append(label)
        return code

    def __missing__(self, spelling: object) -> float:
        if len(self.labels) >= MAX_VALUES and self.attribute.key(spelling) not in self._by_key:
            self.overflowed = True
            return math.nan
        code = self.code(spelling)
        if len(self) < 10 * MAX_VALUES:  # One value has countless spellings.
            self[spelling] = code
        return code


class Codebook:
    """The codes of one learning run. Encode its rules before its instances, so that their values are sure of a code."""

    def __init__(self, design: Design) -> None:
        self.attributes = design.settings.context if design.has_rules else {}
        self._names = list(self.attributes)
        self._codes = {name: _Codes(each) for name, each in self.attributes.items() if each.type != "number"}
        self._cases, self._has_value = 0, np.zeros(len(self._names), np.bool_)

    @property
    def is_number(self) -> tuple[bool, ...]:
        return tuple(name not in self._codes for name in self._names)

    def table(self, columns: Sequence[Sequence[object]]) -> Floats:
        """Turn each attribute's stored values into `Experience.attributes`."""
        table = np.empty((len(columns[0]), len(columns)))
        for column, (name, attribute), values in zip(table.T, self.attributes.items(), columns, strict=True):
            # Numbers, and the positions of declared values, are stored as the learner takes them.
            numbers = map(self._codes[name].__getitem__, values) if attribute.type == "category" else values
            column[:] = np.fromiter(numbers, np.float64, len(values))
        self._cases += len(table)
        self._has_value |= ~np.isnan(table).all(axis=0)
        return table

    def encode(self, rules: list[Segment] | None) -> Rules:
        return tuple(
            tuple(self._encoded(name, rule[name]) for name in self._names if name in rule) for rule in rules or [{}]
        )

    def decode(self, rules: Rules) -> list[Segment]:
        return [{self._names[condition.attribute]: self._decoded(condition) for condition in rule} for rule in rules]

    def warnings(self) -> list[str]:
        """Say which attributes the learner could use only in part, or not at all."""
        empty = [
            f"No case has had {'a value' if name in self._codes else 'a number'} for “{name}”, so no rule can use it."
            " Compare the context that the engine sends with the experiment’s attributes."
            for name, has_value in zip(self._names, self._has_value, strict=True)
            if not has_value and self._cases >= FEW_CASES
        ]
        return empty + [
            f"“{name}” has over {MAX_VALUES:,} different values. Those that came later count as missing."
            for name, codes in self._codes.items()
            if codes.overflowed
        ]

    def _encoded(self, name: str, condition: Any) -> Condition:
        index = self._names.index(name)
        if name in self._codes:
            return Among(index, frozenset(map(self._codes[name].code, condition["in"])))
        low, high = condition["from"], condition["below"]
        return Between(index, -math.inf if low is None else low, math.inf if high is None else high)

    def _decoded(self, condition: Condition) -> NumberCondition | CategoryCondition:
        if isinstance(condition, Between):
            low, high = (float(end) if math.isfinite(end) else None for end in (condition.low, condition.high))
            return {"from": low, "below": high}
        codes = self._codes[self._names[condition.attribute]]
        labels = [codes.labels[code] for code in condition.codes]
        return {"in": sorted(labels, key=lambda label: _in_reading_order(codes.attribute.key(label)))}


def _in_reading_order(key: object) -> tuple[list[str], str]:
    """Sort "branch 9" before "branch 10". The order does not depend on the codes, which differ from run to run."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(key))], str(key)
