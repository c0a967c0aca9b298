"""Made-up processes for checking the learner."""

from dataclasses import dataclass

import numpy as np

from app.simulation.process import Behaviour, Process, lognormal
from app.simulation.trial import Trial
from benchmarks.trials.office import Office, OfficeTrial

HOUR, DAY, YEAR = 3600, 86400, 365 * 86400


@dataclass(frozen=True)
class World:
    process: Process
    cases: int = 3000
    batch_size: int = 100
    office: Office | None = None

    def trial(self, seed, **setup):
        if self.office:
            return OfficeTrial(self.process, self.office, self.cases, seed, batch_size=self.batch_size, **setup)
        return Trial(self.process, self.cases, seed, batch_size=self.batch_size, **setup)


def usual(*medians, unit=HOUR, spread=0.5):
    return [Behaviour(lognormal(median * unit, spread)) for median in medians]


def shaped(draw, *factors):
    return [Behaviour(lambda rng, size, factor=factor: factor * draw(rng, size)) for factor in factors]


def pareto(rng, size):
    return HOUR * rng.pareto(1.1, size)


def often_instant(rng, size):
    return rng.exponential(DAY, size) * (rng.random(size) < 0.6)


def whole_days(mean):
    return Behaviour(lambda rng, size: DAY * rng.poisson(mean, size).astype(float))


shortcut = Behaviour(lambda rng, size: rng.lognormal(0, 0.2, size) * np.where(rng.random(size) < 0.2, HOUR, 6 * DAY))
rejects = Behaviour(lognormal(0.8 * HOUR, 0.5), fails=0.25)

# Durations and arrivals are in working time.
OFFICES = {
    "claims": World(Process([usual(30, 25, spread=0.7)], 240), 6000, 200, Office()),
    "permits": World(Process([usual(160, 130), usual(90, 110)], 900), 4000, 100, Office(7.5, swing=0.3, season=120)),
    "orders": World(
        Process([usual(14, 11, 16, spread=0.8)], 120), 9000, 300, Office(10, "Mon Tue Wed Thu Fri Sat", 0.4, 24)
    ),
    "invoices": World(
        Process([usual(40, 34), usual(60, 48), usual(25, 25)], 180, traffic=[5, 2, 3]),
        9000,
        300,
        Office(8, swing=0.5, season=21),
    ),
    "onboarding": World(Process([usual(100, 120, spread=0.4)], 600), 4000, 200, Office(swing=0.2, season=60)),
    "tickets": World(
        Process([shaped(often_instant, 1, 0.7), usual(20, 16, spread=1)], 90),
        12_000,
        400,
        Office(12, swing=0.25, season=10),
    ),
}
WORLDS = {
    "seconds": World(Process([usual(2, 1.5, unit=1)], 0.2), 800, 20),
    "years": World(Process([usual(1, 0.75, unit=YEAR), usual(2, 2.5, unit=YEAR)], DAY), 5000, 200),
    "large batches": World(Process([usual(1, 0.93, 1.05)], 10), 30_000, 2000),
    "Pareto tail": World(Process([shaped(pareto, 1, 0.55)], 300)),
    "40% zeros": World(Process([shaped(often_instant, 1, 2.5)], HOUR)),
    "whole days": World(Process([[whole_days(3), whole_days(2.4)]], 2 * HOUR)),
    "20 variants": World(Process([usual(1, *np.linspace(0.7, 1.5, 19))], 60), 6000, 200),
    "60 segments": World(
        Process(
            [usual(1, 0.7 if kind < 2 else 1.3, 0.9, unit=HOUR * 1.2**site) for kind, site, _ in np.ndindex(4, 5, 3)],
            120,
            shape=(4, 5, 3),
        ),
        4000,
        200,
    ),
    "rare exception": World(Process([usual(1, 2.2)] + [usual(1, 0.75)] * 5, 120, traffic=[0.15] + [1] * 5), 4000),
    "shortcut": World(Process([[*usual(2, unit=DAY, spread=0.3), shortcut]], 600)),
    "rejects": World(Process([[*usual(1, 0.85), rejects]], 120)),
    "slow week": World(Process([usual(1, 0.75)], 600, changes={1000: [usual(1.8, 1.35)], 2000: [usual(1, 0.75)]})),
    "leader decays": World(
        Process(
            [usual(1, 0.5, spread=1.5)],
            300,
            changes={n: [usual(1, n / 800, spread=1.5)] for n in range(600, 3000, 200)},
        )
    ),
    "loser recovers": World(Process([usual(1, 1.4)], 120, changes={1000: [usual(1, 0.6)]})),
    "stale history": World(Process([usual(1, 1)], 120, changes={0: [usual(0.8, 0.92)]})),
}
IDENTICAL = {
    "plain": World(Process([usual(1, 1)], 120), 4000),
    "slow week, 3 segments": World(
        Process([usual(1, 1)] * 3, 600, changes={1000: [usual(1.5, 1.5)] * 3, 2000: [usual(1, 1)] * 3})
    ),
    "weekends and seasons, 2 segments": World(Process([usual(30, 30)] * 2, 300), 4000, 200, Office(swing=0.5)),
    "4 variants that fail and get stuck": World(Process([[Behaviour(pareto, fails=0.15, stuck=0.05)] * 4], 300)),
}
