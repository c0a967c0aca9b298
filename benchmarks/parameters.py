"""Tuning a continuous parameter, beside a five-value grid of variants and Vowpal Wabbit's --cats."""

import argparse
import heapq
from functools import partial
from itertools import product

import numpy as np
import vowpalwabbit

from app.learning.parameters.curves import nearest
from app.simulation.trial import Trial
from benchmarks.support.report import print_table
from benchmarks.trials.tuned_trial import TunableProcess, TunedTrial

CASES, BATCH = 3000, 100
FIRST_SEED = 1002  # Constants, ours and those of --cats, were chosen on seeds below 100.
KINDS = ("inner optimum", "optimum at a bound", "an optimum per segment", "no effect")
GRIDS = {"bound to bound": np.linspace(0, 1, 5), "middles": np.linspace(0.1, 0.9, 5)}
# How much is lost, from 0 to about 1, at a distance from the optimum.
SHAPES = (
    lambda gap: (gap / 0.6) ** 2,
    lambda gap: np.abs(gap) / 0.6,
    lambda gap: 1 - np.exp(-((gap / 0.25) ** 2)),
    lambda gap: np.abs(gap * np.where(gap < 0, 2.4, 1.3)) ** 1.5,
    # The learner's constants were chosen on the four above, and never on these: a cliff, and a second, lesser dip.
    lambda gap: np.minimum(np.exp(4 * gap) - 4 * gap - 1, 3) / 2,
    lambda gap: 1 - np.exp(-((gap / 0.2) ** 2)) - 0.5 * np.exp(-(((np.abs(gap) - 0.55) / 0.12) ** 2)),
)
CATS = "--cats 16 --bandwidth 0.0625 --epsilon 0.05 -l 0.05"  # The best of the choices below.
CATS_CHOICES = [
    f"--cats {actions} --bandwidth {width / actions} --epsilon {epsilon} {rate}"
    for actions, width, epsilon, rate in product(
        (8, 16, 32), (0.5, 1, 2), (0.02, 0.05, 0.2), ("-l 0.005", "-l 0.02", "-l 0.05", "--coin")
    )
]


