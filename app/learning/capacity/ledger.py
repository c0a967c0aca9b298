"""The time that cases spent in the office during each window, whichever window they started in.

Divided by the window's arrivals, that is the mean duration (Little's law). Unlike the durations of the window's own
cases, it stays the same when one case merely overtakes another.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.learning.capacity.carry_over import carried_over, open_time
from app.learning.data.arrays import Bools, Floats, Ints, normalised, ratio, sum_by
from app.learning.data.experience import NO_WINDOW, Experience, Status
from app.learning.data.sample import GOLDEN
from app.learning.data.setup import Setup

SHAPE_POINTS = 200


@dataclass(frozen=True)
class Ledger:
    """Arrays are by the window's number."""

    is_complete: Bools  # It is over, and what it inherited from the time before is known.
    mean_duration: Floats
    carried: Floats  # What to add to that mean for the backlog that it handed on, less the one that it inherited.
    served: Floats  # Window by variant: the share of its cases.
    exposure: Floats  # The same for the time that was spent in it, of which a part belongs to the window before.

    @classmethod
    def of(cls, setup: Setup, office: Experience) -> Ledger:
        """`office` has all cases that took the clerks' time, also those that no batch routed."""
        office = office[np.lexsort((windows_of(office), -office.age))]
        window = windows_of(office)
        # A period is a window or the time between two. It lasts until the next one's first case starts.
        is_first = np.diff(window, prepend=NO_WINDOW - 1) != 0
        period, number, edges = np.cumsum(is_first) - 1, window[is_first], np.append(-office.age[is_first], 0)
        shape, in_batch = (len(number), len(setup.variants)), office.batch > 0
        # How many cases miss their batch depends on how busy a window is, so only the overall share is used.
        coverage = ratio(in_batch[window != NO_WINDOW].sum(), np.sum(window != NO_WINDOW))
        served = coverage * normalised(sum_by(period * shape[1] + office.variant, in_batch, shape))
        served[:, setup.default] += 1 - served.sum(axis=1)

        counted = ~_has_gone_wrong(setup, office)
        drawn = np.where(served[:, setup.challengers].any(axis=1), (served * setup.challengers).argmax(axis=1), -1)
        start, end = -office.age[counted], _ends(setup, office, edges, drawn)[counted]
        spent = open_time(start, end, edges)
        own = sum_by(period[counted], np.minimum(end, edges[period[counted] + 1]) - start, shape[:1])
        is_complete = (np.arange(shape[0]) > 0) & (np.arange(shape[0]) < shape[0] - 1)
        inherited = 1 - ratio(own[is_complete].sum(), spent[is_complete].sum(), 1)
        # A case that is past the horizon still stands in the queue.
        leaves, carried = np.where(office.running, 0, office.duration - office.age)[counted], np.zeros(shape[0])
        whole = np.flatnonzero(is_complete & (number != NO_WINDOW))
        turn = drawn[whole - 1] * (shape[1] + 1) + drawn[whole]
        carried[whole] = carried_over(start, leaves, edges[whole], edges[whole + 1], turn)
        arrivals = sum_by(period, counted, shape[:1])

        def by_number(values: NDArray[Any]) -> NDArray[Any]:
            table = np.zeros_like(values, shape=(number.max(initial=0) + 1, *values.shape[1:]))
            table[number[number != NO_WINDOW]] = values[number != NO_WINDOW]
            return table

        return cls(
            is_complete=by_number(is_complete),
            mean_duration=by_number(ratio(spent, arrivals)),
            carried=by_number(ratio(carried, arrivals)),
            served=by_number(served),
            exposure=by_number((1 - inherited) * served + inherited * np.roll(served, 1, axis=0)),
        )

    def levelled(self, setup: Setup, rows: Experience) -> Experience:
        """The cases as if they had ended, with durations like the history's but with their window's mean.

        Who waited for whom then makes no difference to what they are worth.
        """
        window = windows_of(rows)
        wrong, past = _has_gone_wrong(setup, rows), setup.scale.spread(SHAPE_POINTS).clip(1e-9, None)
        like_history = past[(np.arange(len(rows)) * GOLDEN % 1 * SHAPE_POINTS).astype(np.int64)]
        capped, shape = like_history.clip(max=setup.scale.far_tail) * ~wrong, self.mean_duration.shape
        factor = ratio(self.mean_duration * sum_by(window, ~wrong, shape), sum_by(window, capped, shape))
        return replace(rows, duration=factor[window] * capped, status=np.where(wrong, Status.FAILED, Status.COMPLETED))


def windows_of(rows: Experience) -> Ints:
    return np.full(len(rows), NO_WINDOW) if rows.window is None else rows.window


def _has_gone_wrong(setup: Setup, rows: Experience) -> Bools:
    """Failed, or stuck. Such a case is worth nothing to its own window, and burdens no other."""
    return rows.failed | (rows.running & (rows.age > setup.scale.overdue))


def _ends(setup: Setup, office: Experience, edges: Floats, challenger: Ints) -> Floats:
    """A case counts up to the horizon, and beyond it in a window of a challenger that may have kept it waiting."""
    horizon = setup.scale.far_tail - office.age
    period = np.searchsorted(edges[1:-1], horizon, side="right")
    is_held_up = office.completed & (challenger[period] >= 0) & (challenger[period] != office.variant)
    return np.minimum(office.duration - office.age, np.where(is_held_up, edges[period + 1], horizon))
