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
    """The mean over all cases, in seconds. None while the default is recommended everywhere."""
    if (verdict.recommended == setup.default).all():
        return None
    traffic, chosen = started.sum(axis=1) / started.sum(), (np.arange(setup.segments), verdict.recommended)
    shared, doubt = time.shared[chosen], time.doubt[*chosen, setup.default]
    own = (time.variance[*chosen, setup.default] - shared**2).clip(0)
    # Each segment's own error averages out. An error in what they share, or about the unseen ages, does not.
    margin = Z_95 * float(np.sqrt(traffic**2 @ own + (traffic @ shared) ** 2 + (traffic @ doubt) ** 2))
    estimate = float(traffic @ time.mean[chosen])
    return Interval(estimate, estimate - margin, estimate + margin)
