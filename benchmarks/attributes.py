"""How well rules are found in open attributes, what the agent adds to that, and how often useless attributes mislead.

python -m benchmarks.attributes [rules|useless] [--seeds 4]
"""

import argparse
from itertools import pairwise
from unittest.mock import patch

import numpy as np

from app.learning.data.rules import ONE_RULE
from benchmarks.regret import geometric_mean
from benchmarks.support.report import print_table
from benchmarks.trials.open_trial import HOUR, OpenProcess, OpenTrial

CASES = 4000
WORLDS = {
    "one variant for all": OpenProcess(lambda _: [0.85]),
    "a band of a number": OpenProcess(lambda a: [np.where((a[:, 0] >= 30) & (a[:, 0] < 70), 0.7, 1.3)]),
    "a few values of 30": OpenProcess(lambda a: [np.where(a[:, 3] % 4 == 1, 1.5, 0.8)]),
    "two conditions": OpenProcess(lambda a: [np.where((a[:, 1] == 0) & (a[:, 4] >= 35), 0.65, 1.2)]),
    "a variant for each end": OpenProcess(
        lambda a: [0.6 + 0.008 * np.nan_to_num(a[:, 6]), 1.4 - 0.008 * np.nan_to_num(a[:, 6])]
    ),
}


def played(process, seed):
    """The regret, the gain that the decision keeps, and the share of proposals whose rules differ from the last."""
    trial = OpenTrial(process, CASES, seed)
    rules = [advice.rules for advice in trial.play()]
    changes = np.mean([before != after for before, after in pairwise(rules)])
    return trial.regret().sum(), trial.kept(trial.advice(1000 * HOUR, final=True)), changes


def rules(seeds):
    def measured():
        return np.array([np.mean([played(each, seed) for seed in range(seeds)], axis=0) for each in WORLDS.values()])

    found = measured()
    with patch("app.learning.learner.train_agent", lambda setup, *_: np.ones(setup.table)):
        without = measured()[:, 0]
    table = np.column_stack([found[:, 0], without, found[:, 1:]])
    table = np.vstack([table, [*geometric_mean(table[:, :2]), *table[:, 2:].mean(axis=0)]])
    rows = [
        (name, f"{a:.1f}", f"{b:.1f}", f"{c:.0%}", f"{d:.0%}")
        for name, (a, b, c, d) in zip([*WORLDS, "Overall"], table, strict=True)
    ]
    print_table(["World", "Regret", "Without the agent", "Gain kept", "Proposals with new rules"], rows)


def useless(seeds):
    """Identical variants, 50 attributes and ten looks."""
    counts = np.zeros(4, int)
    for seed in range(seeds):
        run = list(OpenTrial(OpenProcess(lambda _: [1], attributes=50), 2000, seed).play())
        is_proven = any(advice.verdict.proven or (advice.verdict.winner >= 0).any() for advice in run)
        has_rules = [advice.rules != ONE_RULE for advice in run]
        counts += [is_proven, any(has_rules), has_rules[-1], run[-1].verdict.recommended.any()]
    head = ["Ever a proof or a winner", "Ever a rule", "A rule at the end", "A switch recommended at the end"]
    print_table(head, [[f"{count} of {seeds}" for count in counts]])


if __name__ == "__main__":
    reports = {report.__name__: report for report in (rules, useless)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("report", nargs="?", choices=reports, default="rules")
    parser.add_argument("--seeds", type=int, default=4)
    arguments = parser.parse_args()
    reports[arguments.report](arguments.seeds)
