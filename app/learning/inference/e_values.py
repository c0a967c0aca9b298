"""Evidence that may be looked at any number of times.

Where there is no lead, an e-value ever reaches 1 / α with probability α at most (Ville's inequality). Averages of
e-values are e-values, and so are products of independent ones. All are logarithms here, and leads are in standard
deviations of one case.
"""

import numpy as np
from scipy.special import log_ndtr

from app.learning.data.arrays import Floats, ratio

ERROR_RATE = 0.05  # Of ever claiming a false gain; again of ever naming a false winner, and of raising a false flag.
EXPECTED_LEAD = 0.35  # Proof comes soonest for leads of about this size.
ALL_ALIKE = 0.25  # The part of the stake that is bet on one lead in all segments.


def log_e_value(lead: Floats, variance: Floats) -> Floats:
    """The likelihood of a half-normal lead against that of none (Robbins's one-sided normal mixture)."""
    information = ratio(EXPECTED_LEAD**2, variance)
    score = lead * information / EXPECTED_LEAD / np.sqrt(1 + information)
    evidence: Floats = np.log(2) - np.log1p(information) / 2 + score**2 / 2 + log_ndtr(score)
    return evidence


def mean_lead(lead: Floats, variance: Floats, weight: Floats, unit: Floats) -> tuple[Floats, Floats]:
    """The weighted mean of the segments' leads and its variance, given in each segment's `unit`."""
    weight = ratio(weight, weight.sum(axis=0))
    mean_unit = np.sqrt((weight * unit**2).sum(axis=0))
    weight = weight * ratio(unit, mean_unit)
    return (weight * lead).sum(axis=0), (weight**2 * variance).sum(axis=0)


def log_e_anywhere(each: Floats, together: Floats) -> Floats:
    """Per variant, the evidence for a lead in some segment, from that of each segment and of all together.

    It averages the product of the segments' e-values over all sets of segments but the empty one, small sets most.
    """
    chance = 1 / max(len(each), 2)
    product, empty = np.logaddexp(np.log1p(-chance), np.log(chance) + each).sum(axis=0), len(each) * np.log1p(-chance)
    in_some = product + np.log(-np.expm1(empty - product).clip(max=-1e-300)) - np.log(-np.expm1(empty))
    evidence: Floats = np.logaddexp(np.log1p(-ALL_ALIKE) + in_some, np.log(ALL_ALIKE) + together)
    return evidence
