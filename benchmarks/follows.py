"""Two decisions in one case: `follows` against two independent experiments.

python -m benchmarks.follows [--seeds N] [--first-seed N]
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.support.report import print_table
from benchmarks.trials.two_steps import TwoSteps, TwoStepTrial

CASES, HOUR = 2000, 3600
LINKS = ("follows", "told", "blind")


def hidden_best(rng, best_review=(0.35, 0.6)):
    """A thorough triage pays only with the right review, which depends on what it found."""
    findings, reviews = rng.integers(1, 4), rng.integers(2, 4)
    later = np.ones((2, findings, reviews)) * 1.15
    later[0, :, 0], later[1] = 1, rng.uniform(1.9, 3)
    later[1, np.arange(findings), rng.integers(reviews, size=findings)] = rng.uniform(*best_review)
    return process(rng, np.array([1, rng.uniform(1, 1.2)]), later)


def false_hope(rng):
    """The same triage, but even its best review leaves it behind."""
    return hidden_best(rng, best_review=(1.1, 1.4))


def tie(rng):
    """With its best review, the thorough triage is exactly as good as the usual one."""
    world = hidden_best(rng, best_review=(1, 1))
    return replace(world, first=world.first[[0, 0]])


def independent(rng):
    """Each step has a quicker variant, whatever the other does."""
    later = np.ones((2, rng.integers(1, 4), 2)) * [1, rng.choice([0.75, 1.3])]
    return process(rng, np.array([1, rng.choice([0.6, 1.5])]), later)


def idle_later(rng):
    """Only the first step matters, so every case that is set aside is lost for nothing."""
    return process(rng, np.array([1, rng.choice([0.6, 1.5])]), np.ones((2, rng.integers(1, 4), 2)))


def process(rng, first, later):
    early = np.full(2, rng.choice([0, 0.15, 0.3]))
    return TwoSteps(
        first * HOUR * rng.uniform(0.3, 0.7), later * HOUR, early, HOUR / rng.uniform(10, 60), rng.uniform(0.25, 0.5)
    )


def play(world, seed, link):
    """The regret, and whether a first variant that is not the one best was ever named the winner."""
    process = world(np.random.default_rng([seed, 7]))
    trial = TwoStepTrial(process, CASES, seed, link)
    winners = {int(advice.verdict.winner[0]) for advice in trial.play()} - {-1}
    rewards = trial.true_rewards().max(axis=2).mean(axis=0)
    return trial.regret(), any(rewards[winner] <= rewards[1 - winner] for winner in winners)


def mean_and_error(values):
    return f"{np.mean(values):.1f} ± {np.std(values, ddof=1) / len(values) ** 0.5:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    seeds, rows = range(arguments.first_seed, arguments.first_seed + arguments.seeds), []
    for world in (hidden_best, false_hope, tie, independent, idle_later):
        regrets, wrong = np.array([[play(world, seed, link) for seed in seeds] for link in LINKS]).transpose(2, 0, 1)
        name = world.__name__.replace("_", " ")
        named = " / ".join(f"{count:.0f}" for count in wrong.sum(axis=1))
        rows.append([name, *map(mean_and_error, regrets), mean_and_error(regrets[0] - regrets[1]), named])
    print(f"Reward lost in {CASES:,} cases: mean ± standard error over {len(seeds)} variations of each world.\n")
    print_table(["World", "`follows`", "Told", "Blind", "`follows` minus told", "Wrong winners"], rows)


if __name__ == "__main__":
    main()
