"""Flags for variants that clearly do harm, by the same model and the same kind of proof as a gain."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.learning.data.arrays import Bools, Floats, ratio
from app.learning.data.experience import Experience
from app.learning.data.metric import FLAG_PREFIX
from app.learning.data.setup import Setup
from app.learning.estimation.contrasts import Contrasts
from app.learning.estimation.effects import estimate_effects
from app.learning.estimation.reporting_gaps import NOTABLE_GAP
from app.learning.inference.e_values import ERROR_RATE, log_e_value, mean_lead
from app.learning.objective import durations
from app.learning.objective.metrics import metric_rank

TOLERATED = 0.01  # The excess of harmed cases, as a share of all, that raises no flag.
SUSPECT = 0.25  # A metric or a deadline makes a variant suspect once it would be flagged at this error rate.
RULED_OUT = 0.06  # The default stays a control until an excess of this size is two standard errors away.
MISSES_DEADLINE, TURNED_WORSE = "misses_deadline", "turned_worse"


@dataclass(frozen=True)
class Guardrails:
    """Tables of segment by variant."""

    flags: dict[str, Bools]  # By name, such as fails_more or metric:cost.
    overall_only: dict[str, Bools]  # The flag is proven over all segments together, but not by this one's cases.
    suspects: dict[str, Bools]  # By flag: it looks worse short of proof, or lacks reports that might show it.
    unsettled: Bools  # Harm to a metric or to the deadline is not ruled out yet.
    outdated: Bools  # Per case, not per cell: it ran before its variant began or ceased to fail or get stuck.
    retired: Bools

    @cached_property
    def flagged(self) -> Bools:
        """A retired variant has no flags of its own, but is barred in the same way."""
        return np.any([self.retired, *self.flags.values()], axis=0)

    @cached_property
    def suspect(self) -> Bools:
        return np.any([np.zeros_like(self.unsettled), *self.suspects.values()], axis=0) & ~self.flagged

    @cached_property
    def may_win(self) -> Bools:
        return ~self.flagged & ~self.suspect

    def with_holdout(self, setup: Setup, reward: Contrasts) -> Guardrails:
        """Also flags a variant that has earned clearly less than the default since the decision."""
        flag, overall = _Harm(setup, reward).proven(ERROR_RATE)
        return replace(
            self, flags=self.flags | {TURNED_WORSE: flag}, overall_only=self.overall_only | {TURNED_WORSE: overall}
        )


def check_guardrails(setup: Setup, rows: Experience, gaps: list[Floats]) -> Guardrails:
    """`gaps` has each metric's gap in reporting, or nothing if the metrics are to be left out."""
    objectives = durations.guardrails(setup.scale) if setup.guardrails else {}
    guarded = [index for index in range(len(gaps)) if setup.metrics[index].guardrail]
    error_rate = ERROR_RATE / max(len(objectives) + len(guarded) + (setup.deadline is not None), 1)
    flags, overall_only, suspects, unsettled = {}, {}, {}, np.zeros(setup.table, np.bool_)
    outdated = np.zeros(len(rows), np.bool_)
    for name, objective in objectives.items():
        effects = estimate_effects(setup, rows, objective)
        flags[name], overall_only[name] = _Harm(setup, effects.contrasts).proven(error_rate)
        outdated |= effects.outdated & (name != "worse_tail")  # Slow cases come and go with the season.
    if setup.deadline is not None:
        judged, on_time = durations.punctuality(rows, setup.deadline)
        harm = _Harm(setup, contrasts := estimate_effects(setup, judged, on_time).contrasts)
        flags[MISSES_DEADLINE], overall_only[MISSES_DEADLINE] = harm.proven(error_rate)
        suspects[MISSES_DEADLINE] = harm.proven(SUSPECT)[0]
        # A variant's quick cases say nothing of its slow ones, so all that run at unseen ages may yet be late.
        unsettled |= harm.is_possible(unseen=contrasts.at_stake[:, :, setup.default] / on_time.risk)
    for index in guarded:
        name, gap, objective = FLAG_PREFIX + setup.metrics[index].name, gaps[index], metric_rank(setup, rows, index)
        # Where the default reports less, it may be its bad values that are missing.
        harm = _Harm(setup, estimate_effects(setup, rows, objective).contrasts, excused=gap[:, [setup.default]])
        flags[name], overall_only[name] = harm.proven(error_rate)
        suspects[name] = harm.proven(SUSPECT)[0] | (gap - gap[:, [setup.default]] >= NOTABLE_GAP)
        unsettled |= harm.is_possible() & (objective.risk > 0 or objective.lag < setup.metrics[index].wait / 2)
    retired = np.broadcast_to(setup.is_retired, setup.table)
    flags = {name: flag & ~retired for name, flag in flags.items()}
    return Guardrails(flags, overall_only, suspects, unsettled & setup.challengers, outdated, retired)


class _Harm:
    """How much less than the default each variant is worth, for an objective that runs from 0 to 1."""

    def __init__(self, setup: Setup, contrasts: Contrasts, excused: Floats | float = 0) -> None:
        self._setup, self._unit = setup, contrasts.deviation[:, None]
        self._harm = -contrasts.effect / self._unit
        self._allowance = (TOLERATED + excused + contrasts.at_stake[:, setup.default]) / self._unit
        self._variance = contrasts.variance[:, setup.default] / self._unit**2
        self._weight = ratio(contrasts.revealed, self._variance)

    def proven(self, error_rate: float) -> tuple[Bools, Bools]:
        """The cells where it is, and those of them where only all segments together prove it."""
        excess, threshold = self._harm - self._allowance, np.log((len(self._setup.variants) - 1) / error_rate)
        if self._setup.segments == 1:
            return log_e_value(excess, self._variance) >= threshold, np.zeros(self._setup.table, np.bool_)
        here = log_e_value(excess, self._variance) >= threshold + np.log(2 * self._setup.segments)
        overall = log_e_value(*self._overall(excess)) >= threshold + np.log(2)
        # What is proven over all segments holds in each, unless its own cases would have shown it and do not.
        usual = np.average(self._harm * self._unit, axis=0, weights=self._weight + 1e-12)
        is_exempt = (usual * self._weight > 2) & (self._harm * self._unit < usual / 4)
        return here | (overall & ~is_exempt), overall & ~is_exempt & ~here

    def is_possible(self, unseen: Floats | float = 0) -> Bools:
        """Per variant: whether a notable harm is not ruled out yet."""
        excess, variance = self._overall(self._harm + (unseen - RULED_OUT) / self._unit)
        return (excess + 2 * np.sqrt(variance) > 0) | (self._weight.sum(axis=0) < 1 / RULED_OUT)

    def _overall(self, lead: Floats) -> tuple[Floats, Floats]:
        return mean_lead(lead, self._variance, self._weight, self._unit)
