"""Lets segments borrow from each other as far as they prove alike, by a hierarchical normal model for each variant.

Effects are in units of their segment's standard deviation, so that quick and slow segments can teach each other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax

from app.learning.data.arrays import Floats
from app.learning.data.setup import Setup

USUAL_EFFECT, LARGE_EFFECT = 0.4, 2.0  # Standard deviations of an effect.
# How far effects may differ between the values of an attribute, and between segments beyond that.
SCATTERS = ((0, 0.03), (0, 0.15), (0, 0.5), (0.3, 0.03), (0.3, 0.15))
NO_EFFECT_ANYWHERE = 0.2  # The prior probability that a variant is the default under another name.
# That a segment is an exception with a usual effect of its own, with a large one, or with none.
EXCEPTIONS = np.array([0.2, 0.05, 0.2])
PRIOR_SEGMENTS = 4  # What those shares count for. Among more segments they shrink, unless exceptions are found.
MOST_VALUES = 30  # An attribute with more values shares no effect, as the cost grows with the cube of their number.


@dataclass(frozen=True)
class Pooled:
    """Tables of segment by variant."""

    no_effect: Floats
    mean: Floats  # Like the next two, supposing that there is an effect.
    variance: Floats
    shared: Floats  # The standard deviation that comes from effects which segments share.


def shared_effects(setup: Setup) -> Floats:
    """Segment by effect: one that all segments have, and one for each value of each attribute."""
    values = np.indices(setup.shape).reshape(len(setup.shape), setup.segments)
    attributes = [np.eye(size)[value] for size, value in zip(setup.shape, values, strict=True) if size <= MOST_VALUES]
    return np.hstack([np.ones((setup.segments, 1)), *(each for each in attributes if 1 < each.shape[1] < len(each))])


def pool(setup: Setup, measured: Floats, noise: Floats) -> Pooled:
    """Each cell's prior is a mixture: what the other segments suggest, or one of the three exceptions."""
    suggested, own_variance, shared_variance, fit = _from_other_segments(shared_effects(setup), measured.T, noise.T)
    prior_mean = np.stack([suggested, *np.zeros((3, *setup.table))])
    prior = np.stack(np.broadcast_arrays(own_variance + shared_variance, USUAL_EFFECT**2, LARGE_EFFECT**2, 0))
    likelihood = _log_density(measured - prior_mean, prior + noise)

    exceptions = EXCEPTIONS * min(1, PRIOR_SEGMENTS / setup.segments)
    weight = first_guess = np.append(1 - exceptions.sum(), exceptions)[:, None, None]
    for _ in range(10):  # Expectation-maximisation of the mixture's weights, again from the other segments alone.
        kind = softmax(np.log(weight) + likelihood, axis=0)
        weight = PRIOR_SEGMENTS * first_guess + (kind.sum(axis=1, keepdims=True) - kind).clip(0)
    with_exceptions = fit + (logsumexp(np.log(first_guess) + likelihood, axis=0) - likelihood[0]).sum(axis=0)
    nowhere = expit(logit(NO_EFFECT_ANYWHERE) + likelihood[-1].sum(axis=0) - with_exceptions)
    no_effect = nowhere + (1 - nowhere) * kind[-1]

    trust, kind = (prior / (prior + noise))[:-1], softmax((np.log(weight) + likelihood)[:-1], axis=0)
    mean, variance = _mixture(kind, prior_mean[:-1] + trust * (measured - prior_mean[:-1]), trust * noise)
    return Pooled(no_effect, mean, variance, kind[0] * (1 - trust[0]) * np.sqrt(shared_variance))


def _from_other_segments(design: Floats, measured: Floats, noise: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Leave-one-out predictions by ridge regression, averaged over the scatters by how well each fits.

    It is given variant by segment. It returns each cell's prediction, the variance of a segment's own part, that of
    the shared part, and per variant the log-likelihood.
    """
    scatters = [scatter for scatter in SCATTERS if design.shape[1] > 1 or not scatter[0]]
    fits, means, variances = [], [], []
    for by_attribute, own in scatters:
        scaled = design * np.append(USUAL_EFFECT, np.full(design.shape[1] - 1, by_attribute))
        weight = 1 / (noise + own**2)
        precision = (scaled.T * weight[:, None, :]) @ scaled + np.eye(design.shape[1])
        spread = scaled @ np.linalg.inv(precision)
        residual = measured - np.einsum("vsp,vp->vs", spread, (weight * measured) @ scaled)
        variance = (spread * scaled).sum(axis=2)
        leverage = variance * weight
        misfit = (weight * measured * residual - np.log(weight)).sum(axis=1)
        fits.append(-(misfit + np.linalg.slogdet(precision).logabsdet) / 2)
        means.append((measured - residual / (1 - leverage)).T)
        variances.append((variance / (1 - leverage)).T)
    weights = softmax(fits, axis=0)[:, None, :]
    mean, shared = _mixture(weights, np.array(means), np.array(variances))
    own_variance = np.tensordot([own**2 for _, own in scatters], weights, 1)
    return mean, own_variance, shared, logsumexp(fits, axis=0) - np.log(len(fits))


def _mixture(weight: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a mixture, whose parts lie along the first axis."""
    overall = (weight * mean).sum(axis=0)
    return overall, (weight * (variance + (mean - overall) ** 2)).sum(axis=0)


def _log_density(gap: Floats, variance: Floats) -> Floats:
    density: Floats = -(gap**2 / variance + np.log(variance)) / 2
    return density
