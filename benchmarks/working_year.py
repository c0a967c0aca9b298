"""False winners while variants come and go, the wait in cool-off, and what a holdout shows."""

import argparse
from dataclasses import replace

import numpy as np

from app.learning.learner import advise_in_cool_off
from app.simulation.process import Process
from app.simulation.trial import Trial
from benchmarks.support.report import print_table
from benchmarks.trials.changing import DAY, HOUR, behaviours, with_changes, with_holdout

SEASONS = (1, 0.6, 1.3, 0.7)


def false_winners(runs):
    def ever(looks, variants):
        verdicts = (each.verdict for each in looks)
        return any((each.proven or each.winner[0] >= 0) and each.recommended[0] in variants for each in verdicts)

    alike = [behaviours(*[season] * 5) for season in SEASONS]
    fading = [behaviours(1, 1, 1), behaviours(1, 1.5, 1)]
    better = [behaviours(1, 0.85, 0.6)] * 2
    rows = (
        ("Three are added, all alike", alike, (), range(5)),
        ("The same, and each retires the one before", alike, (1, 2, 3), range(5)),
        ("One like the default is added as the first turns slow", fading, (), [2]),
        ("One is added that is truly the best", better, (), [2]),
    )
    for name, eras, retire, variants in rows:
        yield name, f"{sum(ever(with_changes(eras, seed, retire), variants) for seed in range(runs))} of {runs}"


def cool_off(factor, seed):
    """Days until the final proposal, their forecast, days until the last case, and whether waiting changed it."""
    trial = Trial(Process(behaviours(1, factor), HOUR), 1500, seed)
    list(trial.play(growth=0.5))
    trial.setup, waits = replace(trial.setup, final=True), []
    while not waits or waits[-1]:
        advice, wait = advise_in_cool_off(trial.setup, [trial.experience(len(waits) * DAY)], np.random.default_rng(0))
        waits.append(wait / DAY)
    start, end = trial.experience(), trial.experience(1000 * DAY)
    last = (end.duration.clip(max=trial.setup.scale.longest) - start.age).max() / DAY
    has_changed = (trial.advice(1000 * DAY).verdict.recommended != advice.verdict.recommended).any()
    return len(waits) - 1, abs(waits[0] - len(waits) + 1), last, has_changed


def holdout(factor, seed):
    """The cases from the change until the flag, and whether the last interval holds the gain that was truly made."""
    looks = []
    for trial, advice in with_holdout(factor, seed):
        looks.append((trial.routed, advice))
    flagged_after = next((routed - 1800 for routed, advice in looks if advice.flags["turned_worse"].any()), np.inf)
    draws = np.random.default_rng(0).lognormal(0, 0.8, 200_000) * 4 * DAY
    old, early, late = ((each * draws).clip(max=trial.setup.scale.far_tail).mean() for each in (1, 0.7, factor))
    truth, found = 0.95 * (old - np.average([early, late], weights=[1200, 3000])), looks[-1][1].realised
    return flagged_after, found.low <= truth <= found.high


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs, rows = parser.parse_args().runs, []
    print_table(["Variants", "Ever proven"], false_winners(runs))
    for factor in (1, 0.9, 0.7):
        days, error, last, changed = np.array([cool_off(factor, seed) for seed in range(runs // 10)]).T
        medians = (f"{np.median(each):.0f}" for each in (days, last, error))
        rows.append((factor, *medians, f"{changed.sum():.0f} of {len(changed)}"))
    print_table(["Duration", "Days to the proposal", "To the last case", "Forecast's error", "Changed later"], rows)
    rows = []
    for factor in (0.7, 1, 1.3, 2):
        after, covered = np.array([holdout(factor, seed) for seed in range(runs // 3)]).T
        median = f"{np.median(after):,.0f}" if np.isfinite(np.median(after)) else "–"
        rows.append(
            (factor, f"{np.isfinite(after).sum()} of {len(after)}", median, f"{covered.sum():.0f} of {len(after)}")
        )
    print_table(["Duration after the change", "Flagged", "Median cases until then", "Gain covered"], rows)
