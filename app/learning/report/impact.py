"""What following the recommendations gains over serving the default to all."""

from dataclasses import dataclass

import numpy as np

from app.learning.data.arrays import Floats
from app.learning.data.setup import Setup, Verdict
from app.learning.estimation.posterior import Posterior
from app.learning.report.evidence import Z_95


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


def time_saved_per_case(setup: Setup, time: Posterior, verdict: Verdict, started: Floats) -> Interval | None:
    """The mean over all cases, in seconds. None while the default is recommended everywhere, or without cases."""
    if (verdict.recommended == setup.default).all() or not started.any():
        return None
    traffic = started.sum(axis=1, keepdims=True) / started.sum()
    return mean_effect(setup, time, traffic * np.eye(len(setup.variants))[verdict.recommended])


def mean_effect(setup: Setup, effect: Posterior, served: Floats) -> Interval:
    """Per case, against serving the default to all. `served` has each cell's share of all cases."""
    own = (effect.variance[:, :, setup.default] - effect.shared**2).clip(0)
    shared, doubt = (
        (served * effect.shared).sum(),
        (served * effect.doubt[:, :, setup.default] * setup.challengers).sum(),
    )
    # Each segment's own error averages out. An error in what they share, or about the unseen ages, does not.
    margin = Z_95 * float(np.sqrt((served**2 * own).sum() + shared**2 + doubt**2))
    estimate = float((served * effect.mean).sum())
    return Interval(estimate, estimate - margin, estimate + margin)
