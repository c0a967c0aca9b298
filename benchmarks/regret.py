"""The reward that the learner loses, how soon it proves a gain, and how often it proves a false one.

python -m benchmarks.regret [offices|others|identical] [--seeds 10]
"""

import argparse
from itertools import product

import numpy as np

from app.learning.data.arrays import ratio
from app.learning.inference.e_values import ERROR_RATE, log_e_value
from app.simulation.forecast import GOALS, WINDOW
from app.simulation.plot import typical
from benchmarks.regret_worlds import IDENTICAL, OFFICES, WORLDS
from benchmarks.support.report import print_table

# Each method plays a trial, and returns the number of cases after which it had proven a gain.


def after_the_window(trial):
    """As experiment platforms count: each cell's cases and mean reward after a fixed wait, and their deviation."""
    setup, window, rows = trial.setup, trial.setup.scale.duration_at(WINDOW), trial.experience()
    rows = rows[rows.age >= window]
    reward = setup.scale.reward(rows.duration) * rows.completed * (rows.duration < window)
    count = setup.total(rows)
    return count, ratio(setup.total(rows, reward), count, 0.5), reward.std() if len(rows) > 10 else 0.2


def even_split(trial):
    """A sequential test with Variantry's own boundary, in each segment and over all of them."""
    proven_after = np.inf
    while trial.routed < trial.cases:
        trial.serve(trial.setup.in_force, trial.setup.batch_size)
        count, mean, deviation = after_the_window(trial)
        if trial.setup.segments > 1:
            overall = ratio((count * mean).sum(axis=0), count.sum(axis=0))
            count, mean = np.vstack([count, count.sum(axis=0)]), np.vstack([mean, overall])
        variance = ratio(1, count, np.inf)
        evidence = log_e_value((mean - mean[:, :1])[:, 1:] / deviation, (variance + variance[:, :1])[:, 1:])
        if evidence.max() >= np.log(evidence.size / ERROR_RATE):
            proven_after = min(proven_after, trial.routed)
    return proven_after


def thompson(trial):
    """Each segment alone, with a floor of 1%. It proves nothing."""
    allocation, rng = trial.setup.in_force, np.random.default_rng(trial.seed)
    while trial.routed < trial.cases:
        trial.serve(allocation, trial.setup.batch_size)
        count, mean, deviation = after_the_window(trial)
        draws = rng.normal(mean, deviation / np.sqrt(count + 0.25), (1000, *count.shape))
        best = (draws == draws.max(axis=2, keepdims=True)).mean(axis=0)
        allocation = 0.01 + (1 - 0.01 * len(trial.setup.variants)) * best
    return np.inf


def variantry(trial):
    return min([trial.routed for advice in trial.play() if advice.verdict.proven], default=np.inf)


def played(world, method, seeds):
    """The mean regret, and each run's cases until proof."""
    trials = [world.trial(seed) for seed in range(seeds)]
    proven_after = np.array([method(trial) for trial in trials])
    return np.mean([trial.regret().sum() for trial in trials]), proven_after


def geometric_mean(values):
    return np.exp(np.log(values).mean(axis=0))


def compare(worlds, seeds):
    rows, regrets, waits = [], [], []
    for name, world in worlds.items():
        lost, (even, _, ours) = zip(
            *(played(world, each, seeds) for each in (even_split, thompson, variantry)), strict=True
        )
        regrets.append(lost)
        if np.isfinite(typical(even)) or np.isfinite(typical(ours)):  # A run without proof counts as twice its length.
            waits.append([np.median(each.clip(max=2 * world.cases)) for each in (even, ours)])
        rows.append((name, *(f"{each:.1f}" for each in lost), _proof_text(even), _proof_text(ours)))
    means = [f"{each:.1f}" for each in geometric_mean(regrets)] + [f"{each:,.0f}" for each in geometric_mean(waits)]
    head = ["World", "Even split", "Thompson", "Variantry", "Proof: even split", "Proof: Variantry"]
    print_table(head, [*rows, ("Geometric mean", *means)])


def offices(seeds):
    compare(OFFICES, seeds)


def others(seeds):
    compare(WORLDS, seeds)


def _proof_text(cases):
    median = f", after {typical(cases):,.0f}" if np.isfinite(typical(cases)) else ""
    return f"{np.isfinite(cases).sum()} of {len(cases)}{median}"


def identical(seeds):
    rows = []
    for (name, world), goal in product(IDENTICAL.items(), GOALS):
        counts = np.sum([_false_findings(world.trial(seed, goal=goal)) for seed in range(seeds)], axis=0)
        rows.append((name, goal, *(f"{count} of {seeds}" for count in counts)))
    print_table(["Identical variants", "Goal", "Ever a proof", "Ever a flag", "A switch recommended at the end"], rows)


def _false_findings(trial):
    run = list(trial.play())
    winner = any(advice.verdict.proven or (advice.verdict.winner >= 0).any() for advice in run)
    flag = any(flag.any() for advice in run for flag in advice.flags.values())
    return winner, flag, run[-1].verdict.recommended.any()


if __name__ == "__main__":
    reports = {report.__name__: report for report in (offices, others, identical)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("report", nargs="?", choices=reports, default="offices")
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    reports[arguments.report](arguments.seeds)
