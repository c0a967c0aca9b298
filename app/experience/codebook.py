"""Translates between attributes and rules as people see them, and the numbers that the learner takes."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from app.experiments.context.attributes import MAX_VALUES, Attribute, Value, canonical
from app.experiments.context.segments import CategoryCondition, NumberCondition, Segment
from app.experiments.design import Design
from app.learning.data.arrays import Floats, Ints
from app.learning.data.rules import Among, Between, Condition, Rules

FEW_CASES = 50  # Among fewer, an attribute may have no value by chance.


type StoredValues = Callable[[Ints], Iterable[Sequence[Value | None]]]  # The stored attributes of some rows.


class _Codes:
    """One category's codes. A declared value's is its position, and any other gets the next one when it turns up."""

    def __init__(self, attribute: Attribute) -> None:
        self.attribute, self.overflowed = attribute, False
        self.labels: list[Value] = list(attribute.labels)  # By code, as first spelt.
        self._by_key = {float(position): position for position in range(len(self.labels))}

    def code(self, label: Value) -> int:
        code = self._by_key.setdefault(self.attribute.key_of(label), len(self.labels))
        if code == len(self.labels):
            self.labels.append(label)
        return code

    def codes(self, keys: Floats) -> Floats:
        """NaN stands for a value that is missing or has no code."""
        known, codes = np.array([*sorted(self._by_key.items()), (np.inf, np.nan)]).T
        place = np.searchsorted(known[:-1], keys)
        found: Floats = np.where(known[place] == keys, codes[place], np.nan)
        return found

    def first_with_new_values(self, keys: Floats, codes: Floats) -> Ints:
        """Return the first row with each value that has no code, for as many values as there is room for."""
        rows, room = np.flatnonzero(np.isnan(codes) & ~np.isnan(keys)), max(0, MAX_VALUES - len(self.labels))
        first = np.sort(rows[np.unique(keys[rows], return_index=True)[1]])
        self.overflowed |= len(first) > room
        return first[:room]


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

    def table(self, keys: Floats, stored: StoredValues) -> Floats:
        """Turn instances' keys into `Experience.attributes`. Only a value that is new is looked up in `stored`."""
        table = keys.copy()
        for name, category in self._codes.items():
            index = self._names.index(name)
            codes = category.codes(column := table[:, index].copy())
            if len(rows := category.first_with_new_values(column, codes)):
                for values in stored(rows):
                    category.code(values[index])
                codes = category.codes(column)
            table[:, index] = codes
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
        labels = self._codes[self._names[condition.attribute]].labels
        in_order = sorted(condition.codes)
        if self.attributes[self._names[condition.attribute]].is_open:  # Its codes differ from run to run.
            in_order.sort(key=lambda code: _in_reading_order(canonical(labels[code])))
        return {"in": [labels[code] for code in in_order]}


def _in_reading_order(text: str) -> tuple[list[str], str]:
    """Sort "branch 9" before "branch 10"."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)], text
