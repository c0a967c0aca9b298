"""Which variant to recommend in each segment, how sure that is, and what is proven."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.special import logsumexp

from app.learning.data.arrays import Bools, Floats, Ints, ratio
from app.learning.data.setup import Setup, Verdict
from app.learning.estimation.contrasts import Contrasts
from app.learning.estimation.posterior import Posterior
from app.learning.inference.e_values import ERROR_RATE, log_e_anywhere, log_e_value, mean_lead
from app.learning.inference.guardrails import Guardrails

NEEDLESS_SWITCH = 0.2  # The most that the chance of a switch gaining nothing may be, shared among the challengers.
SPARE_EVIDENCE = 2  # Proof is expected once the cases that have started promise this many times what it takes.


@dataclass(frozen=True)
class Grounds:
    """What proofs may rest on. Usually both are the segments' own contrasts."""

    for_winners: Contrasts
    for_a_gain: Sequence[tuple[Setup, Contrasts]] = ()  # Other comparisons, if the segments were found in the data.
    between_challengers: Contrasts | None = None  # If one was added, from the cases since.

    def beats(self, setup: Setup, chosen: Ints) -> Bools:
        """Per cell, whether the segment's chosen variant is proven to beat this one."""
        evidence = _log_evidence_of_lead(self.for_winners, chosen)
        if self.between_challengers:
            both = setup.challengers[chosen][:, None] & setup.challengers
            evidence = np.where(both, _log_evidence_of_lead(self.between_challengers, chosen), evidence)
        return np.greater_equal(evidence, np.log(np.prod(setup.table) / ERROR_RATE))

    def prove_a_gain(self, setup: Setup, chosen: Bools) -> bool:
        return self._evidence(setup, chosen, _sure_lead) >= 1 / ERROR_RATE

    def promise_a_proof(self, setup: Setup, eligible: Bools) -> bool:
        """Whether the cases that have started will prove a gain, if they go on as they have so far."""
        return self._evidence(setup, eligible, _eventual_lead) >= SPARE_EVIDENCE / ERROR_RATE

    def _evidence(self, setup: Setup, counted: Bools, lead: Callable[[Contrasts, int], tuple[Floats, Floats]]) -> float:
        if not self.for_a_gain:
            return _gain_evidence(setup, self.for_winners, *lead(self.for_winners, setup.default), counted)
        anywhere, evidence = counted.any(axis=0, keepdims=True), []
        for own, contrasts in self.for_a_gain:
            # A comparison of other variants than the experiment's has left out those that must not count.
            counts = anywhere if own.variants == setup.variants else own.challengers[None]
            evidence.append(_gain_evidence(own, contrasts, *lead(contrasts, own.default), counts))
        return fmean(evidence)


def judge(
    setup: Setup, grounds: Grounds, posterior: Posterior, guardrails: Guardrails, *, changes: int, provable: bool
) -> Verdict:
    segments = np.arange(setup.segments)
    # An e-value that has crossed its threshold once is proof for good, unless a variant has changed since.
    standing = setup.previous if setup.previous and changes <= setup.previous.changes else None
    upheld = _upheld(setup, posterior, guardrails, standing)
    is_likely = posterior.beats_default(setup) >= 1 - NEEDLESS_SWITCH / (len(setup.variants) - 1)
    worthy = (is_likely | upheld) & guardrails.may_win
    recommended = np.where(worthy.any(axis=1), np.where(worthy, posterior.mean, -np.inf).argmax(axis=1), setup.default)
    chosen = np.equal(recommended[:, None], np.arange(len(setup.variants)))

    proven = provable and bool(worthy.any()) and (bool(upheld.any()) or grounds.prove_a_gain(setup, chosen))

    beats = grounds.beats(setup, recommended)
    # A flagged rival gets no more traffic to be beaten with. Its flag is the proof, unless it also earns more.
    has_earned = beats.any(axis=1) | (posterior.mean.argmax(axis=1) == recommended)
    has_rivals = (setup.challengers & ~setup.is_retired).any()  # Retiring a variant proves nothing about it.
    wins = (beats | guardrails.flagged | chosen).all(axis=1) & has_earned & (has_rivals | beats.any(axis=1))
    if standing:
        wins |= standing.winner == recommended
    wins &= (np.where(guardrails.flagged, -np.inf, posterior.mean).argmax(axis=1) == recommended) & provable
    return Verdict(
        recommended=recommended,
        confidence=posterior.chance_of_best(setup, guardrails.may_win)[segments, recommended],
        winner=np.where(wins & (proven | (recommended == setup.default)), recommended, -1),
        proven=proven,
        changes=changes,
    )


def _log_evidence_of_lead(contrasts: Contrasts, chosen: Ints) -> Floats:
    """A proof must hold even if the variant's cases never end at the ages that nobody has seen yet."""
    lead = contrasts.effect[:, :, None] - contrasts.effect[:, None, :] - contrasts.at_stake
    own, unit = (np.arange(len(chosen)), chosen), contrasts.deviation[:, None]
    return log_e_value(lead[own] / unit, contrasts.variance[own] / unit**2)


def _upheld(setup: Setup, posterior: Posterior, guardrails: Guardrails, standing: Verdict | None) -> Bools:
    """The switches under an earlier proof that are still likely right, and the best one until it is clearly wrong."""
    if not (standing and standing.proven):
        return np.zeros(setup.table, np.bool_)
    covered = np.equal(standing.recommended[:, None], np.arange(len(setup.variants))) & setup.challengers
    covered &= guardrails.may_win[covered].all()  # The proof may have rested on the very switch that is now barred.
    ahead = posterior.ahead_if_different(setup) * covered
    return covered & ((posterior.beats_default(setup) >= 0.5) | (ahead >= max(ahead.max(), ERROR_RATE)))


def _sure_lead(contrasts: Contrasts, default: int) -> tuple[Floats, Floats]:
    return contrasts.effect - contrasts.at_stake[:, :, default], contrasts.variance[:, :, default]


def _eventual_lead(contrasts: Contrasts, default: int) -> tuple[Floats, Floats]:
    return contrasts.effect / contrasts.revealed, contrasts.eventual_variance[:, :, default]


def _gain_evidence(setup: Setup, contrasts: Contrasts, lead: Floats, variance: Floats, counted: Bools) -> float:
    """The e-value against no variant beating the default anywhere. Only the `counted` cells can raise it."""
    unit = contrasts.deviation[:, None]
    lead, variance = lead / unit, variance / unit**2
    each = log_e_value(lead, variance).clip(max=np.where(counted, np.inf, 0))
    together = log_e_value(*mean_lead(lead, variance, ratio(contrasts.revealed, variance), unit))
    by_variant = log_e_anywhere(each, together.clip(max=np.where(counted.any(axis=0), np.inf, 0)))[setup.challengers]
    return float(np.exp(min(logsumexp(by_variant), 100)) / len(by_variant))
