"""A trial whose cases carry open attributes, which decide how long they take and which variant suits them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from app.learning.data.experience import Experience, Status
from app.learning.data.rules import ONE_RULE, first_match
from app.learning.data.scale import RewardScale, history_quantiles
from app.learning.data.setup import Setup
from app.learning.learner import advise
from app.simulation.trial import HISTORY_CASES, STEPS

HOUR = 3600
VALUES = (3, 30, 6, 200)  # Of each category in turn.
MISSING = 0.03


@dataclass(frozen=True)
class OpenProcess:
    """Even attributes are numbers from 0 to 100, and odd ones are categories. A case typically takes ten hours."""

    factors: Callable  # From the attributes, case by attribute: what each challenger multiplies the duration by.
    attributes: int = 12
    foretold: float = 0.3  # The share of the variance of the log duration that attributes 2 and 3 explain.
    per_hour: float = 5

    def draw(self, rng, size):
        """The attributes, and the durations by variant."""
        values = rng.uniform(0, 100, (size, self.attributes)).round(1)
        for place, column in enumerate(range(1, self.attributes, 2)):
            values[:, column] = np.floor(VALUES[place % len(VALUES)] * rng.random(size) ** 1.5)
        known = values[:, 2] / 40 + np.sin(5 * values[:, 3])
        noise = np.sqrt(self.foretold) * (known - 1.25) + np.sqrt(1 - self.foretold) * rng.standard_normal(size)
        values[rng.random(values.shape) < MISSING] = np.nan
        factors = np.column_stack([np.broadcast_to(each, size) for each in (1, *self.factors(values))])
        return values, 10 * HOUR * np.exp(0.6 * noise)[:, None] * factors


class OpenTrial:
    def __init__(self, process, cases, seed, **setup):
        self._rng = rng = np.random.default_rng(seed)
        scale = RewardScale(history_quantiles(process.draw(rng, HISTORY_CASES)[1][:, 0], STEPS))
        self.attributes, self._durations = process.draw(rng, cases)
        names = tuple(f"v{variant}" for variant in range(self._durations.shape[1]))
        is_number = tuple(index % 2 == 0 for index in range(process.attributes))
        self.setup = Setup(names, 0, (1,), scale, is_number=is_number, **{"batch_size": 200} | setup)
        self.started, self._lot = rng.exponential(HOUR / process.per_hour, cases).cumsum(), rng.random(cases)
        self.cases, self.routed, self.rewards = cases, 0, scale.reward(self._durations)
        self.variant, self._batch = np.zeros((2, cases), np.int64)
        self._shares = np.zeros(self._durations.shape)

    def serve(self, rules, allocation, cases):
        rows, number = slice(self.routed, min(self.routed + cases, self.cases)), max(self.setup.policies, default=0) + 1
        self._shares[rows], self._batch[rows] = (
            np.asarray(allocation)[first_match(rules, self.attributes[rows])],
            number,
        )
        self.variant[rows] = (self._lot[rows, None] >= self._shares[rows].cumsum(axis=1)[:, :-1]).sum(axis=1)
        since = self.setup.rules_since if rules == self.setup.rules else number
        changes = {"shape": (len(rules),), "policies": {number: np.asarray(allocation)}, "rules_since": since}
        self.setup, self.routed = replace(self.setup, rules=rules, **changes), rows.stop

    def experience(self, wait=0.0):
        rows = np.arange(self.routed)
        variant, age = self.variant[rows], self.started[self.routed - 1] + wait - self.started[rows]
        duration = self._durations[rows, variant]
        status = np.where(duration <= age, Status.COMPLETED, Status.RUNNING)
        routed = 0 * rows, variant, self._shares[rows, variant], self._batch[rows]
        known = {"attributes": self.attributes[rows], "shares": self._shares[rows]}
        return Experience(*routed, age, np.minimum(duration, age), status, **known)

    def advice(self, wait=0.0, **setup):
        advice = advise(replace(self.setup, **setup), [self.experience(wait)], self._rng)
        self.setup = replace(self.setup, previous=advice.verdict, previous_rules=advice.rules)
        return advice

    def play(self):
        rules, allocation = ONE_RULE, self.setup.in_force
        while self.routed < self.cases:
            self.serve(rules, allocation, self.setup.batch_size)
            yield (advice := self.advice())
            rules, allocation = advice.rules, advice.allocation

    def regret(self):
        cases = np.arange(self.routed)
        return self.rewards[cases].max(axis=1) - self.rewards[cases, self.variant[cases]]

    def kept(self, advice):
        """The share of the attainable gain that following the advice keeps."""
        decided = advice.verdict.recommended[first_match(advice.rules, self.attributes)]
        gains = self.rewards - self.rewards[:, :1]
        return gains[np.arange(self.cases), decided].sum() / gains.max(axis=1).sum()
