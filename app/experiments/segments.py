"""Finds the segment that a case's context falls in."""

import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from itertools import pairwise, product
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, WithJsonSchema, model_validator

from app.errors import InvalidInput
from app.fields import Input, one_line

MAX_SEGMENTS = 1000
MAX_VALUE_LENGTH = 200
MAX_SENT_LENGTH = 1000  # A case's value may be padded or decomposed, and so be longer than any that is declared.
_TRAILING_ZEROS = 40  # A database may write a number with this many.
_TRUTH_VALUES = {"1": "true", "0": "false"}
_DECIMAL_WITH_FRACTION = re.compile(r"-?(0|[1-9]\d*)\.\d+")  # Leading zeros do not match, since "007" is a code.


def canonical(value: object) -> str:
    """Return one spelling for all values that differ only in letter case, outer spaces, Unicode form or number type.

    Bound a text's length first, because normalising combining characters takes quadratic time.
    """
    text = format(Decimal(repr(value)), "f") if isinstance(value, float) else str(value)
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).strip()
    return text.rstrip("0").rstrip(".") if _DECIMAL_WITH_FRACTION.fullmatch(text) else text


def _declared_value(value: Any) -> Any:
    if not isinstance(value, str | int | float) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError("Must be text, a finite number, true or false")
    if len(one_line(str(value))) > MAX_VALUE_LENGTH:
        raise ValueError(f"Must be at most {MAX_VALUE_LENGTH} characters long")
    return str(value) if isinstance(value, int) and abs(value) > 2**53 else value  # JSON readers would round it.


Value = Annotated[Any, AfterValidator(_declared_value), WithJsonSchema({"type": ["string", "number", "boolean"]})]
Segment = dict[str, Value]


class Attribute(Input):
    """Either the `values` it can take, or the edges of its `bins`. A number on an edge belongs to the bin above."""

    values: list[Value] | None = Field(None, min_length=1, max_length=MAX_SEGMENTS, exclude_if=lambda v: v is None)
    bins: list[float] | None = Field(None, min_length=1, max_length=MAX_SEGMENTS, exclude_if=lambda v: v is None)

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.values is None) == (self.bins is None):
            raise ValueError("Give either values or bins")
        if self.bins and any(low >= high for low, high in pairwise(self.bins)):
            raise ValueError("The bins must be in rising order")
        if len(self.positions) < len(self.labels):
            raise ValueError("The values must differ by more than letter case, spaces or the spelling of a number")
        return self

    @cached_property
    def labels(self) -> list[Value]:
        if self.values:
            return self.values
        edges = [canonical(edge) for edge in self.bins or ()]
        return [f"under {edges[0]}", *(f"{a} to under {b}" for a, b in pairwise(edges)), f"{edges[-1]} or more"]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {canonical(label): position for position, label in enumerate(self.labels)}

    @cached_property
    def longest_spelling(self) -> int:
        """No longer text can match a label, since none has more characters than its decomposed form."""
        return max(len(unicodedata.normalize("NFKD", spelling)) for spelling in self.positions) + _TRAILING_ZEROS

    def position(self, value: object) -> int | None:
        if not isinstance(value, str | int | float):
            return None
        if self.bins and not isinstance(value, bool):
            with suppress(ValueError, OverflowError):
                return bisect_right(self.bins, number) if math.isfinite(number := float(value)) else None
        if isinstance(value, str) and len(value.strip()) > self.longest_spelling:
            return None
        spelling = canonical(value)
        return self.positions.get(spelling if spelling in self.positions else _TRUTH_VALUES.get(spelling, spelling))


class Segments:
    """Every combination of the attributes' values, numbered in row-major order."""

    def __init__(self, attributes: Mapping[str, Attribute]) -> None:
        self.attributes = attributes
        self.shape = tuple(len(attribute.labels) for attribute in attributes.values())
        self.count = math.prod(self.shape)

    @cached_property
    def labels(self) -> list[Segment]:
        combinations = product(*(attribute.labels for attribute in self.attributes.values()))
        return [dict(zip(self.attributes, values, strict=True)) for values in combinations]

    def require_readable(self, context: Mapping[str, object]) -> None:
        for name in self.attributes:
            if isinstance(value := context.get(name), str) and len(value) > MAX_SENT_LENGTH:
                raise InvalidInput(f"Must be at most {MAX_SENT_LENGTH:,} characters long", f"context.{name}")

    def find(self, context: Mapping[str, object]) -> int | None:
        index = 0
        for (name, attribute), size in zip(self.attributes.items(), self.shape, strict=True):
            position = attribute.position(context.get(name))
            if position is None:
                return None
            index = index * size + position
        return index

    def unknown_values(self, context: Mapping[str, object]) -> dict[str, str | None]:
        """Return the attributes that keep a context out of every segment, with their values.

        None means that one is missing.
        """
        return {
            name: None if context.get(name) is None else str(context[name])[:MAX_VALUE_LENGTH]
            for name, attribute in self.attributes.items()
            if attribute.position(context.get(name)) is None
        }


def segment_text(segment: Segment) -> str:
    return ", ".join(f"{name}: {value}" for name, value in segment.items()) or "all cases"
