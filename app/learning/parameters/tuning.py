"""From a parameter's response curves to its next mean and scale, and to what they mean for its variant."""

from collections.abc import Sequence

import numpy as np

from app.learning.data.arrays import Floats, ratio
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.estimation.effects import Effects
from app.learning.estimation.posterior import Posterior
from app.learning.parameters.curves import BASIS, PLACES, nearest
from app.learning.parameters.parameter import SCALE, Parameter, Tuning, rounded
from app.learning.parameters.response import Response, served_terms, sum_terms
from app.learning.report.evidence import Z_95, cell_means

SURE_OF_EFFECT = 0.8  # No mean moves until the value is this likely to matter.
CAUTION = 0.1  # Standard deviations that are taken off the expected gain of a move.
BOLDNESS = 0.7  # The scale, in units of the expected distance from the mean to the best value.
LEAST_SCALE, MOST_SCALE = 0.005, 0.5  # As shares of the range.
MOST_GROWTH = 2.0  # Of a scale, from one batch to the next.
NARROW = 0.15  # Of the range. Noise of this scale costs little near the best value.
CHART_STEP = 5  # Every fifth point of a curve is reported.


def tune(
    setup: Setup, responses: Sequence[Response], effects: Effects, posterior: Posterior
) -> tuple[tuple[Tuning, ...], Posterior]:
    """A variant's effect comes from noisy values. The returned posterior judges it by its proposed means instead."""
    if not responses:
        return (), posterior
    level = effects.contrasts.level_by_variant(setup.total(effects.rows), posterior.mean)
    margin = cell_means(setup, effects.rows, effects.contrasts, posterior)[1]
    tunings, gain, variance = [], np.zeros(setup.table), np.zeros(setup.table)
    for response in responses:
        parameter, effect, terms = response.parameter, response.curves.effect, response.curves.terms
        # Draw by segment by place: the reward, against that of the values behind the variant's figures.
        curves = terms @ BASIS.T
        curves -= (terms * _usual_terms(setup, parameter, effects)).sum(axis=2, keepdims=True)
        mean = _next_mean(parameter, curves) if effect >= SURE_OF_EFFECT else parameter.mean
        best = PLACES[curves.argmax(axis=2)]
        scale = _next_scale(parameter, mean, best) if response.is_informed else parameter.scale
        best_low, best_high = _values_at(parameter, np.quantile(best, [0.05, 0.95], axis=0))
        own = np.s_[:, [parameter.variant]]
        chart = _chart(response, curves[:, :, ::CHART_STEP], level[own], margin[own])
        tunings.append(Tuning(mean, scale * (not setup.final), effect, best_low, best_high, *chart))

        at_mean = curves[:, np.arange(setup.segments), nearest(parameter.place(mean))]
        # While batches follow, what more tuning may gain counts too, or the variant would be starved before that.
        lift, doubt = _allowing_for_no_effect(at_mean if setup.final else curves.max(axis=2), effect)
        gain[:, parameter.variant] += lift
        variance[:, parameter.variant] += doubt
    return tuple(tunings), posterior.raised(setup, gain, np.sqrt(variance))


def is_searching(responses: Sequence[Response], tunings: Sequence[Tuning]) -> bool:
    """Whether some parameter's noise is wide and about to narrow. A control group would be compared with it in vain."""
    return any(
        tuning.scale.mean() > NARROW * response.parameter.span
        and (not response.is_informed or tuning.scale.mean() < 0.9 * response.parameter.scale.mean())
        for response, tuning in zip(responses, tunings, strict=True)
    )


def since_tuned(responses: Sequence[Response], rows: Experience) -> Experience:
    """Without the cases that met far wider noise than is served now. They would only dilute a proof."""
    outgrown = np.zeros(len(rows), np.bool_)
    for response in responses:
        parameter = response.parameter
        if rows.draws is not None and response.curves.effect >= SURE_OF_EFFECT:
            widest = np.maximum(MOST_GROWTH * parameter.scale, NARROW * parameter.span)[rows.segment]
            outgrown |= (rows.variant == parameter.variant) & (rows.draws[:, parameter.slot, SCALE] > widest)
    return rows[~outgrown] if outgrown.any() else rows


def _usual_terms(setup: Setup, parameter: Parameter, effects: Effects) -> Floats:
    """Segment by term: the basis averaged over the values served. Where few were, the other segments' count too."""
    own = effects.rows.variant == parameter.variant
    rows, information = effects.rows[own], effects.contrasts.residuals.revealed[own]
    totals, worth = sum_terms(rows.segment, served_terms(parameter, rows), information, setup.segments)
    overall = (totals.sum(axis=0) + BASIS[nearest(parameter.place(parameter.mean))]) / (worth.sum() + 1)
    return ratio(totals + overall, worth + 1)


def _next_mean(parameter: Parameter, curves: Floats) -> Floats:
    """The value that promises most over the approved one, once doubt is paid for."""
    approved = nearest(parameter.place(parameter.mean))
    gain = curves - curves[:, np.arange(len(approved)), approved, None]
    chosen = (gain.mean(axis=0) - CAUTION * gain.std(axis=0)).argmax(axis=1)
    return np.where(chosen == approved, parameter.mean, _values_at(parameter, PLACES[chosen]))


def _values_at(parameter: Parameter, places: Floats) -> Floats:
    inside = rounded(parameter.low + parameter.span * places, parameter.span).clip(parameter.low, parameter.high)
    return np.select([places == 0, places == 1], [parameter.low, parameter.high], inside)


def _next_scale(parameter: Parameter, mean: Floats, best: Floats) -> Floats:
    """As wide as the best value is in doubt. It widens step by step, so a person sees it coming."""
    doubt = np.abs(best - parameter.place(mean)).mean(axis=0)
    share = np.minimum(BOLDNESS * doubt, MOST_GROWTH * parameter.scale / parameter.span)
    return rounded(parameter.span * share.clip(LEAST_SCALE, MOST_SCALE), parameter.span / 2)


def _chart(response: Response, curves: Floats, level: Floats, margin: Floats) -> tuple[Floats, Floats, Floats]:
    lift, variance = _allowing_for_no_effect(curves, response.curves.effect)
    reward = level + lift + (0 if response.is_informed else np.nan)
    margin = np.hypot(Z_95 * np.sqrt(variance), margin)
    return reward.clip(0, 1).round(3), (reward - margin).clip(0, 1).round(3), (reward + margin).clip(0, 1).round(3)


def _allowing_for_no_effect(draws: Floats, effect: float) -> tuple[Floats, Floats]:
    """The mean and variance of what is like these draws if the value matters, and 0 if it does not."""
    mean = effect * draws.mean(axis=0)
    return mean, (effect * (draws**2).mean(axis=0) - mean**2).clip(0)
