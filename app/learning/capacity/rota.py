"""How long a window of time lasts, and whose turn it is."""

from collections.abc import Sequence

import numpy as np

from app.learning.data.arrays import Floats, Ints
from app.learning.data.scale import RewardScale

HOUR, DAY, WEEK = 3600, 86400, 7 * 86400
LONGEST = 52 * WEEK
LIFETIMES = 4  # A window lasts at least this many mean durations, so that most of its cases end within it.
FEWEST_CASES = 50  # In a window, at the pace so far.
PACE_CASES = 1000  # That pace is the one of so many of the latest cases.
SETTLING = 20  # A busy queue settles within a few times pace × the variance of its durations. This is well beyond.
WITHDRAWN = 0.1  # A variant loses the rest of its window once its share falls below this part of what it was.


def window_length(scale: RewardScale, starts: Floats, counted: float = 1.0) -> int:
    """Seconds: an hour, a day or whole weeks, so that windows cover the same hours and days as far as they can.

    `starts` are those of the cases so far, and `counted` is the share of all time that durations count.
    """
    # The longest pause is left out, since it may be the one between a few test cases and the real ones.
    pauses = np.sort(np.diff(np.sort(starts)[-PACE_CASES:]))[:-1]
    interarrival = pauses.mean() if len(pauses) >= FEWEST_CASES / 2 else 0
    durations = scale.spread(100).clip(max=scale.far_tail) / counted
    if interarrival:
        for_traffic = max(FEWEST_CASES * interarrival, min(SETTLING * durations.var() / interarrival, WEEK))
    else:
        for_traffic = min(FEWEST_CASES * durations.mean(), WEEK)
    needed = float(min(max(LIFETIMES * durations.mean(), for_traffic), LONGEST))
    return next((length for length in (HOUR, DAY, WEEK) if needed <= length), round(needed / WEEK) * WEEK)


def round_of(window: Ints | int, variants: int) -> Ints:
    """A round has as many windows as there are variants. Window 0 only fills the office, and is a round of its own."""
    return np.asarray((window + variants - 1) // variants)


def draw_variant(seed: int, window: int, shares: Sequence[float]) -> int:
    """Each variant is drawn with its share. With even shares, a round has each of them once, in a random order."""
    rng, edges = np.random.default_rng([seed, int(round_of(window, len(shares)))]), np.cumsum(shares)
    lot = (rng.permutation(len(shares))[window % len(shares)] + rng.random()) / len(shares)
    return int(np.searchsorted(edges, lot * edges[-1], side="right"))


def serving_variant(drawn: int, probability: float, shares: Sequence[float]) -> int:
    """A window keeps its variant from batch to batch, unless that has been taken out of traffic meanwhile."""
    return drawn if shares[drawn] >= WITHDRAWN * probability else int(np.argmax(shares))
