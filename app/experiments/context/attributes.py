"""An attribute of an experiment's context, and what a case's value for it means."""

import hashlib
import math
import re
import struct
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, WithJsonSchema, model_validator

from app.fields import Input, one_line
from app.learning.data.arrays import Floats

MAX_VALUES = 1000  # Of one attribute.
MAX_VALUE_LENGTH = 200
MAX_SENT_LENGTH = 1000  # A case's value may be padded or decomposed, and so be longer than any that is declared.
_SCALAR = (str, int, float)  # Building a union for each value would slow routing down.
_TRAILING_ZEROS = 40  # A database may write a number with this many.
_TRUTH_VALUES = {"1": "true", "0": "false"}
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_DECIMAL_WITH_FRACTION = re.compile(r"-?(0|[1-9]\d*)\.\d+")  # Leading zeros do not match, since "007" is a code.


def canonical(value: object) -> str:
    """Return one spelling for all values that differ only in letter case, outer spaces, Unicode form or number type.

    Bound a text's length first, because normalising combining characters takes quadratic time.
    """
    text = format(Decimal(repr(value)), "f") if isinstance(value, float) else str(value)
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).strip()
    return text.rstrip("0").rstrip(".") if _DECIMAL_WITH_FRACTION.fullmatch(text) else text


def _declared_value(value: Any) -> Any:
    if not isinstance(value, _SCALAR) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError("Must be text, a finite number, true or false")
    if len(one_line(str(value))) > MAX_VALUE_LENGTH:
        raise ValueError(f"Must be at most {MAX_VALUE_LENGTH} characters long")
    return str(value) if isinstance(value, int) and abs(value) > 2**53 else value  # JSON readers would round it.


Value = Annotated[Any, AfterValidator(_declared_value), WithJsonSchema({"type": ["string", "number", "boolean"]})]


def _number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, _SCALAR):
        return None
    try:
        return number if math.isfinite(number := float(value)) else None
    except ValueError, OverflowError:
        return None


def _category(value: object) -> Value | None:
    """Return None for a value that could not have been declared."""
    if isinstance(value, str):  # Nearly all are, so routing takes the shortest way for them.
        return text if 0 < len(text := value.strip()) <= MAX_VALUE_LENGTH and not _NOT_TEXT.search(text) else None
    try:
        return None if value is None else _declared_value(value)
    except ValueError:
        return None


@lru_cache(4096, typed=True)
def _fingerprint(value: Value) -> float:
    """Instances store this, so it must never change. Two of a thousand values collide once in 500 million."""
    spelling = _TRUTH_VALUES.get(spelling := canonical(value), spelling)
    return float(int.from_bytes(hashlib.blake2b(spelling.encode(), digest_size=6).digest()))


class Attribute(Input):
    """Give the `values` that it can take, the edges of its `bins`, or only a `type`, which leaves it open.

    A number on an edge belongs to the bin above. Variantry finds rules over open attributes by itself.
    """

    values: list[Value] | None = Field(None, min_length=1, max_length=MAX_VALUES, exclude_if=lambda v: v is None)
    bins: list[float] | None = Field(None, min_length=1, max_length=MAX_VALUES, exclude_if=lambda v: v is None)
    type: Literal["number", "category"] | None = Field(None, exclude_if=lambda v: v is None)

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if [self.values, self.bins, self.type].count(None) != 2:
            raise ValueError("Give exactly one of values, bins and type")
        if self.bins and any(low >= high for low, high in pairwise(self.bins)):
            raise ValueError("The bins must be in rising order")
        if len(self.positions) < len(self.labels):
            raise ValueError("The values must differ by more than letter case, spaces or the spelling of a number")
        return self

    @property
    def is_open(self) -> bool:
        return self.type is not None

    @cached_property
    def labels(self) -> list[Value]:
        if not self.bins:
            return self.values or []
        edges = [canonical(edge) for edge in self.bins]
        return [f"under {edges[0]}", *(f"{a} to under {b}" for a, b in pairwise(edges)), f"{edges[-1]} or more"]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {canonical(label): position for position, label in enumerate(self.labels)}

    @cached_property
    def longest_spelling(self) -> int:
        """No longer text can match a label, since none has more characters than its decomposed form."""
        return max(len(unicodedata.normalize("NFKD", spelling)) for spelling in self.positions) + _TRAILING_ZEROS

    def position(self, value: object) -> int | None:
        if not isinstance(value, _SCALAR):
            return None
        if self.bins and (number := _number(value)) is not None:
            return bisect_right(self.bins, number)
        if isinstance(value, str) and len(value.strip()) > self.longest_spelling:
            return None
        spelling = canonical(value)
        return self.positions.get(spelling if spelling in self.positions else _TRUTH_VALUES.get(spelling, spelling))

    def stored(self, value: object) -> Value | None:
        """Return what an instance keeps: a number, a category as it was sent, or a declared value's position."""
        if self.type is None:
            return self.position(value)
        return _number(value) if self.type == "number" else _category(value)

    def shown(self, stored: Value | None) -> Value | None:
        return stored if self.type or stored is None else self.labels[stored]

    def key(self, stored: Value | None) -> float:
        """Return what rules compare and the learner reads: a number that is the same for all spellings of a value."""
        if stored is None:
            return math.nan
        return _fingerprint(stored) if self.type == "category" else float(stored)

    def key_of(self, value: object) -> float:
        return self.key(self.stored(value))


def packed_keys(attributes: Iterable[Attribute], stored: Sequence[Value | None]) -> bytes:
    return struct.pack(f"<{len(stored)}d", *map(Attribute.key, attributes, stored, strict=True))


def unpacked_keys(packed: bytes, attributes: int) -> Floats:
    """Turn the packed keys of many instances into a table of instance by attribute."""
    return np.frombuffer(packed, "<f8").reshape(-1, attributes)
