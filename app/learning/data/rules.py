"""Open attributes, and rules over them. An attribute is an index, and a category's values are codes from 0 up."""

from dataclasses import dataclass

import numpy as np

from app.learning.data.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Between:
    """A number from `low` up to, but not including, `high`."""

    attribute: int
    low: float = -np.inf
    high: float = np.inf

    def matches(self, values: Floats) -> Bools:
        return (values >= self.low) & (values < self.high)


@dataclass(frozen=True)
class Among:
    attribute: int
    codes: frozenset[int]

    def matches(self, values: Floats) -> Bools:
        return np.isin(values, list(self.codes))


type Condition = Between | Among
type Rule = tuple[Condition, ...]  # All must hold. There is at most one for each attribute, in the attributes' order.
type Rules = tuple[Rule, ...]  # The first that matches a case serves it, and the last has no condition.

ONE_RULE: Rules = ((),)


def first_match(rules: Rules, attributes: Floats) -> Ints:
    """Per case, the index of its rule. `attributes` is case by attribute, and a missing value is NaN."""
    index = np.zeros(len(attributes), np.int64)
    for position, rule in reversed(list(enumerate(rules))):
        matches = np.ones(len(attributes), np.bool_)
        for condition in rule:
            matches &= condition.matches(attributes[:, condition.attribute])
        index[matches] = position
    return index
