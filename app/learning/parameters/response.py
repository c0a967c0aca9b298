"""What a parameter's values did to the reward, told apart from all else that changed while they were served.

Each instance is compared with what its own policy would have served on average, so only the random part of its value
counts (Greenewald, Tewari, Murphy and Klasnja, "Action Centered Contextual Bandits", 2017). A slow week, a slow
segment or a move of another parameter then adds noise, but cannot pass for an effect.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.learning.data.arrays import Floats, Ints, ratio, sum_by
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.estimation.contrasts import Residuals
from app.learning.estimation.effects import Effects
from app.learning.estimation.pooling import shared_effects
from app.learning.objective.metrics import reward
from app.learning.parameters.curves import BASIS, TERMS, Curves, fit_curves, nearest
from app.learning.parameters.noise import even_deviations
from app.learning.parameters.parameter import MEAN, SCALE, VALUE, Parameter
from app.learning.policy.shares import TOO_EARLY

LEAST_WORTH = 10  # Instances that are old enough, before there is a curve to show or a reason to change the scale.
PERIODS, UNSTEADY = 12, 25.0  # In a steady process, the periods' chi-square passes this less than once in 100.
_DEVIATIONS = even_deviations(32)


@dataclass(frozen=True)
class Response:
    parameter: Parameter
    curves: Curves
    is_informed: bool


def find_responses(
    setup: Setup, parameters: Sequence[Parameter], rows: Experience, rng: np.random.Generator
) -> list[Response]:
    if not parameters:
        return []
    residuals, responses = Effects.of(setup, rows, reward(setup, rows)).contrasts.residuals, []
    for each in parameters:
        own, is_alone = rows.variant == each.variant, sum(other.variant == each.variant for other in parameters) == 1
        found = Residuals(residuals.value[own], residuals.revealed[own])
        responses.append(_respond(setup, each, rows[own], found, rng, is_alone=is_alone))
    return responses


def explained_by_values(setup: Setup, responses: Sequence[Response], rows: Experience) -> Floats:
    """Per instance, how much better than its cell its values have made it."""
    explained = np.zeros(len(rows))
    for response in responses:
        own, curves = rows.variant == response.parameter.variant, response.curves
        terms = served_terms(response.parameter, rows[own])
        explained[own] += curves.effect * (terms * curves.terms.mean(axis=0)[rows.segment[own]]).sum(axis=1)
    return explained - ratio(setup.total(rows, explained), setup.total(rows))[rows.segment, rows.variant]


def _respond(
    setup: Setup, parameter: Parameter, rows: Experience, found: Residuals, rng: np.random.Generator, *, is_alone: bool
) -> Response:
    """Whether there is an effect is judged by the random part alone.

    Its shape is seen far better by comparing batches too. That is fair only if nothing else changed between them: the
    variant has no other parameter, and the curves leave no period better or worse than the rest.
    """
    # A value may speed the quick cases up and slow the others down, so early ages alone prove nothing.
    if np.count_nonzero(found.revealed >= TOO_EARLY) < LEAST_WORTH:
        return Response(parameter, Curves(0.5, np.zeros((1, setup.segments, TERMS))), is_informed=False)
    variance = (found.value**2).sum() / found.revealed.sum() + 1e-6
    residual, precision = found.value / variance, found.revealed / variance
    mean, scale = parameter.place(_drawn(parameter, rows, MEAN)), _drawn(parameter, rows, SCALE) / parameter.span
    design, served, expected = shared_effects(setup), served_terms(parameter, rows), _expected_terms(mean, scale)

    curves = fit_curves(design, rows.segment, served - expected, residual, precision, rng)
    if is_alone:
        contrast = served - ratio(*sum_terms(rows.segment, expected, precision, setup.segments))[rows.segment]
        terms = fit_curves(design, rows.segment, contrast, residual, precision, rng).terms
        if _is_steady(residual - precision * (contrast * terms.mean(axis=0)[rows.segment]).sum(axis=1), precision):
            curves = replace(curves, terms=terms)
    return Response(parameter, curves, bool(found.revealed[scale > 0].sum() >= LEAST_WORTH))


def _is_steady(left: Floats, precision: Floats) -> bool:
    period = np.arange(len(left)) * PERIODS // len(left)
    return bool(ratio(sum_by(period, left, (PERIODS,)) ** 2, sum_by(period, precision, (PERIODS,))).sum() < UNSTEADY)


def _drawn(parameter: Parameter, rows: Experience, number: int) -> Floats:
    return np.zeros(0) if rows.draws is None else rows.draws[:, parameter.slot, number]


def served_terms(parameter: Parameter, rows: Experience) -> Floats:
    """Instance by term: the basis at the value that it was served."""
    return BASIS[nearest(parameter.place(_drawn(parameter, rows, VALUE)))]


def _expected_terms(mean: Floats, scale: Floats) -> Floats:
    """Per policy, the basis averaged over what it serves. Clipping piles that up on the bounds."""
    policies, which = np.unique(mean + 1j * scale, return_inverse=True)
    total = sum(BASIS[nearest(policies.real + policies.imag * deviation)] for deviation in _DEVIATIONS)
    return np.asarray(np.asarray(total)[which] / len(_DEVIATIONS), np.float64)


def sum_terms(segment: Ints, terms: Floats, weight: Floats, segments: int) -> tuple[Floats, Floats]:
    """Per segment, the weighted sum of each term; and that of the weights, as a column."""
    totals = np.column_stack([sum_by(segment, term * weight, (segments,)) for term in terms.T])
    return totals, sum_by(segment, weight, (segments, 1))
