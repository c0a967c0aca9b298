"""Each variant's effect in each segment, as that segment's own cases show it.

A case's expected worth moves from band to band of age, until it is known. In each band those moves are fitted by least
squares, as a level per block plus an effect per variant. The bands' effects add up to the effect on the worth.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from app.learning.data.arrays import Bools, Floats, normalised, ratio
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.estimation.blocks import Blocks
from app.learning.estimation.life_table import LifeTable, survival
from app.learning.estimation.units import design_effect
from app.learning.objective.objective import Objective

WITNESSES = 5  # A band that fewer side-by-side cases have passed counts as partly unseen.
VARIANCE_CASES = 10  # What a wider group's variance counts for in a narrower one's.
SETTLED = 0.8  # Of a case's variance. For the reward, that much is revealed by about the median duration.
RIDGE = 1e-6  # Cases. It gives a variant that never ran beside another an effect of 0 and a vast variance.


@dataclass(frozen=True)
class Residuals:
    """Per case."""

    value: Floats  # How much better than is usual for its cell it has turned out so far.
    revealed: Floats  # The share of its worth's variance that its age has revealed, from 0 to 1.

    @property
    def settled(self) -> Bools:
        return self.revealed >= SETTLED


@dataclass(frozen=True)
class Contrasts:
    """Effects are against the default. Tables are segment by variant, and those of pairs add an axis of rivals."""

    level: Floats  # Per segment: the mean worth of all its cases.
    deviation: Floats  # Per segment: the standard deviation of one case's worth within its block.
    unexplained: Floats  # Per segment: the share of the variance that the effects leave. Proofs make no use of it.
    effect: Floats  # Within the ages that have been seen.
    variance: Floats  # Of pairs: that of the difference between their effects.
    revealed: Floats  # The share of the variance that lies in those ages.
    default_ended: Floats  # The share of the default's cases that end in those ages.
    at_stake: Floats  # Of pairs: the part of the variant's lead that unseen ages could take away.
    eventual_variance: Floats  # Of pairs, once the cases that have started are all known.
    residuals: Residuals

    def level_by_variant(self, cases: Floats, effect: Floats) -> Floats:
        """Each variant's mean worth, had it served all of its segment's cases."""
        return self.level[:, None] + effect - (normalised(cases) * effect).sum(axis=1, keepdims=True)


class GroupedSetup(Setup, ABC):
    """An experiment whose variants take turns. No cases run side by side, so it has a comparison of its own."""

    @abstractmethod
    def compare(self, rows: Experience, objective: Objective) -> Contrasts: ...


def fit_contrasts(setup: Setup, rows: Experience, blocks: Blocks, objective: Objective) -> Contrasts:
    if isinstance(setup, GroupedSetup):
        return setup.compare(rows, objective)
    table, variants = LifeTable.fit(setup, rows, objective), len(setup.variants)
    ageing, expected, total_variance = table.ageing, table.expected, table.variance.sum(axis=1)
    outcome = np.where(ageing.ends_in < ageing.bands, ageing.worth, expected[rows.segment, ageing.reached])
    outcome -= expected[rows.segment, 0]
    shares = table.variance / total_variance[:, None]
    revealed = shares.cumsum(axis=1)[rows.segment, ageing.reached - 1]
    unit = np.sqrt(total_variance)[rows.segment]
    foretold = unit * _foretold(rows, blocks, outcome / unit, revealed)
    outcome -= revealed * foretold
    overall, dispersion = _dispersion(setup, rows, blocks, outcome / unit, revealed)
    dispersion *= _clustering(setup, rows, blocks, outcome / unit)

    # Block by variant by band: the cases that have passed the band, and the sum of their moves in it.
    group, shape = blocks.block * variants + rows.variant, (len(blocks.segment), variants, ageing.bands)
    groups, before, after = shape[0] * variants, expected[blocks.segment, None, :-1], expected[blocks.segment, None, 1:]
    cases, at_risk = (
        ageing.entered(group, groups, at_risk=flag, weight=blocks.weight).reshape(shape) for flag in (False, True)
    )
    ends, worth = (ageing.ended(group, groups, power, blocks.weight).reshape(shape) for power in (0, 1))
    moves = worth + (at_risk - ends) * after - at_risk * before
    if rows.prognosis is not None:
        expected_moves = ageing.entered(group, groups, at_risk=False, weight=blocks.weight * foretold)
        moves -= shares[blocks.segment, None] * expected_moves.reshape(shape)
    weight = 1 / dispersion[blocks.segment, :, None]
    effects, inverse = _concurrent_fit(setup, rows, blocks, cases * weight, moves * weight)
    cases, at_risk, ends, moves = (_by_segment(setup, blocks, each) for each in (cases, at_risk, ends, moves))

    # Segment by variant by band from here on.
    witnesses = ratio(dispersion[:, :, None], np.einsum("sbvv->svb", inverse), np.inf)
    seen = np.minimum(witnesses, WITNESSES)
    seen /= seen[:, :, :1]
    hazard = ratio(ends, at_risk)
    still_open = survival(hazard) * objective.risk * expected[:, None, :-1]
    at_stake = np.einsum("svb,sub->svu", still_open, -np.diff(seen, axis=2, prepend=1))
    usual = effects + ratio((moves - cases * effects).sum(axis=1), cases.sum(axis=1))[:, None]
    residual = outcome - usual.cumsum(axis=2)[rows.segment, rows.variant, ageing.reached - 1]
    left, _ = _dispersion(setup, rows, blocks, residual / unit, revealed, fitted=variants - 1)
    return Contrasts(
        level=expected[:, 0],
        deviation=np.sqrt(total_variance * overall),
        unexplained=(left / overall).clip(max=1),
        effect=(seen * effects).sum(axis=2),
        variance=_of_differences(np.einsum("svb,sub,sbvu->svu", seen * table.variance[:, None], seen, inverse)),
        revealed=(seen * shares[:, None]).sum(axis=2),
        default_ended=(seen * (survival(hazard) * hazard)[:, [setup.default]]).sum(axis=2),
        at_stake=np.maximum(at_stake, np.einsum("svv->sv", at_stake)[:, :, None]),
        eventual_variance=_of_differences(inverse[:, 0]) * total_variance[:, None, None],  # All have passed band 0.
        residuals=Residuals(residual, revealed),
    )


def _foretold(rows: Experience, blocks: Blocks, outcome: Floats, revealed: Floats) -> Floats:
    """Per case, the part of its worth that its prognosis explains within blocks (analysis of covariance)."""
    if rows.prognosis is None:
        return np.zeros(len(rows))
    covariate = revealed * rows.prognosis - blocks.mean(revealed * rows.prognosis)
    # A prognosis that explains no more than chance gets a slope near 0, however small its own values are.
    score, information = (blocks.weight * covariate) @ outcome, (blocks.weight * covariate) @ covariate
    return rows.prognosis * ratio(score, information) * ratio(score**2, score**2 + information)


def _concurrent_fit(
    setup: Setup, rows: Experience, blocks: Blocks, cases: Floats, moves: Floats
) -> tuple[Floats, Floats]:
    """Like `_least_squares`, but an added variant's effect rests only on the blocks since it joined.

    The covariance of an efficient estimate with one from a part of its data is its own variance (Hausman), so the
    entries for pairs of an earlier and a later variant stay those of the fit to more blocks.
    """
    effects, inverse = _least_squares(setup, blocks, cases, moves)
    joined = setup.joined(rows)
    for batch in () if setup.chained else np.unique(joined[joined > 0]):
        since, late = (np.bincount(blocks.block, rows.drawn_in < batch) == 0)[:, None, None], joined >= batch
        own_effects, own_inverse = _least_squares(setup, blocks, cases * since, moves * since)
        effects, inverse = (
            np.where(late[:, None], own_effects, effects),
            np.where(np.outer(late, late), own_inverse, inverse),
        )
    return effects, inverse


def _least_squares(setup: Setup, blocks: Blocks, cases: Floats, moves: Floats) -> tuple[Floats, Floats]:
    """The effects (segment by variant by band), and the inverse information (segment by band by variant by variant)."""
    share = ratio(cases, cases.sum(axis=1, keepdims=True))
    score = _by_segment(setup, blocks, moves - share * moves.sum(axis=1, keepdims=True))
    free, identity = np.flatnonzero(setup.challengers), np.eye(len(setup.variants))
    inverse = np.tile(np.diag(setup.challengers / RIDGE), (setup.segments, cases.shape[2], 1, 1))
    cases, share = cases[:, free].T, share[:, free].transpose(2, 0, 1)  # Band by variant by block, and its transpose.
    for segment, own in blocks.by_segment():
        information = (cases[..., own].sum(axis=2, keepdims=True) + RIDGE) * identity[1:, 1:]
        inverse[segment][:, free[:, None], free] = np.linalg.inv(information - cases[..., own] @ share[:, own])
    return np.einsum("sbvu,sub->svb", inverse, score), inverse


def _dispersion(
    setup: Setup, rows: Experience, blocks: Blocks, outcome: Floats, revealed: Floats, fitted: int = 0
) -> tuple[Floats, Floats]:
    """Per segment and per cell: the variance within blocks, as a multiple of the life table's.

    Each is shrunk towards that of the wider group, so a small or uniform sample cannot look sure. `fitted` is the
    number of effects that were taken out of the outcome.
    """
    squares = setup.total(rows, blocks.weight * (outcome - blocks.mean(outcome)) ** 2)
    of_block = blocks.weight / np.bincount(blocks.block, blocks.weight)[blocks.block]
    freedom = setup.total(rows, blocks.weight * revealed * (1 - of_block))
    segment = (squares.sum(axis=1) + VARIANCE_CASES) / ((freedom.sum(axis=1) - fitted).clip(0) + VARIANCE_CASES)
    return segment, (squares + VARIANCE_CASES * segment[:, None]) / (freedom + VARIANCE_CASES)


def _clustering(setup: Setup, rows: Experience, blocks: Blocks, outcome: Floats) -> Floats | float:
    """Per cell, the factor by which units raise the variance.

    The effect is left in the scores, so k units can never be worth more than √k standard errors.
    """
    if rows.unit is None:
        return 1.0
    score = (outcome - blocks.mean(outcome)) * (1 - blocks.own_share(setup, rows))
    return design_effect(rows.unit, setup.cell(rows), math.prod(setup.table), score, blocks.weight).reshape(setup.table)


def _of_differences(covariance: Floats) -> Floats:
    variance = np.einsum("svv->sv", covariance)
    of_pairs: Floats = variance[:, :, None] + variance[:, None, :] - 2 * covariance
    return of_pairs.clip(0)


def _by_segment(setup: Setup, blocks: Blocks, values: Floats) -> Floats:
    """Sums over each segment's blocks, which are the first axis."""
    totals = np.zeros((setup.segments, *values.shape[1:]))
    segments, first = np.unique(blocks.segment, return_index=True)
    totals[segments] = np.add.reduceat(values, first)
    return totals
