"""Sorts cases into segments, each of which has a row in a proposal, a batch policy or a decision."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from itertools import product
from typing import ClassVar, Self, TypedDict

from app.errors import InvalidInput
from app.experiments.context.attributes import MAX_SENT_LENGTH, MAX_VALUE_LENGTH, Attribute, Value

MAX_SEGMENTS = 1000

NumberCondition = TypedDict("NumberCondition", {"from": float | None, "below": float | None})
CategoryCondition = TypedDict("CategoryCondition", {"in": list[Value]})
# A declared segment has a value or a bin for each attribute. A rule has conditions on some of them.
Segment = dict[str, Value | NumberCondition | CategoryCondition]


class Segments(ABC):
    """Either a `Grid` or a `RuleList`. A segment is referred to by its index in `labels`."""

    noun: ClassVar[str]

    def __init__(self, attributes: Mapping[str, Attribute], shape: tuple[int, ...]) -> None:
        self.attributes, self.shape, self.count = attributes, shape, math.prod(shape)
        self.declared = {name: attribute for name, attribute in attributes.items() if not attribute.is_open}

    @property
    @abstractmethod
    def labels(self) -> list[Segment]: ...

    @abstractmethod
    def find(self, context: Mapping[str, object]) -> int | None:
        """Return the segment of a case, or None if it lacks a declared value."""

    @abstractmethod
    def index_of(self, label: Mapping[str, object]) -> int | None:
        """Return the segment that someone means by this label."""

    @abstractmethod
    def overlaps(self, other: Self) -> list[list[int]]:
        """For each segment, list those of `other` that may hold some of the same cases."""

    def require_readable(self, context: Mapping[str, object]) -> None:
        for name in self.attributes:
            if isinstance(value := context.get(name), str) and len(value) > MAX_SENT_LENGTH:
                raise InvalidInput(f"Must be at most {MAX_SENT_LENGTH:,} characters long", f"context.{name}")

    def unknown_values(self, context: Mapping[str, object]) -> dict[str, str | None]:
        """Return the attributes that keep a context out of every segment, with their values.

        None means that one is missing.
        """
        return {
            name: None if context.get(name) is None else str(context[name])[:MAX_VALUE_LENGTH]
            for name, attribute in self.declared.items()
            if attribute.position(context.get(name)) is None
        }


class Grid(Segments):
    """Every combination of the declared attributes' values, numbered in row-major order."""

    noun = "segment"

    def __init__(self, attributes: Mapping[str, Attribute]) -> None:
        super().__init__(attributes, tuple(len(attribute.labels) for attribute in attributes.values()))

    @cached_property
    def labels(self) -> list[Segment]:
        combinations = product(*(attribute.labels for attribute in self.attributes.values()))
        return [dict(zip(self.attributes, values, strict=True)) for values in combinations]

    def find(self, context: Mapping[str, object]) -> int | None:
        index = 0
        for (name, attribute), size in zip(self.attributes.items(), self.shape, strict=True):
            position = attribute.position(context.get(name))
            if position is None:
                return None
            index = index * size + position
        return index

    def index_of(self, label: Mapping[str, object]) -> int | None:
        return self.find(label) if label.keys() == self.attributes.keys() else None

    def overlaps(self, other: Self) -> list[list[int]]:
        return [[segment] for segment in range(other.count)]
