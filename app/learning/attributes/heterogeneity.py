"""How each variant's effect varies with the attributes: draws from a posterior over small regression trees.

A node of a tree is left alone, or split by a threshold or a value, or given an effect for each value of a category.
Each choice is drawn by its prior times its Bayes factor, so a useless attribute is as good as never chosen.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from app.learning.attributes.levels import Levels
from app.learning.data.arrays import Bools, Floats, Ints, ratio
from app.learning.estimation.pooling import USUAL_EFFECT

DRAWS, DEEPEST = 64, 4
VARIES = 1.0  # The prior odds that effects vary within a node, divided by its depth.
SPLIT_EFFECT, VALUE_EFFECT = 0.8, 0.6  # Prior standard deviations: between a split's two sides, and of a value.
WORTH_A_LOOK = 3  # A node that fewer draws reach is not searched further.


@dataclass(frozen=True)
class Scores:
    """Per case, in standard deviations of the reward and against the mean of its block."""

    outcome: Floats
    served: Floats  # Case by variant: 1 for its own, less the variant's share of the block.
    revealed: Floats


class Trees:
    def __init__(self, levels: Levels, scores: Scores, rng: np.random.Generator) -> None:
        self._levels, self._scores, self._rng = levels, scores, rng
        self._is_number = np.array([cuts is not None for cuts in levels.cuts])
        self.effects = np.zeros((DRAWS, *scores.served.shape), np.float32)  # Draw by case by variant.
        # The probability that some effect varies at all.
        self.varies = self._grow(np.arange(len(scores.outcome)), scores.outcome, np.arange(DRAWS), (), 1)

    def _grow(self, cases: Ints, outcome: Floats, draws: Ints, spent: tuple[int, ...], depth: int) -> float:
        """`spent` lists the categories whose values already have their effects, which `outcome` no longer holds."""
        served = self._scores.served[cases]
        known = served * self._scores.revealed[cases, None]
        covariance = np.linalg.inv(known.T @ served + 2 * np.eye(served.shape[1]) / USUAL_EFFECT**2)
        effect = covariance @ (served.T @ outcome)
        chances, choices = np.ones(1), np.zeros(len(draws), np.int64)
        if depth <= DEEPEST and len(draws) >= WORTH_A_LOOK:
            sums = self._levels.totals(cases, np.hstack([served * (outcome - known @ effect)[:, None], served * known]))
            score, information = np.hsplit(sums, 2)
            log_odds = self._log_odds(score, information, spent) + np.log(VARIES / depth)
            chances = softmax(np.append(0, log_odds))
            choices = np.searchsorted(chances.cumsum(), (np.arange(len(draws)) + self._rng.random()) / len(draws))

        for choice in np.unique(choices).tolist():
            own = draws[choices == choice]
            if choice == 0:
                drawn = self._rng.multivariate_normal(effect, covariance, len(own), method="cholesky")
                self.effects[np.ix_(own, cases)] += drawn[:, None]
                continue
            place, variant = divmod(min(choice, len(chances) - 1) - 1, served.shape[1])
            if place < len(score):
                side = self._side(cases, place)
                self._grow(cases[side], outcome[side], own, spent, depth + 1)
                self._grow(cases[~side], outcome[~side], own, spent, depth + 1)
                continue
            attribute = place - len(score)
            its, level = self._levels.attribute == attribute, self._levels.of_case[cases, attribute]
            variance = 1 / (information[its, variant] + VALUE_EFFECT**-2)
            mean = variance * score[its, variant]
            drawn = self._rng.normal(mean, np.sqrt(variance), (len(own), len(mean)))
            self.effects[*np.ix_(own, cases), variant] += drawn[:, level]
            self._grow(cases, outcome - known[:, variant] * mean[level], own, (*spent, attribute), depth + 1)
        return float(1 - chances[0])

    def _side(self, cases: Ints, place: int) -> Bools:
        attribute = self._levels.attribute[place]
        level, split = self._levels.of_case[cases, attribute], place - self._levels.starts[attribute]
        side: Bools = level <= split if self._is_number[attribute] else level == split
        return side

    def _log_odds(self, score: Floats, information: Floats, spent: tuple[int, ...]) -> Floats:
        """By variant: for a split at each level, and then for giving each attribute's values their own effects."""
        starts, attribute, is_number = self._levels.starts, self._levels.attribute, self._is_number

        def by_attribute(values: Floats) -> Floats:
            return np.add.reduceat(values, starts)

        def one_side(values: Floats) -> Floats:
            running = values.cumsum(axis=0)
            return np.where(is_number[attribute, None], running - (running - values)[starts][attribute], values)

        all_score, all_information = by_attribute(score)[:1], by_attribute(information)[:1]
        share = ratio(one_side(information), all_information).clip(0, 1)
        splits = _log_bayes_factor(
            one_side(score) - share * all_score, share * (1 - share) * all_information, SPLIT_EFFECT
        )
        weight = ratio(information, all_information)  # A level is chosen as often as it occurs.

        # The values' effects scatter around a common one, which is integrated out.
        kept = 1 / (1 + VALUE_EFFECT**2 * information)
        common_score, common_information = by_attribute(kept * score), by_attribute(kept * information)
        values = by_attribute(_log_bayes_factor(score, information, VALUE_EFFECT))
        values += _log_bayes_factor(common_score, common_information, 1) - _log_bayes_factor(
            all_score, all_information, 1
        )

        is_open = ~np.isin(np.arange(len(starts)), spent)
        prior = (
            np.vstack(
                [
                    weight * (is_open * np.where(is_number, 1, 0.3))[attribute, None],
                    np.broadcast_to((0.7 * is_open * ~is_number)[:, None], values.shape),
                ]
            )
            / values.size
        )
        log_odds: Floats = np.where(prior > 0, np.vstack([splits, values]) + np.log(prior + 1e-300), -np.inf)
        return log_odds


def _log_bayes_factor(score: Floats, information: Floats, deviation: float) -> Floats:
    """Of a normal effect with that standard deviation, against none."""
    widening = 1 + deviation**2 * information
    factor: Floats = ((deviation * score) ** 2 / widening - np.log(widening)) / 2
    return factor
