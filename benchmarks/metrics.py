"""Whether metrics lead to the right variant, whether missing ones mislead, and what they cost a run."""

import argparse
from collections.abc import Sequence

import numpy as np
from sqlalchemy import text

from app.experiments.store import locked_experiment
from app.learning.data.arrays import Floats, Ints
from app.learning.data.metric import FLAG_PREFIX, Metric
from app.runs.learning_run import learn
from app.runtime import now
from app.simulation.process import Behaviour, Process, lognormal
from benchmarks.support.databases import add_experiment, available_kinds, databases, opened, settle
from benchmarks.support.report import print_table, seconds
from benchmarks.trials.metric_trial import MetricTrial, Source
from models import writing

HOUR, CASES, PROOFS_PER_RUN = 3600, 2000, 2
REPORT = """
UPDATE instances SET metrics = ('{{"cost": ' || id % 97 || '.25, "rework": ' || id % 7 / 6 || '}}'){cast}
WHERE outcome = 'completed' AND id % 11 > 0
"""
COST, REWORK = Metric("cost", share=0.5, wait=8 * HOUR), Metric("rework", guardrail=True)
BOTH = Metric("rework", share=0.5, guardrail=True)


def cost(factor: float = 1.0, chance: Sequence[float] = (1, 1), delay: float = 0.0) -> Source:
    def values(rng: np.random.Generator, variant: Ints, duration: Floats) -> Floats:
        return rng.lognormal(4, 0.3, variant.shape) * factor**variant

    return Source(COST, values, lambda variant, value: np.take(chance, variant), delay)


def rework(metric: Metric, rates: Sequence[float] = (0.3, 0.3), hidden_by: int = -1, chance: float = 1.0) -> Source:
    def values(rng: np.random.Generator, variant: Ints, duration: Floats) -> Floats:
        return (rng.random(variant.shape) < np.take(rates, variant)).astype(float)

    return Source(metric, values, lambda variant, value: chance * (1 - 0.8 * value * (variant == hidden_by)))


BY_THE_HOUR = Source(COST, lambda rng, variant, duration: duration * 0.5**variant)
# The second variant's duration against the default's, and its metric.
WORLDS = {
    "Alike, all reported": (1, rework(BOTH)),
    "Alike, 20% reported": (1, rework(BOTH, chance=0.2)),
    "Alike, the second reports 40%": (1, cost(chance=(1, 0.4))),
    "Alike, the second hides most rework": (1, rework(BOTH, hidden_by=1)),
    "Alike, the default hides most rework": (1, rework(BOTH, hidden_by=0)),
    "Alike, reports come 8 hours late": (1, cost(delay=8 * HOUR)),
    "Alike, never reported": (1, cost(chance=(0, 0))),
    "Second 20% cheaper": (1, cost(0.8)),
    "Second 20% cheaper, 30% reported": (1, cost(0.8, (0.3, 0.3))),
    "Second 20% cheaper, 8 hours late": (1, cost(0.8, delay=8 * HOUR)),
    "Second 20% faster, 50% dearer": (0.8, cost(1.5)),
    "Same, but it reports 40%": (0.8, cost(1.5, (1, 0.4))),
    "Same, but 8 hours late": (0.8, cost(1.5, delay=8 * HOUR)),
    "Second twice as slow at half the hourly cost": (2, BY_THE_HOUR),
    "Second 20% faster, rework guardrail 10% to 30%": (0.8, rework(REWORK, (0.1, 0.3))),
}


def trial_in(slowness: float, source: Source, seed: int) -> MetricTrial:
    variants = [Behaviour(lognormal(HOUR * factor, 0.5)) for factor in (1, slowness)]
    return MetricTrial(Process([variants], HOUR / 40), [source], CASES, seed, automatic=True)


def learned(trial: MetricTrial) -> list[float]:
    """The second variant's share of cases, and whether it is recommended at the end."""
    *_, last = trial.play()
    return [float(trial.variant.mean()), last.verdict.recommended[0] == 1]


def proven(trial: MetricTrial) -> list[bool]:
    """On an even split, which gives a false proof the most chances: whether any look finds a winner or a flag."""
    found = np.zeros(3, np.bool_)
    while trial.routed < trial.cases:
        trial.serve(trial.setup.in_force, trial.setup.batch_size)
        advice = trial.advice()
        flags = [flag for name, flag in advice.flags.items() if name.startswith(FLAG_PREFIX)]
        found |= [advice.verdict.winner[0] == 0, advice.verdict.proven, np.any(flags)]
    return list(found)


def quality(runs: int) -> None:
    def row(name: str) -> list[str]:
        shares = [
            np.mean([measure(trial_in(*WORLDS[name], seed)) for seed in range(count)], axis=0)
            for measure, count in ((learned, runs), (proven, PROOFS_PER_RUN * runs))
        ]
        *figures, flagged = (f"{share:.0%}" for share in np.concatenate(shares))
        return [name, *figures, flagged if WORLDS[name][1].metric.guardrail else ""]

    print(f"{CASES:,} cases, a look every 100; {runs} runs of the learner and {PROOFS_PER_RUN * runs} of the proof.\n")
    head = ["World", "Cases to the second", "It is recommended", "Default proven", "Second proven", "Flagged"]
    print_table(head, map(row, WORLDS))


def speed(kind: str, instances: int) -> list[str]:
    """The same instances, first with no metric declared, then with one weighted and one as a guardrail."""
    declared = {"cost": {"better": "lower", "weight": 1, "history": [0, 50, 99]}}
    declared["rework"] = {"better": "lower", "guardrail": True}
    with databases(kind) as (_, new_url), opened(new_url()) as app:
        experiment, took = add_experiment(app, "loans", instances), []
        with app.app_context(), writing(migrating=True) as session:
            session.execute(text(REPORT.format(cast="::json" if kind == "PostgreSQL" else "")))
        settle(app)
        for metrics in ({}, declared):
            with app.app_context():
                with locked_experiment(experiment) as stored:
                    stored.settings = stored.settings | {"metrics": metrics}
                took.append(
                    min(seconds(lambda: learn(experiment, now(), "benchmark", may_repeat=True)) for _ in range(2))
                )
    return [kind, f"{instances:,}", *(f"{each:.2f} s" for each in took)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--instances", type=int, default=100_000)
    arguments = parser.parse_args()
    if arguments.runs:
        quality(arguments.runs)
    if arguments.instances:
        timings = [speed(kind, arguments.instances) for kind in available_kinds()]
        print_table(["Database", "Instances", "A run without metrics", "With two"], timings)
