"""How many cases meet a variant that is quicker on average but late more often, and how often a flag is false."""

import argparse

import numpy as np

from app.simulation.process import Behaviour, Process, lognormal
from app.simulation.trial import Trial
from benchmarks.support.report import print_table

HOUR, CASES = 3600, 3000
DEADLINE = 40 * HOUR
USUAL = Behaviour(lognormal(20 * HOUR, 0.37))  # 3% are late.


def quick_or_late(rng, size):
    """13% are just late, and so not slow enough for any other guardrail. The mean is 15 hours against 21."""
    return np.where(rng.random(size) < 0.13, rng.uniform(41, 48, size), 10 * rng.lognormal(0, 0.3, size)) * HOUR


def play(challenger, per_day, seed, segments=1, deadline=DEADLINE, cases=CASES, growth=0.0):
    """The challenger's share of the cases, whether it was ever flagged, and whether it is recommended in the end."""
    trial = Trial(Process([[USUAL, challenger]] * segments, 24 * HOUR / per_day), cases, seed, deadline=deadline)
    advice = list(trial.play(growth))
    was_flagged = any(each.flags.get("misses_deadline", np.False_).any() for each in advice)
    return trial.variant.mean(), was_flagged, advice[-1].verdict.recommended.any()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    runs, rows = parser.parse_args().runs, []
    late, quicker = Behaviour(quick_or_late), Behaviour(lognormal(16 * HOUR, 0.37))
    for name, challenger, per_day, options in (
        ("late more often, no deadline set", late, 24, {"deadline": None}),
        ("late more often", late, 24, {}),
        ("late more often", late, 240, {}),
        ("late more often, 4 segments", late, 24, {"segments": 4}),
        ("identical", USUAL, 24, {}),
        ("20% quicker, no deadline set", quicker, 24, {"deadline": None}),
        ("20% quicker", quicker, 24, {}),
    ):
        met, flagged, recommended = np.array([play(challenger, per_day, seed, **options) for seed in range(runs)]).T
        counts = (f"{each.sum():.0f} of {runs}" for each in (flagged, recommended))
        rows.append((name, per_day, f"{met.mean():.0%}", f"{met.max():.0%}", *counts))
    print_table(["New variant", "Cases a day", "Its share", "At most", "Ever flagged", "Recommended"], rows)
