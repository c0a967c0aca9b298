"""What each part of the learner contributes: the regret without it, as a multiple of the regret with it.

python -m benchmarks.ablation [--seeds 4]
"""

import argparse
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from app.learning.data.arrays import normalised
from app.learning.learner import advise
from benchmarks.regret import geometric_mean, played, variantry
from benchmarks.regret_worlds import OFFICES
from benchmarks.support.report import print_table


def only_ended(setup, experience, rng):
    return advise(setup, [replace(rows, age=rows.age + 1e12)[~rows.running] for rows in experience], rng)


# What is left out: the name to replace, under `app`, and what replaces it.
WITHOUT = {
    "running instances": ("simulation.trial.advise", only_ended),
    "the agent": ("learning.learner.train_agent", lambda setup, *_: np.ones(setup.table)),
    "the model (the agent's shares as they are)": (
        "learning.learner.propose_shares",
        lambda setup, agent, *_, **__: normalised(agent),
    ),
    "the control group": ("learning.policy.shares._control", lambda _, lead, **__: 0 * lead),
}


def regrets(seeds):
    return np.array([played(world, variantry, seeds)[0] for world in OFFICES.values()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=4)
    seeds, names = parser.parse_args().seeds, list(OFFICES)
    whole = regrets(seeds)
    rows = []
    for part, (target, replacement) in WITHOUT.items():
        with patch(f"app.{target}", replacement):
            factors = regrets(seeds) / whole
        extremes = (f"{names[world]} {factors[world]:.2f}" for world in (factors.argmax(), factors.argmin()))
        rows.append((part, f"{geometric_mean(factors):.2f}", *extremes))
    print_table(["Without", "All worlds", "Highest", "Lowest"], rows)
