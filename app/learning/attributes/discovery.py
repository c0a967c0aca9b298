"""Turns an experiment with open attributes into one with segments, which are the rules that its cases suggest."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from app.learning.attributes.heterogeneity import Scores, Trees
from app.learning.attributes.levels import Levels
from app.learning.attributes.prognosis import BINS, prognosis
from app.learning.attributes.rule_list import summarise
from app.learning.data.arrays import Bools, Floats, Ints, normalised, sum_by
from app.learning.data.experience import Experience
from app.learning.data.rules import ONE_RULE, Rules, first_match
from app.learning.data.setup import Setup, Verdict
from app.learning.estimation.contrasts import Contrasts
from app.learning.estimation.effects import Effects, estimate_effects
from app.learning.estimation.reporting_gaps import discounted, reporting_gaps
from app.learning.estimation.units import unit_sizes
from app.learning.inference.verdict import Grounds
from app.learning.objective.metrics import reward

THRESHOLDS = 48  # Per number.
MOST_COMPARED, LATEST = 24_000, 4000  # The search reads this many cases that ran side by side, and the latest traffic.
APPEAR, VANISH = 0.85, 0.6  # Rules come once effects are this likely to vary, and go when that falls to the second.


@dataclass(frozen=True)
class Discovery:
    """Without open attributes, it holds what it was given."""

    setup: Setup
    rules: Rules
    rows: Experience  # With their segments and prognoses.
    wanted: Floats | None = None  # Rule by variant: the mean of the shares that its cases should get.

    def grounds(self, effects: Effects, may_win: Bools, fit: Callable[[Setup, Experience], Contrasts]) -> Grounds:
        """No proof may rest on a choice that its own cases suggested.

        So a gain is proven over all cases alike, or for following the rules that were in force when each case was
        routed. A rule's winner is proven by the cases that came after the rules were found.
        """
        setup, rows = self.setup, effects.rows

        def among_all(cases: Experience) -> Contrasts | None:
            latest = setup.joined(cases)[~setup.is_retired].max()
            return fit(setup, cases[cases.drawn_in >= latest]) if latest else None

        if rows.attributes is None:
            return Grounds(effects.contrasts, (), among_all(rows))
        as_one = under(setup, ONE_RULE, rows)
        pair = replace(as_one[0], variants=("default", "favourite"), default=0, added=(), retired=())
        following = pair, fit(pair, _following_the_rules(setup, as_one[1], may_win.any(axis=0)))
        if self.rules == ONE_RULE:
            return Grounds(effects.contrasts, [(setup, effects.contrasts), following], among_all(rows))
        is_served = np.array([self.rules[:end] == setup.rules[:end] for end in range(1, len(self.rules) + 1)])
        since = rows[(rows.drawn_in >= setup.rules_since) & is_served[rows.segment]]
        return Grounds(fit(setup, since), [(as_one[0], fit(*as_one)), following], among_all(since))


def discover(setup: Setup, rows: Experience, rng: np.random.Generator) -> Discovery:
    if rows.attributes is None or not len(rows):
        return Discovery(setup, setup.rules, rows)
    as_one = under(setup, ONE_RULE, rows)
    plain = Effects.of(*as_one, reward(*as_one))
    rows = replace(rows, prognosis=prognosis(plain, Levels.of(rows.attributes, setup.is_number, BINS)))
    before = under(setup, setup.previous_rules, rows)
    effects = estimate_effects(*before, reward(*before), must_reverse=True)
    attributes, scores = _scores(before[0], discounted(before[0], effects, reporting_gaps(*before)))

    levels = Levels.of(attributes, setup.is_number, THRESHOLDS, setup.previous_rules)
    trees = Trees(levels, scores, rng)
    wanted = np.eye(len(setup.variants))[trees.effects.mean(axis=0).argmax(axis=1)] if setup.final else _wanted(trees)
    is_real = trees.varies >= (APPEAR if setup.previous_rules == ONE_RULE else VANISH)
    rules = summarise(setup, levels, attributes, wanted) if is_real else ONE_RULE

    found, placed = under(setup, rules, rows)
    in_force = _by_rule(rules, attributes, setup.in_force[first_match(setup.rules, attributes)])
    found = replace(found, policies={0: in_force}, previous=_carried_over(setup, rules, attributes))
    return Discovery(found, rules, placed, _by_rule(rules, attributes, wanted))


def under(setup: Setup, rules: Rules, rows: Experience) -> tuple[Setup, Experience]:
    assert rows.attributes is not None
    return replace(setup, shape=(len(rules),)), replace(rows, segment=first_match(rules, rows.attributes))


def _following_the_rules(setup: Setup, rows: Experience, may_win: Bools) -> Experience:
    """The cases for which a batch's rules singled out a challenger, which becomes variant 1 beside the default's 0."""
    assert rows.shares is not None
    favourite, (batches, place) = rows.shares.argmax(axis=1), np.unique(rows.drawn_in, return_inverse=True)
    favoured = sum_by(place * len(may_win) + favourite, None, (len(batches), len(may_win)))
    is_singled_out = (np.count_nonzero(favoured, axis=1) > 1)[place] & (may_win & setup.challengers)[favourite]
    follows = rows.variant == favourite
    return replace(rows, variant=follows.astype(np.int64))[is_singled_out & (follows | (rows.variant == setup.default))]


def _scores(setup: Setup, effects: Effects) -> tuple[Floats, Scores]:
    """The attributes and scores of the cases to search."""
    rows, blocks, contrasts = effects.rows, effects.blocks, effects.contrasts
    assert rows.attributes is not None
    revealed = contrasts.residuals.revealed
    outcome = contrasts.residuals.value + revealed * (contrasts.effect / contrasts.revealed)[rows.segment, rows.variant]
    shape = (len(blocks.segment), len(setup.variants))
    share = normalised(sum_by(blocks.block * shape[1] + rows.variant, blocks.weight, shape))
    compared = np.flatnonzero(share.max(axis=1)[blocks.block] < 1)[-MOST_COMPARED:]
    cases = np.union1d(compared, np.arange(len(rows))[-LATEST:])
    served = np.eye(shape[1])[rows.variant[cases]] - share[blocks.block[cases]]
    beside = (outcome - blocks.mean(outcome)) / contrasts.deviation[rows.segment]
    # The trees know nothing of units, so each counts as a single case.
    weight = 1 if rows.unit is None else 1 / unit_sizes(rows.unit[cases])
    return rows.attributes[cases], Scores(weight * beside[cases], served, weight * revealed[cases])


def _wanted(trees: Trees) -> Floats:
    """Case by variant: how often the variant is the best, with each draw weighted by its margin over the runner-up.

    So a variant is tried where it may gain much, and dropped where it can gain little.
    """
    _, cases, variants = trees.effects.shape
    ranked = np.sort(trees.effects, axis=2)[..., -2:].astype(np.float64)
    place = trees.effects.argmax(axis=2) + variants * np.arange(cases)
    return normalised(sum_by(place.ravel(), (ranked[..., -1] - ranked[..., -2]).ravel(), (cases, variants)))


def _by_rule(rules: Rules, attributes: Floats, shares: Floats) -> Floats:
    return normalised(np.eye(len(rules))[first_match(rules, attributes)].T @ shares)


def _carried_over(setup: Setup, rules: Rules, attributes: Floats) -> Verdict | None:
    """The last verdict for new rules. Each takes the recommendation that most of its cases had, and has no winner."""
    previous = setup.previous
    if previous is None or rules == setup.previous_rules:
        return previous
    recommended = np.eye(len(setup.variants))[previous.recommended[first_match(setup.previous_rules, attributes)]]
    usual: Ints = _by_rule(rules, attributes, recommended).argmax(axis=1)
    return replace(previous, recommended=usual, confidence=np.zeros(len(rules)), winner=np.full(len(rules), -1))