def make_process(kind, seed):
    """A random process of that kind, and each segment's optimum. A case lasts a half to several batches."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    optima = {
        "inner optimum": rng.uniform(0.15, 0.85, 1),
        "optimum at a bound": rng.choice([0.0, 1.0], 1),
        "an optimum per segment": rng.permutation([0.2, 0.5, 0.8]) + rng.uniform(-0.1, 0.1, 3),
        "no effect": np.full(3, 0.5),
    }[kind]
    shape, depth = SHAPES[seed % len(SHAPES)], rng.uniform(0.4, 1.0) * (kind != "no effect")
    medians = [
        lambda value, best=best, level=level: level * (1 + depth * shape(value - best))
        for best, level in zip(optima, rng.uniform(0.8, 1.2, len(optima)), strict=True)
    ]
    return TunableProcess(medians, rng.uniform(0.25, 0.5), rng.uniform(0.1, 0.9), 1 / rng.uniform(50, 300)), optima


def play_tuned(process, seed, default_share=0.5):
    first = np.tile([default_share, 1 - default_share], (len(process.medians), 1))
    trial = TunedTrial(process, CASES, seed, batch_size=BATCH, policies={0: first})
    *_, last = trial.play()
    return trial.regret().sum(), last.tunings[0].mean


def play_grid(process, seed, values):
    values = np.append(process.today, values)  # Today's value is the default here too.
    trial = Trial(process.with_values(values), CASES, seed, process.reward_scale(seed), batch_size=BATCH)
    *_, last = trial.play()
    return regret(process, trial, values[trial.variant]), values[last.allocation.argmax(axis=1)]


def play_cats(process, seed, options=CATS):
    """It learns from each case the moment that it ends, and waits for no batch. Centred costs suit it best."""
    trial = Trial(process.with_values([process.today] * 2), CASES, seed, process.reward_scale(seed))
    scale, luck = trial.setup.scale, np.random.default_rng([seed, 3]).lognormal(0, process.spread, CASES)
    agent = vowpalwabbit.Workspace(f"{options} --min_value 0 --max_value 1 --random_seed {seed}", quiet=True)
    values, running, earned, ended = np.zeros(CASES), [], float(scale.rewards[1:-1].mean()), 1
    for case, (segment, now) in enumerate(zip(trial.segment.tolist(), trial.started.tolist(), strict=True)):
        while running and running[0][0] <= now:
            _, reward, value, density, context = heapq.heappop(running)
            earned, ended = earned + reward, ended + 1
            agent.learn(f"ca {value}:{earned / ended - reward}:{density} {context}")
        context = f"| s{segment}"
        values[case], density = agent.predict(context)
        duration = float(process.medians[segment](values[case]) * luck[case])
        heapq.heappush(running, (now + duration, float(scale.reward(duration)), values[case], density, context))
    ends = [
        np.median([agent.predict(f"| s{segment}")[0] for _ in range(51)]) for segment in range(len(process.medians))
    ]
    agent.finish()
    return regret(process, trial, values), np.array(ends)


def regret(process, trial, values):
    rewards = process.true_rewards(trial.setup.scale)
    return (rewards.max(axis=1)[trial.segment] - rewards[trial.segment, nearest(values)]).sum()


TITLES = (
    f"Regret over {CASES:,} instances",
    "Regret of the final values over as many more",
    "Percent of segments that end within 10% of the range from the optimum, or from today's value if there is none",
)
METHODS = {
    "tuned, as proposed": play_tuned,
    "tuned, 1/6 to the default at first": partial(play_tuned, default_share=1 / 6),  # As in the grids.
    **{f"grid, {name}": partial(play_grid, values=values) for name, values in GRIDS.items()},
    "`--cats`": play_cats,
}


def compare(runs):
    found = np.zeros((3, len(KINDS), len(METHODS), runs))
    for (row, kind), run in product(enumerate(KINDS), range(runs)):
        seed = FIRST_SEED + run
        process, optima = make_process(kind, seed)
        rewards, target = (
            process.true_rewards(process.reward_scale(seed)),
            process.today if kind == "no effect" else optima,
        )
        for column, play in enumerate(METHODS.values()):
            lost, ends = play(process, seed)
            lasting = (rewards.max(axis=1) - rewards[np.arange(len(ends)), nearest(ends)]).mean()
            found[:, row, column, run] = lost, CASES * lasting, 100 * np.mean(np.abs(ends - target) <= 0.1 + 1e-9)
    for title, table in zip(TITLES, found, strict=True):
        print(f"{title}: the mean of {runs} processes, and its standard error\n")
        cells = [[f"{each.mean():.0f} ± {each.std(ddof=1) / runs**0.5:.0f}" for each in row] for row in table]
        print_table(["Curve", *METHODS], [[kind, *row] for kind, row in zip(KINDS, cells, strict=True)])


def tune_cats():
    """Every choice on a few processes, then the best tenth on more."""
    choices = CATS_CHOICES
    for seeds in (range(2), range(12)):
        worlds = [(make_process(kind, seed)[0], seed) for kind in KINDS[:3] for seed in seeds]
        lost = {choice: np.mean([play_cats(*world, choice)[0] for world in worlds]) for choice in choices}
        choices = sorted(lost, key=lost.get)[: len(CATS_CHOICES) // 10]
    print_table(["Options", "Regret"], [(choice, f"{lost[choice]:.0f}") for choice in choices])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2, help="processes of each kind")
    parser.add_argument("--tune-cats", action="store_true", help="search for the best options of --cats")
    arguments = parser.parse_args()
    if arguments.tune_cats:
        tune_cats()
    else:
        compare(arguments.runs)
