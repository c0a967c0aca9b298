"""The advice where all variants share the same clerks, and how often a queue is noticed where there is none.

python -m benchmarks.capacity [--seeds N]
"""

import argparse

import numpy as np

from app.learning.capacity.overtaking import find_overtaking
from benchmarks.regret_worlds import IDENTICAL, OFFICES, WORLDS
from benchmarks.support.report import print_table
from benchmarks.trials.clerks import Pool, QueueTrial
from benchmarks.trials.office import Office

HOUR, DAYS, GROWTH, LOOKS = 3600, 160, 0.5, 10
JUMPS = (False, True)
POOLS = {
    "jumps the queue": Pool(0.9, jumps=JUMPS),
    "jumps, 5% more work, 3 segments, working hours": Pool(0.88, (1, 1.05), JUMPS, sizes=(0.4, 1, 1.6), hours=Office()),
    "jumps, 20 clerks": Pool(0.93, jumps=JUMPS, clerks=20, per_day=150),
    "jumps, 15% less work": Pool(0.9, (1, 0.85), JUMPS),
    "15% less work": Pool(0.9, (1, 0.85)),
    "15% less work, load 95%": Pool(0.95, (1, 0.85)),
    "15% less work, load 30%": Pool(0.3, (1, 0.85)),
    "15% less work, beside a variant that jumps": Pool(0.9, (1, 1, 0.85), (*JUMPS, False)),
}


def play(pool, seed, told):
    """Whether a gain was ever proven and the last variant is recommended, and its true and estimated saving."""
    days = DAYS * 5 / 7 if pool.hours else DAYS
    trial, last = QueueTrial(pool, days, seed, shared_capacity=told, batch_size=400), len(pool.work) - 1
    run = list(trial.play(GROWTH))
    found, truth = run[-1].evidence, trial.true_saving(last)
    covers = found.time_saved_low[0, last] <= truth <= found.time_saved_high[0, last]
    ever_proven = any(advice.verdict.proven for advice in run)
    return ever_proven, (run[-1].verdict.recommended == last).any(), covers, truth, found.time_saved[0, last]


def shared(seeds):
    rows = []
    for name, pool in POOLS.items():
        told, untold = (np.array([play(pool, seed, told) for seed in seeds]) for told in (True, False))
        truth, estimate = told[:, 3:].mean(axis=0) / HOUR
        counts = [*untold[:, :2].sum(axis=0), *told[:, :3].sum(axis=0)]
        rows.append([name, f"{truth:.2f} h", *(f"{count:.0f}" for count in counts), f"{estimate:.2f} h"])
    head = ["Untold: proven", "recommended", "Told: proven", "recommended", "interval holds", "estimate"]
    print(f"Runs out of {len(seeds)}:\n")
    print_table(["New variant", "True saving", *head], rows)


def looks(trial):
    """Whether overtaking is suspected, and whether it is noticed, at each look at an even split."""
    for _ in range(LOOKS):
        trial.serve(trial.setup.in_force, trial.cases // LOOKS)
        found = find_overtaking(trial.setup, trial.experience())
        yield found.is_suspected, found.pair is not None


def unshared(seeds):
    worlds = [*OFFICES.values(), *WORLDS.values(), *IDENTICAL.values()]
    found = np.array([list(looks(world.trial(seed))) for world in worlds for seed in seeds])
    print(f"In {len(found)} runs on {len(worlds)} processes that share nothing, overtaking was noticed in")
    print(f"{found[..., 1].any(axis=1).sum()}, and suspected at {found[..., 0].mean():.1%} of the looks.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    chosen = range(1000, 1000 + parser.parse_args().seeds)
    shared(chosen)
    unshared(chosen)
