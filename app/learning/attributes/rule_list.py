"""Sums up the shares that each case should get in a few rules, by growing a tree that explains most of them (CART)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.learning.attributes.levels import Levels
from app.learning.data.arrays import Floats, Ints, ratio
from app.learning.data.rules import ONE_RULE, Among, Between, Condition, Rule, Rules, first_match
from app.learning.data.setup import Setup

MOST_RULES, MOST_CONDITIONS = 8, 3
PAYS = 0.01  # The least that a rule must take off the mean squared error of the shares.
STEADY = 0.015  # By that measure, new rules must be this much better than the last.
LOYALTY = 1.1  # A condition of the last proposal stays unless another explains this many times as much.


@dataclass(frozen=True)
class _Leaf:
    rule: Rule
    cases: Ints
    gain: float  # Of the best condition to split it by.
    condition: Condition


def summarise(setup: Setup, levels: Levels, attributes: Floats, wanted: Floats) -> Rules:
    """`wanted` is case by variant. The last rules stay unless new ones are clearly better or simpler.

    A final proposal takes the best, since a rule that served only to explore has no place in a decision.
    """
    earlier, margin = setup.previous_rules, 0 if setup.final else STEADY

    def cost(rules: Rules) -> float:
        serves = np.eye(len(rules))[first_match(rules, attributes)]
        if not serves.any(axis=0).all():
            return np.inf
        explained = ((serves.T @ wanted) ** 2).sum(axis=1) / serves.sum(axis=0)
        return float(PAYS * len(rules) - explained.sum() / len(wanted))

    grown = _grow(levels, attributes, wanted, earlier, setup.default)
    return earlier if earlier != ONE_RULE and cost(earlier) < cost(grown) + margin else grown


def _grow(levels: Levels, attributes: Floats, wanted: Floats, earlier: Rules, default: int) -> Rules:
    familiar = sorted({condition for rule in earlier for condition in rule}, key=repr)

    def leaf(rule: Rule, cases: Ints) -> _Leaf:
        own = wanted[cases] - wanted[cases].mean(axis=0)
        counted = np.column_stack([own, np.ones(len(cases))])
        choices = [*_best_conditions(levels, levels.totals(cases, counted), default)]
        for condition in familiar:
            matches = condition.matches(attributes[cases, condition.attribute])
            gain = float(_explained(counted[matches].sum(axis=0), len(cases)))
            choices.append((gain * LOYALTY, condition))
        allowed = [each for each in choices if len(_with(rule, each[1])) <= MOST_CONDITIONS]
        return _Leaf(rule, cases, *max(allowed, key=lambda each: each[0], default=(0, Between(0))))

    # A split puts the narrower rule just before the one that it came from, which then serves the rest.
    leaves = [leaf((), np.arange(len(wanted)))]
    while len(leaves) < MOST_RULES:
        place = max(range(len(leaves)), key=lambda index: leaves[index].gain)
        best = leaves[place]
        if best.gain < PAYS * len(wanted):
            break
        matches = best.condition.matches(attributes[best.cases, best.condition.attribute])
        narrower = leaf(_with(best.rule, best.condition), best.cases[matches])
        leaves[place : place + 1] = narrower, leaf(best.rule, best.cases[~matches])
    return tuple(each.rule for each in leaves)


def _best_conditions(levels: Levels, sums: Floats, default: int) -> Iterator[tuple[float, Condition]]:
    """`sums` is level by variant, with the number of cases as a last column. A missing value matches no condition."""
    for attribute, (own, cuts) in enumerate(zip(np.split(sums, levels.starts[1:]), levels.cuts, strict=True)):
        cases, values = own[:, -1].sum(), own[1:]
        if cuts is None:
            seen = np.flatnonzero(values[:, -1])
            variant = ratio(values[:, :-1] ** 2, values[:, -1:]).sum(axis=0).argmax()
            order = seen[np.argsort(values[seen, variant] / values[seen, -1], kind="stable")]
            for ranked in (order, order[::-1]) if len(seen) else ():
                # Of two conditions that part the cases alike, the one with fewer values is easier to read.
                gains = _explained(values[ranked].cumsum(axis=0), cases) - 1e-6 * np.arange(len(ranked))
                yield gains.max(), Among(attribute, frozenset(ranked[: gains.argmax() + 1].tolist()))
        elif len(cuts):
            below = values.cumsum(axis=0)[:-1]
            for sides, end in ((below, "high"), (values.sum(axis=0) - below, "low")):
                # Here the side that keeps the default is left to take the missing values.
                gains = _explained(sides, cases) - 1e-6 * (sides[:, default] > 0)
                yield gains.max(), Between(attribute, **{end: float(cuts[gains.argmax()])})


def _explained(side: Floats, cases: float) -> Floats:
    """How much parting a side from the rest lowers the sum of squares. `side` has its sums, and then its count."""
    return ratio((side[..., :-1] ** 2).sum(axis=-1) * cases, side[..., -1] * (cases - side[..., -1]))


def _with(rule: Rule, added: Condition) -> Rule:
    conditions = {each.attribute: each for each in rule}
    match conditions.get(added.attribute), added:
        case Between() as old, Between():
            added = Between(added.attribute, max(old.low, added.low), min(old.high, added.high))
        case Among() as old, Among():
            added = Among(added.attribute, old.codes & added.codes)
    return tuple(condition for _, condition in sorted((conditions | {added.attribute: added}).items()))
