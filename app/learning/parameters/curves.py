"""Smooth curves of reward against a parameter's value: one per segment, shared as far as segments behave alike.

The curves are Gaussian processes of a few terms. How large and how smooth they are, and how far segments differ, is
not known, so a few cases are weighed by how well they fit.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from app.learning.data.arrays import Floats, Ints, sum_by

POINTS, TERMS = 101, 8
PLACES = np.linspace(0, 1, POINTS)
SIZES = (0.035, 0.08, 0.18)  # A curve's standard deviation, in reward.
FALLS = (1.5, 2.2)  # How fast the finer terms fade: rough or smooth.
# How far attributes' values and single segments depart from the common curve, and how likely that is.
DEPARTURES = ((0.0, 0.0, 0.4), (0.0, 0.4, 0.15), (0.0, 2.0, 0.15), (1.0, 0.0, 0.2), (1.0, 0.4, 0.1))
MOST_SHARED = 48  # Curves that are solved jointly, at a cubic cost.
DRAWS, MOST_CURVES = 600, 60_000  # Many segments get fewer draws each.


def _basis() -> Floats:
    """Point by term: the main shapes of a Matérn process without its level, each with a mean square of 1."""
    distance = 5**0.5 * np.abs(PLACES[:, None] - PLACES) / 0.5
    centring = np.eye(POINTS) - 1 / POINTS
    shapes = np.linalg.eigh(centring @ ((1 + distance + distance**2 / 3) * np.exp(-distance)) @ centring)[1]
    shapes = shapes[:, : -TERMS - 1 : -1]
    return np.asarray(shapes * np.sign(shapes[0]) * POINTS**0.5)


BASIS = _basis()


@dataclass(frozen=True)
class Curves:
    effect: float  # The probability that the curves are not all flat.
    terms: Floats  # Draw by segment by term, supposing they are not. Times `BASIS.T` these are curves.


@dataclass(frozen=True)
class _Fit:
    log_weight: float
    prior: Floats  # Per term: its standard deviation. Everything below is in these units.
    own: float
    design: Floats
    mean: Floats  # Of the shared curves.
    root: Floats  # The Cholesky factor of their precision.
    axes: Floats  # With `strength`, each segment's precision as eigenvectors and eigenvalues.
    strength: Floats
    pull: Floats  # Along those axes.


def nearest(places: Floats) -> Ints:
    return np.asarray(np.rint(places.clip(0, 1) * (POINTS - 1)), np.int64)


def fit_curves(
    design: Floats, segment: Ints, contrast: Floats, residual: Floats, precision: Floats, rng: np.random.Generator
) -> Curves:
    """`contrast` is instance by term; `residual` is in units that make `precision` times the true effect its mean."""
    shape = (len(design),)
    pull = np.stack([sum_by(segment, term * residual, shape) for term in contrast.T], axis=1)
    weighted = contrast.T * precision
    information = np.array([[sum_by(segment, a * b, shape) for a in weighted] for b in contrast.T]).transpose(2, 0, 1)
    fits = _fit_all(design[:, :MOST_SHARED], information, pull)

    log_weights = np.array([fit.log_weight for fit in fits])
    log_odds = np.logaddexp.reduce(log_weights)
    counts = rng.multinomial(min(DRAWS, MOST_CURVES // len(design)), np.exp(log_weights - log_odds) * (1 - 1e-9))
    terms = np.concatenate([_draw(fit, count, rng) for fit, count in zip(fits, counts.tolist(), strict=True) if count])
    return Curves(float(np.exp(log_odds - np.logaddexp(0, log_odds))), terms)


def _fit_all(design: Floats, information: Floats, pull: Floats) -> list[_Fit]:
    """Each weight is relative to flat curves, which are as likely beforehand as all of these together."""
    segments, shared = design.shape
    cases = [case for case in DEPARTURES if (shared > 1 or not case[0]) and (segments > 1 or not case[1])]
    total = sum(chance for *_, chance in cases) * len(SIZES) * len(FALLS)
    fits = []
    for fall in FALLS:
        shape = np.maximum(np.arange(1.0, TERMS + 1), 1.5) ** -fall
        shape /= np.linalg.norm(shape)
        unit_strength, axes = np.linalg.eigh(information * shape * shape[:, None])
        unit_pull = np.einsum("sij,si->sj", axes, pull * shape)
        for size, (by_attribute, own, chance) in product(SIZES, cases):
            # However it is split between the common curve and departures, the whole keeps its size.
            common = size / np.sqrt(1 + by_attribute**2 + own**2)
            strength, along = unit_strength.clip(0) * common**2, unit_pull * common
            used = design * np.append(1, np.full(shared - 1, by_attribute)) if by_attribute else design[:, :1]
            log_fit, mean, root = _fit_shared(used, axes, strength, along, own)
            log_weight = log_fit + np.log(chance / total)
            fits.append(_Fit(log_weight, shape * common, own, used, mean, root, axes, strength, along))
    return fits


def _fit_shared(
    design: Floats, axes: Floats, strength: Floats, pull: Floats, own: float
) -> tuple[float, Floats, Floats]:
    """The shared curves' posterior, with each segment's own curve integrated out."""
    (segments, shared), widening = design.shape, 1 + own**2 * strength
    left = (axes * (strength / widening)[:, None, :]) @ axes.transpose(0, 2, 1)
    pairs = (design[:, :, None] * design[:, None, :]).reshape(segments, -1)
    joint = (pairs.T @ left.reshape(segments, -1)).reshape(shared, shared, TERMS, TERMS)
    precision = joint.transpose(0, 2, 1, 3).reshape(shared * TERMS, -1) + np.eye(shared * TERMS)
    shared_pull = (design.T @ np.einsum("sij,sj->si", axes, pull / widening)).ravel()
    root, mean = np.linalg.cholesky(precision), np.linalg.solve(precision, shared_pull)
    own_fit = (own**2 * pull**2 / widening - np.log(widening)).sum()
    return float((own_fit + shared_pull @ mean) / 2 - np.log(root.diagonal()).sum()), np.asarray(mean), np.asarray(root)


def _draw(fit: _Fit, count: int, rng: np.random.Generator) -> Floats:
    effects = fit.mean + np.linalg.solve(fit.root.T, rng.standard_normal((len(fit.mean), count))).T
    shared = (fit.design @ effects.reshape(count, -1, TERMS)).transpose(1, 0, 2)
    variance = (fit.own**2 / (1 + fit.own**2 * fit.strength))[:, None, :]
    own = variance * (fit.pull[:, None, :] - fit.strength[:, None, :] * (shared @ fit.axes))
    own += np.sqrt(variance) * rng.standard_normal(own.shape)
    return np.asarray(fit.prior * (shared + own @ fit.axes.transpose(0, 2, 1))).transpose(1, 0, 2)
