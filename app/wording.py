"""Writes durations and numbers as text for people."""

from itertools import pairwise

_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


def duration_text(seconds: float, working: bool = False) -> str:
    """The two largest units of a duration, such as "3 d 4 h". Working time has no days, as theirs are not 24 hours."""
    if seconds < 0:
        return "-" + duration_text(-seconds, working)
    for (unit, size), (next_unit, next_size) in pairwise(_UNITS[working:]):
        whole, rest = divmod(round(seconds / next_size), size // next_size)
        if whole:
            return f"{whole:,} {unit} {rest} {next_unit}" if rest else f"{whole:,} {unit}"
    return f"{seconds:.2g} s"


def named_duration_text(seconds: float, working: bool) -> str:
    """For a sentence that may be read on its own, and so must say which time it means."""
    return duration_text(seconds, working) + " of working time" * working


def number_text(value: float) -> str:
    """Write a number so that it can be typed back: with no separators, and no rounding errors in its last digits."""
    return f"{value + 0.0:.15g}"


def rounded_text(value: float) -> str:
    """Round a rough figure to three digits, however large it is, as in "125,000"."""
    return figure_text(float(f"{value:.3g}"))


def figure_text(value: float) -> str:
    """Round a figure to three digits, or to a whole number if it is large, as in "12.3" or "1,250"."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"
