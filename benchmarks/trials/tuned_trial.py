"""An experiment in which a continuous parameter, from 0 to 1, stretches or shortens a made-up process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.learning.advice import Advice
from app.learning.data.arrays import Floats
from app.learning.data.experience import Experience
from app.learning.data.scale import RewardScale, history_quantiles
from app.learning.learner import advise
from app.learning.parameters.curves import PLACES, nearest
from app.learning.parameters.parameter import Parameter, first_scale
from app.simulation.process import Behaviour, Process, lognormal
from app.simulation.trial import HISTORY_CASES, STEPS, TRUTH_CASES, Trial

TUNED = 1  # The variant with the parameter. The default keeps today's value.


@dataclass(frozen=True)
class TunableProcess:
    medians: Sequence[Callable[[Floats], Floats]]  # Per segment: the median duration at each value.
    spread: float  # Of the logarithm of durations.
    today: float
    interarrival: float
    shape: tuple[int, ...] = ()

    def with_values(self, values: Sequence[float]) -> Process:
        """The process that has a variant for each of these values."""
        behaviours = [
            [Behaviour(lognormal(median, self.spread)) for median in curve(np.array(values))] for curve in self.medians
        ]
        return Process(behaviours, self.interarrival, shape=self.shape)

    def reward_scale(self, seed: int) -> RewardScale:
        history = self.with_values([self.today]).history(np.random.default_rng([seed, 1]), HISTORY_CASES)
        return RewardScale(history_quantiles(history, STEPS))

    def true_rewards(self, scale: RewardScale) -> Floats:
        """Segment by place in the range: the mean reward."""
        luck = np.sort(np.random.default_rng(0).lognormal(0, self.spread, TRUTH_CASES))
        medians = np.array([curve(PLACES) for curve in self.medians])
        within = np.searchsorted(luck, scale.quantiles / medians[:, :, None]) / TRUTH_CASES
        return np.diff(within, prepend=0, append=1) @ scale.rewards


class TunedTrial(Trial):
    """Today's value against a variant that starts from it and is tuned. Each proposal is approved as it stands."""

    def __init__(self, process: TunableProcess, cases: int, seed: int, **setup: Any) -> None:
        segments, scale = len(process.medians), first_scale(process.today, 0, 1)
        self.parameter = Parameter(TUNED, 0, 0.0, 1.0, np.full(segments, process.today), np.full(segments, scale))
        today_twice = process.with_values([process.today] * 2)
        super().__init__(today_twice, cases, seed, process.reward_scale(seed), **setup)
        self.process, self.value, self._draws = process, np.full(cases, process.today), np.zeros((cases, 1, 3))
        self._noise = np.random.default_rng([seed, 2]).standard_normal(cases)
        self._medians = np.array([curve(PLACES) for curve in process.medians])

    def serve(self, allocation: Floats, cases: int) -> None:
        first, parameter = self.routed, self.parameter
        super().serve(allocation, cases)
        rows = first + np.flatnonzero(self.variant[first : self.routed] == TUNED)
        segment = self.segment[rows]
        mean, scale = parameter.mean[segment], parameter.scale[segment]
        self.value[rows] = (mean + scale * self._noise[rows]).clip(0, 1)
        self._draws[rows, 0] = np.column_stack([self.value[rows], mean, scale])
        today = self._medians[segment, nearest(np.array(self.process.today))]
        self._duration[rows, TUNED] *= self._medians[segment, nearest(self.value[rows])] / today

    def experience(self, wait: float = 0.0) -> Experience:
        return replace(super().experience(wait), draws=self._draws[: self.routed])

    def advice(self, wait: float = 0.0) -> Advice:
        rng = np.random.default_rng([self.seed, self.routed])
        advice = advise(self.setup, [self.experience(wait)], rng, [self.parameter])
        (tuning,) = advice.tunings
        self.parameter = replace(self.parameter, mean=tuning.mean, scale=tuning.scale)
        return advice

    def regret(self) -> Floats:
        """Per routed case, the reward lost on average against its segment's best value."""
        rewards, segment = self.process.true_rewards(self.setup.scale), self.segment[: self.routed]
        lost: Floats = rewards.max(axis=1)[segment] - rewards[segment, nearest(self.value[: self.routed])]
        return lost
