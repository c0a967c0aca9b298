"""What a window hands on to the next: a backlog that it did not clear, or the relief of having cleared one.

A slow variant's window starts on the short queue that a quick one left, and the other way round, so the windows differ
less than offices with one variant would. Each window is therefore charged for the change in the number of open cases.
With one variant for good that change averages zero, so the charge cannot make up a difference where there is none.
"""

import numpy as np

from app.learning.data.arrays import Floats, Ints

SLICES = 8  # Of a window. Shorter ones would show how soon single cases end, and not how soon a queue clears.


def carried_over(start: Floats, end: Floats, opens: Floats, closes: Floats, turn: Ints) -> Floats:
    """Per window, the open time that its change in the backlog will yet cost.

    `start` and `end` are per case, and the rest per window. Those with the same `turn` made the same change of variant.
    """
    if not len(opens):
        return np.zeros(0)
    moments = np.linspace(opens, closes, SLICES + 1, axis=1)
    arrived, left = (np.searchsorted(np.sort(each), moments) for each in (start, end))
    backlog = arrived - left

    # Seasons move whole windows. Nights, weekends and a change of variant move the same slices of each.
    excess = backlog[:, :-1] - backlog[:, :-1].mean(axis=1, keepdims=True)
    for each in np.unique(turn):
        excess[turn == each] -= excess[turn == each].mean(axis=0)
    # A backlog that goes with more arrivals is a rush hour, and is not slow to clear for that.
    cleared = (excess * np.diff(left)).sum() - min((excess * np.diff(arrived)).sum(), 0)
    lingered = (excess * open_time(start, end, moments)).sum()

    # How long one more open case lasts, with the waits that it causes. Windows cannot show more than their length.
    lasts = lingered / max(cleared, lingered / (closes - opens).mean()) if lingered > 0 else 0
    charge: Floats = lasts * (backlog[:, -1] - backlog[:, 0]).astype(np.float64)
    return charge


def open_time(start: Floats, end: Floats, edges: Floats) -> Floats:
    """The time that the cases were open between each of the edges and the next."""
    return np.diff(_time_since(start, edges) - _time_since(end, edges))


def _time_since(moments: Floats, edges: Floats) -> Floats:
    """For each edge, the sum of the times that have passed by then since each of the moments."""
    moments = np.sort(moments)
    passed = np.searchsorted(moments, edges)
    total: Floats = passed * edges - np.append(0, moments.cumsum())[passed]
    return total
