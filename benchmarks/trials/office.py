"""A trial in an office: cases arrive and move only in working hours, and the work swells and ebbs with the season."""

from dataclasses import dataclass

import numpy as np

from app.learning.data.scale import RewardScale, history_quantiles
from app.simulation.trial import HISTORY_CASES, STEPS, Trial

HOUR, DAY = 3600, 86400
MONDAY = np.datetime64("2024-01-01")
TRUTH_DRAWS = 100


@dataclass(frozen=True)
class Office:
    """The process's durations and arrivals are in working time."""

    hours: float = 8
    days: str = "Mon Tue Wed Thu Fri"
    swing: float = 0.0  # In the high season, work takes this share longer than usual.
    season: float = 30  # Working days from one high season to the next.

    def clock(self, working):
        days, rest = np.divmod(working, self.hours * HOUR)
        return (np.busday_offset(MONDAY, days.astype(int), weekmask=self.days) - MONDAY).astype(int) * DAY + rest

    def duration(self, start, work):
        load = (1 + self.swing) ** np.cos(2 * np.pi * start / (self.season * self.hours * HOUR))
        ends = np.isfinite(work)
        return np.where(ends, self.clock(start + np.where(ends, work, 0) * load) - self.clock(start), np.inf)


class OfficeTrial(Trial):
    """The history is of the cases just before the trial, which begins at a random point of the week and the season."""

    def __init__(self, process, office, cases, seed, **setup):
        rng = np.random.default_rng([seed, 4])
        opening = rng.uniform(0, office.season * office.hours * HOUR)
        past = opening - rng.uniform(0, HISTORY_CASES * process.interarrival, HISTORY_CASES)
        history = office.duration(past, process.history(rng, HISTORY_CASES))
        super().__init__(process, cases, seed, RewardScale(history_quantiles(history, STEPS)), **setup)
        start = opening + self.started[:, None]
        self.started, self._duration = office.clock(start[:, 0]), office.duration(start, self._duration)
        for segment, variant in np.ndindex(self.setup.table):
            work = process.behaviours[segment][variant].durations(np.random.default_rng(0), 20_000)
            typical = np.quantile(work, (np.arange(TRUTH_DRAWS) + 0.5) / TRUTH_DRAWS)
            rows = self.segment == segment
            rewards = self.setup.scale.reward(office.duration(start[rows], typical))
            self.true_reward[rows, variant] = rewards.mean(axis=1)
