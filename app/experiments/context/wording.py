"""Segments and rules in plain words."""

from typing import Any

from app.experiments.context.segments import Segment

MOST_VALUES_NAMED = 5


def segment_text(segment: Segment, among: int = 1, *, in_full: bool = False) -> str:
    """Name one of `among` segments, as in "customer: private" or "amount from 6,000 and branch Leeds or York"."""
    if not segment:
        return "all other cases" if among > 1 else "all cases"
    if not any(isinstance(part, dict) for part in segment.values()):
        return ", ".join(f"{name}: {value}" for name, value in segment.items())
    return " and ".join(f"{name} {_condition_text(condition, in_full)}" for name, condition in segment.items())


def _condition_text(condition: Any, in_full: bool) -> str:
    if "in" not in condition:
        ends = [f"{word} {condition[word]:,.15g}" for word in ("from", "below") if condition[word] is not None]
        return " to ".join(ends) or "is given"
    values = [str(value).lower() if isinstance(value, bool) else str(value) for value in condition["in"]]
    if len(values) > MOST_VALUES_NAMED and not in_full:
        named = MOST_VALUES_NAMED - 1
        values[named:] = [f"{len(values) - named:,} others"]
    return " or ".join(filter(None, [", ".join(values[:-1]), *values[-1:]]))
