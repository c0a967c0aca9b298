"""Reads the numbers and lists that people type, in any country's style. What could mean two things is refused."""

import math
import re
from collections.abc import Iterable

from app.errors import InvalidInput
from app.wording import number_text

_SPACES = "[ '’\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}]"
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(rf"([+-]?[1-9]\d{{0,2}}(?:({_SPACES}|[.,])\d{{3}})(?:\2\d{{3}})*)(?:(?!\2)[.,](\d+))?", re.ASCII)
_LONGEST_NUMBER = 100
# A value in double quotes, or one that runs up to the next separator; then the separators after it.
_VALUE = re.compile(r'\s*+(?:"((?:[^"]|"")*+)"[ \t]*+(?=[,;\n]|\Z)|([^,;\n]*+))([,;\n][,;\s]*+|\Z)')


def read_number(text: str, at_most: float = math.inf, decimal_mark: str | None = None) -> float:
    """Read one number. "1.500" is 1.5 only if 1500 is more than `at_most`, or the point is the known `decimal_mark`."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    plain, grouped = (pattern.fullmatch(text[: _LONGEST_NUMBER + 1]) for pattern in (_PLAIN, _GROUPED))
    if len(text) > _LONGEST_NUMBER or not (plain or grouped):
        raise InvalidInput(f"“{text[:30]}” cannot be read. Write plain numbers, such as 1000 or 2500.5")
    if grouped is None:
        return float(text.replace(",", "."))
    large = float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
    if plain is None:
        return large
    small = float(text.replace(",", "."))
    if abs(large) > at_most or grouped[2] == decimal_mark:
        return small
    raise InvalidInput(f"“{text}” could mean two numbers. Write {input_text(large)} or {input_text(small)}")


def input_text(number: float) -> str:
    """Write a number so that it is read back as it is. A fourth decimal shows that 1.125 is not over a thousand."""
    text = number_text(number)
    return f"{text}0" if _GROUPED.fullmatch(text) else text


def read_numbers(text: str) -> list[float]:
    """Read numbers that are separated by semicolons, line breaks, or commas with a space after them."""
    parts = [part for each in re.split(r"[,;]?[\r\n\t]|;|, ", f"{text.strip()}\n") if (part := each.strip())]
    has_other_separators = re.search(r"[;\n\t]", text.strip())
    for part in parts:
        if ("," in part and not has_other_separators) or (len(parts) == 1 and len(part.split()) > 1):
            raise InvalidInput(
                f"“{part[:30]}” could be one number or several. Write plain numbers, such as 1200, 2500.5"
            )
    decimals = [part for part in parts if _PLAIN.fullmatch(part[:_LONGEST_NUMBER]) and not _GROUPED.fullmatch(part)]
    marks = [mark for mark in ".," if any(mark in part for part in decimals)]
    return [read_number(part, decimal_mark=marks[0] if len(marks) == 1 else None) for part in parts]


def read_values(text: str) -> list[str]:
    """Read values that are separated by commas, semicolons or line breaks. One that holds any of them is in quotes."""
    found = [each.groups() for each in _VALUE.finditer(text.strip().replace("\r\n", "\n"))]
    listed = [(plain.strip() if quoted is None else quoted.replace('""', '"'), after) for quoted, plain, after in found]
    listed = [(value, after) for value, after in listed if value]
    if len({after.strip()[:1] for _, after in listed[:-1]}) > 1:
        raise InvalidInput(
            "Separate all values in the same way: by commas, semicolons or line breaks. Put a value that holds one of"
            ' these in quotes, such as "Leeds, North"'
        )
    return [value for value, _ in listed]


def values_text(values: Iterable[object]) -> str:
    """Write values so that they are read back as they are."""
    return ", ".join(
        '"{}"'.format(text.replace('"', '""')) if re.search(r'[,;\n]|^"', text) else text for text in map(str, values)
    )
