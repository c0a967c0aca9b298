"""How long an experiment on a guessed effect would take, and what it would cost."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.learning.capacity.rota import PACE_CASES, window_length
from app.learning.data.arrays import Floats
from app.learning.data.scale import RewardScale
from app.learning.data.setup import Goal
from app.simulation.process import Behaviour, Process, like_history
from app.simulation.trial import STEPS, Trial

FINE_STEPS = 50 * STEPS  # Of the quantiles that stand for the user's history.
GOALS: tuple[Goal, ...] = ("lose_least", "decide_soonest")
POWER = 1.96 + 1.28  # Standard errors: a two-sided test at 5% that finds the effect 9 times in 10.
FEWEST_CASES, MOST_CASES = 1000, 50_000  # For a horizon that the user did not set.
WINDOW = 0.9  # A classic test waits until this share of the history would have ended.
FEWEST_WINDOWS = 40  # For such a horizon with shared capacity.
GROWTH = 0.1  # Long simulations learn once the cases have grown by this share, not after every batch.


@dataclass(frozen=True)
class Guess:
    """The default behaves as its history did, and the new variant takes `factor` times as long."""

    quantiles: Floats  # FINE_STEPS + 1 of them.
    factor: float
    interarrival: float
    batch_size: int
    deadline: float | None = None
    units: int = 0  # Customers, of which the nth brings 1 / n as many cases as the first.
    counted: float = 1.0  # The share of all time that durations count.
    shared_capacity: bool = False

    @property
    def scale(self) -> RewardScale:
        return RewardScale(self.quantiles[:: FINE_STEPS // STEPS])

    @property
    def seconds_apart(self) -> float:
        """What one case loses on average by taking the slower variant."""
        return abs(1 - self.factor) * float(self.quantiles.mean())

    @property
    def counted_interarrival(self) -> float:
        return self.interarrival * self.counted

    def late_shares(self, deadline: float) -> tuple[float, float]:
        """The default's, and the new variant's."""
        return float((self.quantiles > deadline).mean()), float((self.quantiles * self.factor > deadline).mean())

    @property
    def test_size(self) -> float:
        """The cases that a classic 50/50 test of the rewards needs; infinite if they do not differ."""
        old, new = self.scale.reward(self.quantiles), self.scale.reward(self.quantiles * self.factor)
        gap = abs(old.mean() - new.mean())
        return max(math.ceil(2 * POWER**2 * (old.var() + new.var()) / gap**2), 20) if gap else math.inf

    @property
    def cases_while_waiting(self) -> int:
        """Those that arrive before the latest one is old enough to be compared."""
        return math.ceil(self.scale.duration_at(WINDOW) / self.counted_interarrival)

    @property
    def window(self) -> float:
        """The seconds for which a variant serves all cases, with shared capacity."""
        return window_length(self.scale, np.arange(PACE_CASES) * self.interarrival, self.counted)

    @property
    def horizon(self) -> int:
        """Enough cases for a decision, rounded up to a thousand."""
        in_windows = self.shared_capacity * FEWEST_WINDOWS * self.window / self.interarrival
        cases = min(max(5 * self.test_size + 2 * self.cases_while_waiting, in_windows, FEWEST_CASES), MOST_CASES)
        return math.ceil(cases / 1000) * 1000


@dataclass(frozen=True)
class Forecast:
    """One way to run the experiment. A number of cases is infinite where the horizon was too short."""

    recommended_after: Floats  # Per run: cases from which on the quicker variant is the recommended one.
    proven_after: Floats  # Per run: cases until its gain is proven, or it is named the winner.
    on_slower: Floats  # Per case: how many so far took the slower variant, on average over the runs.


def forecast(guess: Guess, goal: Goal, cases: int, runs: int, on_progress: Callable[[int], None]) -> Forecast:
    """Play the experiment `runs` times. `on_progress` hears of every batch's number of cases."""
    behaviours = [Behaviour(like_history(guess.quantiles, factor)) for factor in (1, guess.factor)]
    units = [1 / rank for rank in range(1, guess.units + 1)]
    process, quicker = Process([behaviours], guess.counted_interarrival, units=units), int(guess.factor < 1)
    recommended_after, proven_after = np.full((2, runs), np.inf)
    on_slower = np.zeros(cases)
    for run in range(runs):
        trial = Trial(
            process,
            cases,
            run,
            guess.scale,
            goal=goal,
            batch_size=guess.batch_size,
            deadline=guess.deadline,
            shared_capacity=guess.shared_capacity,
        )
        reported = 0
        trial.counted = guess.counted
        for advice in trial.play(GROWTH):
            right = advice.verdict.recommended[0] == quicker and advice.verdict.confidence[0] >= 0.9
            recommended_after[run] = min(recommended_after[run], trial.routed) if right else np.inf
            if advice.verdict.winner[0] == quicker or (quicker and advice.verdict.proven):
                proven_after[run] = min(proven_after[run], trial.routed)
            on_progress(trial.routed - reported)
            reported = trial.routed
        on_slower += np.cumsum(trial.variant != quicker) / runs
    return Forecast(recommended_after, proven_after, on_slower)


def classic_test(guess: Guess, cases: int) -> Forecast:
    """A 50/50 test at its best: sized for exactly the true effect, split evenly until its results are in, and right."""
    decided = guess.test_size + guess.cases_while_waiting
    after = np.array([decided if decided <= cases else np.inf])
    return Forecast(after, after, np.minimum(np.arange(1, cases + 1), decided) / 2)
