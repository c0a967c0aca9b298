"""Each variant's effect with everyone on it, from a comparison of whole windows.

The result has the form of the learner's usual estimate, so the posterior, the proof and the guardrails are the usual
ones. Only its errors differ: they come from how much the windows scatter, since a window's cases share their luck.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from app.learning.capacity.ledger import Ledger, windows_of
from app.learning.capacity.rota import round_of
from app.learning.data.arrays import Floats, Ints, ratio, sum_by
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.estimation.blocks import Blocks
from app.learning.estimation.contrasts import RIDGE, Contrasts, GroupedSetup, fit_contrasts
from app.learning.objective.objective import Objective

ROUNDS_IN_BLOCK = 4  # A block's level costs the information of one window, and a longer one follows the seasons less.
SHARED_LUCK = 0.02  # The least share of a case's variance in failures and metrics that its whole window has in common.
AMPLIFIED = 2  # A queue turns a small change in work into a large one in time, so effects are expected to be larger.
CARRIED_DOUBT = 0.5  # The standard deviation of the allowance for carry-over, as a share of that allowance.
TAILS = ndtr(-4), ndtr(-1.96)  # Between these chances, a normal error is widened until it is as likely as Student's.


@dataclass(frozen=True, kw_only=True)
class WindowSetup(GroupedSetup):
    """It has one segment."""

    ledger: Ledger

    def compare(self, rows: Experience, objective: Objective) -> Contrasts:
        by_case = Setup(**{name: value for name, value in vars(self).items() if name != "ledger"})
        return _window_contrasts(by_case, self.ledger, rows, objective)


def _window_contrasts(setup: Setup, ledger: Ledger, rows: Experience, objective: Objective) -> Contrasts:
    block = np.unique(_block_of(setup, windows_of(rows)), return_inverse=True)[1]
    blocks = Blocks(block, block, np.zeros(block.max(initial=-1) + 1, np.int64), np.ones(len(rows)))
    usual = fit_contrasts(setup, rows, blocks, objective)
    # Failures and metrics count from the first case on. Whatever hangs on waiting needs complete windows.
    is_about_time = objective.counts_time or np.isfinite(objective.horizon)
    counted = ledger.is_complete[windows_of(rows)] | (not is_about_time)
    if objective.counts_time:
        rows = ledger.levelled(setup, rows[counted])
        worth, exposure = objective.worth(rows), ledger.exposure
    else:
        age = objective.lag + (objective.horizon if is_about_time else setup.scale.duration_at(0.9))
        rows, exposure = rows[counted & rows.mature(float(age))], ledger.served
        worth = np.where(
            rows.running | (rows.duration > objective.horizon), objective.unfinished, objective.worth(rows)
        )
    numbers, window, cases = np.unique(windows_of(rows), return_inverse=True, return_counts=True)
    # Carry-over shrinks a lead but does not turn it, so the reward and its proof can do without this estimate.
    carried = ledger.carried[numbers] * objective.in_seconds
    means = sum_by(window, worth, cases.shape) / cases - carried
    # A window with more arrivals is slower under any variant, and that part of its luck can be taken out.
    busy = np.log(cases) * is_about_time
    fit = _Fit(np.column_stack([exposure[numbers] * setup.challengers, busy]), means, cases, _block_of(setup, numbers))

    weights = fit.weights[:-1]
    effect, case_variance = weights @ means, usual.deviation[0] ** 2
    squares = (weights[:, None] - weights) ** 2  # Variant by rival by window.
    least = case_variance * (1 / cases + SHARED_LUCK * (not is_about_time))
    variance = np.maximum(squares @ fit.scatter, squares @ least)
    is_known = fit.is_determined[:-1] | ~setup.challengers
    if is_about_time:
        freedom = ratio(squares.sum(axis=2) ** 2, (squares**2).sum(axis=2)) * fit.free_share  # Satterthwaite.
        is_known &= (freedom[setup.default] >= 1) | ~setup.challengers
        variance *= _widening(ratio(effect[:, None] - effect, np.sqrt(variance)), freedom.clip(1))
    variance += (CARRIED_DOUBT * (weights[:, None] - weights) @ carried) ** 2
    unknown = ~is_known * case_variance / RIDGE
    variance = ((variance + unknown[:, None] + unknown) * (1 - np.eye(len(effect))))[None]
    return replace(
        usual,
        deviation=AMPLIFIED * usual.deviation,
        unexplained=np.ones(1),
        effect=(effect * is_known)[None],
        variance=variance,
        revealed=np.ones(setup.table),
        default_ended=np.ones(setup.table),
        at_stake=np.zeros_like(variance),
        eventual_variance=variance,
        residuals=replace(usual.residuals, revealed=usual.residuals.revealed * is_known[setup.challengers].any()),
    )


class _Fit:
    """Weighted least squares of the windows' means, as a level per block plus an effect per variant."""

    def __init__(self, exposure: Floats, means: Floats, cases: Ints, block: Ints) -> None:
        part = cases / np.bincount(block, cases)[block]

        def beside_block(values: Floats) -> Floats:
            return values - np.bincount(block, part * values)[block]

        design = np.array([beside_block(column) for column in exposure.T])
        inverse = np.linalg.inv((design * cases) @ design.T + RIDGE * np.eye(len(design)))
        self.is_determined = np.diag(inverse) < 1  # It has met the default with a case's worth of information.
        self.weights = inverse @ (design * cases)  # Variant by window: an effect is this sum of the means.
        free = (1 - part - (self.weights * design).sum(axis=0)).round(6).clip(0)
        self.free_share = ratio(free.sum(), len(free))
        # Each window's own variance, as the variants' windows may scatter very differently (the HC2 estimate).
        self.scatter = ratio((beside_block(means) - self.weights @ means @ design) ** 2, free)


def _widening(score: Floats, freedom: Floats) -> Floats:
    """The factor for a variance that only a few windows have shown."""
    tail = stdtr(freedom, -np.abs(score)).clip(*TAILS)
    factor: Floats = (stdtrit(freedom, tail) / ndtri(tail)) ** 2
    return factor


def _block_of(setup: Setup, window: Ints) -> Ints:
    return np.maximum(round_of(window, len(setup.variants)) - 1, 0) // ROUNDS_IN_BLOCK
