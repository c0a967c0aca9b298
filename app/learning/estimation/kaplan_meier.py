"""Distributions of durations when some cases are still open, without any model (Kaplan-Meier, Aalen-Johansen)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app.learning.data.arrays import Bools, Floats, Ints, order_by, ratio, sum_by
from app.learning.data.scale import history_quantiles

TOLERATED_UNSEEN = 0.05  # A history may lack this share of its tail: one step of the default scale.
OVERDUE = 2  # Cases open for this many times the longest finished one are taken never to end.
MOST_OVERDUE = 0.15  # Unless they are more than this share: then they may be the slow part of a process.
MOST_ON_ONE_CASE = 0.1  # A case that stands for more has few peers: its neighbourhood is as good as unseen.


@dataclass(frozen=True)
class KaplanMeier:
    """The estimated distribution of each group: a mass on each case, and the rest beyond the group's reach."""

    groups: int
    order: Ints  # Sorts the cases by group, then by duration. The next three follow that order.
    group: Ints
    duration: Floats
    mass: Floats  # Zero on open cases.
    unseen: Floats  # Per group: the share that lasts longer than any case has been watched.
    reach: Floats  # Per group: the longest that a case has been watched.

    @classmethod
    def fit(cls, group: Ints, groups: int, duration: Floats, ended: Bools, weight: Floats | None = None) -> KaplanMeier:
        order = np.argsort(np.where(ended, duration, np.nextafter(duration, np.inf)))  # On a tie, open cases last.
        order = order[order_by(group[order])]
        group, duration, ended = group[order], duration[order], ended[order]
        weight = np.ones(len(group)) if weight is None else weight[order]
        weight = weight / sum_by(group, weight, (groups,))[group]
        last = np.diff(group, append=groups) > 0
        # An open case hands its mass on to those that were watched for longer (Efron).
        later = np.where(last, np.inf, (1 - _running_sum(weight, group)).clip(1e-12))
        growth = np.exp(_running_sum(np.log1p(~ended * weight / later), group))
        mass = ended * weight * growth
        reach = np.zeros(groups)
        reach[group[last]] = duration[last]
        unseen = (1 - sum_by(group, mass, (groups,))).round(9).clip(0)
        return cls(groups, order, group, duration, mass, unseen, reach)

    def total(self, values: Floats | Bools) -> Floats:
        """Per group, the sum of mass times value; `values` are in the cases' original order."""
        return sum_by(self.group, self.mass * values[self.order], (self.groups,))

    def quantile(self, share: float, counted: Bools) -> Floats:
        """Per group, among the `counted` and the unseen cases; NaN while it lies beyond the reach."""
        mass = self.mass * counted[self.order]
        beyond = _running_sum(mass, self.group) - share * (self.total(counted) + self.unseen)[self.group]
        # Where the share is met exactly between two cases, take their middle, as a plain median does.
        first, second = (self._first((mass > 0) & (beyond > slack)) for slack in (-1e-9, 1e-9))
        return (first + np.where(np.isnan(second), first, second)) / 2

    def beyond(self, age: float) -> Floats:
        """Per group, the share that lasts longer than this; NaN while that age lies beyond the reach."""
        share = sum_by(self.group, self.mass * (self.duration > age), (self.groups,)) + self.unseen
        return np.where((self.reach >= age) | (self.unseen == 0), share.round(9).clip(max=1), np.nan)

    def _first(self, chosen: Bools) -> Floats:
        durations = np.full(self.groups, np.nan)
        groups, first = np.unique(self.group[chosen], return_index=True)
        durations[groups] = self.duration[chosen][first]
        return durations


def _running_sum(values: Floats, group: Ints) -> Floats:
    """A cumulative sum that starts again with each group. `group` is sorted."""
    totals = np.bincount(group, values)
    return np.cumsum(values, dtype=np.float64) - (np.cumsum(totals) - totals)[group]


def censored_quantiles(durations: ArrayLike, finished: ArrayLike, steps: int) -> Floats | None:
    """q[0..K] of a history whose open cases are given by their age, or None while too much of it is unseen."""
    duration, ended = np.asarray(durations, dtype=np.float64), np.asarray(finished, dtype=np.bool_)
    if not ended.any():
        return None
    if ended.all():
        return history_quantiles(duration, steps)
    curves = KaplanMeier.fit(np.zeros(len(duration), np.int64), 1, duration, ended)
    seen, mass = curves.duration[curves.mass > 0], curves.mass[curves.mass > 0]
    unseen, beyond = curves.unseen[0], duration[duration > seen[-1]]
    overdue = len(beyond) > 0 and np.median(beyond) >= OVERDUE * seen[-1]
    if unseen > (MOST_OVERDUE if overdue else TOLERATED_UNSEEN):
        return None
    if mass.max() > max(MOST_ON_ONE_CASE, 3 / len(duration)):
        return None
    # With equal masses these are the positions that `history_quantiles` interpolates between.
    position = np.cumsum(mass) - mass
    return np.interp(np.linspace(0, 1, steps + 1), ratio(position, position[-1]), seen)
