"""False winners, coverage and power when customers return. A customer's cases are correlated by 0.5."""

import argparse
from dataclasses import replace

import numpy as np

from app.learning.learner import advise
from app.simulation.process import Behaviour, Process, lognormal
from app.simulation.trial import Trial
from benchmarks.support.report import print_table

HOUR = 3600
CUSTOMERS = {
    "5 bring 80%, and 1,000 the rest": [160] * 5 + [0.2] * 1000,
    "the nth of 300 brings 1 / n": [1 / rank for rank in range(1, 301)],
    "40 alike": [1] * 40,
    "8 alike": [1] * 8,
}


class IgnoringUnits(Trial):
    """Customers keep their variants, but the learner is not told of them."""

    def advice(self, wait=0.0):
        rows = replace(self.experience(wait), unit=None, unit_batch=None, shares=None)
        return advise(self.setup, [rows], np.random.default_rng(0))


def play(units, factor, seed, segments=1, cases=2000, kind=Trial, growth=0.5):
    """Whether anything was ever proven or flagged, and whether the last interval holds the truth."""
    behaviours = [Behaviour(lognormal(each * HOUR, 0.5), fails=0.05) for each in (1, factor)]
    trial = kind(Process([behaviours] * segments, HOUR / 20, units=units, likeness=0.5), cases, seed)
    looks, horizon = list(trial.play(growth)), trial.setup.scale.far_tail
    fates = (each.draw(np.random.default_rng(0), 50_000) for each in behaviours)
    old, new = (np.where(failed, horizon, durations.clip(max=horizon)).mean() for durations, failed in fates)
    found = looks[-1].evidence
    return (
        any(each.verdict.proven or (each.verdict.winner >= 0).any() for each in looks),
        any(flag.any() for each in looks for flag in each.flags.values()),
        found.time_saved_low[0, 1] <= old - new <= found.time_saved_high[0, 1],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=60)
    runs, rows = parser.parse_args().runs, []

    def counts(runs, units, factor, **options):
        found = np.sum([play(units, factor, seed, **options) for seed in range(runs)], axis=0)
        return [f"{count} of {runs}" for count in found]

    for name, segments in (*((name, 1) for name in CUSTOMERS), ("the nth of 300 brings 1 / n", 4)):
        units = CUSTOMERS[name]
        false, flagged, _ = counts(runs, units, 1, segments=segments)
        ignored, _, _ = counts(runs // 6, units, 1, segments=segments, kind=IgnoringUnits)
        proven, _, covered = counts(runs // 6, units, 0.7, segments=segments)
        rows.append((name, segments, false, ignored, flagged, proven, covered))
    print_table(["Customers", "Segments", "False winner", "If ignored", "False flag", "Gain proven", "Covered"], rows)
