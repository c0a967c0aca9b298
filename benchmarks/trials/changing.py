"""Experiments whose variants come and go, and that are watched after the decision."""

from dataclasses import replace

import numpy as np

from app.simulation.process import Behaviour, Process, lognormal
from app.simulation.trial import Trial

HOUR, DAY = 3600, 86400


def behaviours(*factors, spread=0.8):
    """One segment. A case of the default typically takes four days, and a variant's that many times as long."""
    return [[Behaviour(lognormal(factor * 4 * DAY, spread)) for factor in factors]]


class ChangingTrial(Trial):
    """It begins with two variants. The process's others wait until they are added."""

    def __init__(self, process, cases, seed, **setup):
        super().__init__(process, cases, seed, **setup)
        self.setup = replace(self.setup, variants=self.setup.variants[:2])

    def add(self):
        setup, count = self.setup, len(self.setup.variants)
        self.setup = replace(
            setup,
            variants=(*setup.variants, f"v{count}"),
            added=(*setup.added, count),
            policies={number: np.pad(table, ((0, 0), (0, 1))) for number, table in setup.policies.items()},
            previous=setup.previous and replace(setup.previous, winner=np.full(setup.segments, -1)),
        )

    def retire(self, variant):
        self.setup = replace(self.setup, retired=(*self.setup.retired, variant))

    def step(self, cases):
        """Serve the next proposal to that many cases, and return it."""
        advice = self.advice()
        self.setup = replace(self.setup, previous=advice.verdict)
        self.serve(advice.allocation, cases)
        return advice


def with_changes(eras, seed, retire=(), batches=3, batch_size=200):
    """Each era has its variants' factors, and begins by adding one. Return every proposal, and then the last word."""
    length = batches * batch_size
    process = Process(eras[0], HOUR, changes={era * length: each for era, each in enumerate(eras)})
    trial, looks = ChangingTrial(process, len(eras) * length, seed), []
    for era in range(len(eras)):
        if era:
            trial.add()
        if era in retire:
            trial.retire(era)
        looks += [trial.step(batch_size) for _ in range(batches)]
    return [*looks, trial.advice(wait=100 * DAY)]


def with_holdout(factor_after, seed, share=0.05, cases=3000, looks=6):
    """A winner that takes 0.7 times as long is decided after 600 cases. From case 1,800 on it has the other factor."""
    process = Process(behaviours(1, 0.7), HOUR, changes={1800: behaviours(1, factor_after)})
    trial = Trial(process, 1800 + cases, seed)
    trial.serve(trial.setup.in_force, 600)
    trial.setup = replace(trial.setup, final=True, holdout_since=2)
    for size in (1200, *[cases // looks] * looks):
        trial.serve(np.array([[share, 1 - share]]), size)
        yield trial, trial.advice()
