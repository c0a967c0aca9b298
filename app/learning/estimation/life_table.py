"""What a case that is still running can be expected to be worth, from its own segment's life table."""

from dataclasses import dataclass

import numpy as np

from app.learning.data.arrays import Floats, Ints, ratio, sum_by, sum_onwards
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.objective.objective import Objective

HISTORY_EDGES = np.linspace(0, 1, 11)  # Bands of age end at these quantiles of the history,
AGE_EDGES = np.array([0.25, 0.5, 0.7, 0.85, 0.95])  # and at these of the ages that cases have reached.
HISTORY_CASES = 50  # The history stands in as this many evenly spaced cases.
PRIOR_CASES = 2  # What all segments together count for in one segment's hazard, and the history in theirs.


@dataclass(frozen=True)
class Ageing:
    """Cases on their way through the bands of age. The arrays are per case."""

    bands: int
    reached: Ints  # The number of bands that it is old enough to have passed, whether or not it ended before.
    ends_in: Ints  # The band in which it ended, or `bands` if it has not ended in one that it has reached.
    worth: Floats  # 0 unless it has ended in such a band.

    @classmethod
    def of(cls, rows: Experience, objective: Objective, edges: Floats) -> Ageing:
        """Counting an end only once its whole band has passed keeps quick cases from being overrepresented."""
        reached = np.searchsorted(edges, _watched_for(rows, objective), side="right")
        ends_in = np.searchsorted(edges, rows.duration)
        has_ended = ~rows.running & (ends_in < reached)
        return cls(len(edges), reached, np.where(has_ended, ends_in, len(edges)), objective.worth(rows) * has_ended)

    def entered(self, group: Ints, groups: int, *, at_risk: bool, weight: Floats | None = None) -> Floats:
        """Group by band: the cases that have passed the band or, `at_risk`, those of them that ran when it began."""
        passed = np.minimum(self.reached, self.ends_in + 1) if at_risk else self.reached
        return sum_onwards(sum_by(group * (self.bands + 1) + passed, weight, (groups, self.bands + 1)))[:, 1:]

    def ended(self, group: Ints, groups: int, power: int, weight: Floats | float = 1) -> Floats:
        """Group by band: the number of cases that ended there, or the sum of their worth or of its square."""
        values = weight * self.worth**power
        return sum_by(group * (self.bands + 1) + self.ends_in, values, (groups, self.bands + 1))[:, :-1]


@dataclass(frozen=True)
class LifeTable:
    """All variants together, so that it favours none. The tables are segment by band."""

    ageing: Ageing
    expected: Floats  # The worth of a case that runs when the band begins. A last column is for the horizon.
    variance: Floats  # The part of the variance of a case's worth that the band reveals.

    @classmethod
    def fit(cls, setup: Setup, rows: Experience, objective: Objective) -> LifeTable:
        ages = _watched_for(rows, objective)
        ages = ages[(ages > 0) & (ages < objective.horizon)]
        cuts = [0, *setup.scale.duration_at(HISTORY_EDGES), *(np.quantile(ages, AGE_EDGES) if len(ages) else ())]
        edges = np.unique(np.minimum([*cuts, np.inf], objective.horizon))
        ageing = Ageing.of(rows, objective, edges)
        past = Experience.completed_after(setup.scale.spread(HISTORY_CASES))

        rates = np.zeros((3, 1, len(edges)))
        for cases, group, groups, prior in (
            (Ageing.of(past, objective, edges), past.segment, 1, 0),
            (ageing, np.zeros_like(rows.segment), 1, PRIOR_CASES),
            (ageing, rows.segment, setup.segments, PRIOR_CASES),
        ):
            sums = np.array([cases.ended(group, groups, power) for power in range(3)])
            rates = ratio(sums + prior * rates, cases.entered(group, groups, at_risk=True) + prior)
        hazard, worth, square = rates

        expected = np.full((setup.segments, len(edges) + 1), float(objective.unfinished))
        for band in reversed(range(len(edges))):
            expected[:, band] = worth[:, band] + (1 - hazard[:, band]) * expected[:, band + 1]
        variance = survival(hazard) * (square + (1 - hazard) * expected[:, 1:] ** 2 - expected[:, :-1] ** 2)
        return cls(ageing, expected, variance.clip(0) + 1e-12 * np.square(expected).max() + 1e-30)


def survival(hazard: Floats) -> Floats:
    """The Kaplan-Meier estimate of the share that still runs when each band, on the last axis, begins."""
    return np.cumprod(1 - np.insert(hazard[..., :-1], 0, 0, axis=-1), axis=-1)


def _watched_for(rows: Experience, objective: Objective) -> Floats:
    """The age up to which each case's fate is known. That is any age once it and all before it have ended."""
    age = (rows.age - objective.lag).clip(0)
    is_open = (rows.running | (rows.duration > age)) & (age < objective.horizon)
    return np.where(age > age[is_open].max(initial=-1), np.inf, age)
