"""Breaks a label into lines. The server cannot measure the reader's font, so it estimates the widths of Arial."""

from functools import lru_cache
from typing import NamedTuple
from unicodedata import east_asian_width

FONT_SIZES = (12, 11, 10, 9, 8)
LINE_HEIGHT = 1.2


class Label(NamedTuple):
    lines: list[str]
    size: int

    @property
    def width(self) -> float:
        return self.size * max(map(_ems, self.lines), default=0)

    @property
    def height(self) -> float:
        return self.size * LINE_HEIGHT * len(self.lines)


def fitted(text: str, width: float, height: float) -> Label:
    """Set a text in the largest size that fits without splitting a word. What fits in no size is cut off."""
    words = [_ems(word) for word in text.split()]
    longest_word, area = max(words, default=0), sum(words) * LINE_HEIGHT
    for size in [size for size in FONT_SIZES if area * size**2 <= width * height] or FONT_SIZES[-1:]:
        label = Label(_wrapped(text, width / size), size)
        if label.height <= height and (longest_word * size <= width or size <= 10):
            return label
    most = max(1, int(height / (size * LINE_HEIGHT)))
    if len(label.lines) <= most:
        return label
    return Label([*label.lines[: most - 1], label.lines[most - 1][:-1] + "…"], size)


def _wrapped(text: str, ems: float) -> list[str]:
    lines = []
    for paragraph in text.splitlines():
        line, used = "", 0.0
        for word in paragraph.split():
            if line and used + _ems(f" {word}") > ems:
                lines.append(line)
                line, used = "", 0.0
            for character in f" {word}" if line else word:
                if line and used + _em(character) > ems:
                    lines.append(line)
                    line, used = "", 0.0
                line, used = line + character, used + _em(character)
        if line:
            lines.append(line)
    return lines


def _ems(text: str) -> float:
    return sum(map(_em, text))


@lru_cache(1024)
def _em(character: str) -> float:
    if character in " .,:;!'|/()-fijlrtI":
        return 0.29
    if character in "mwMW@%":
        return 0.85
    if east_asian_width(character) in "WF":
        return 1
    return 0.69 if character.isupper() else 0.55
