"""Whether the cases that still run can change a final proposal, and for about how long they could."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.learning.advice import Advice
from app.learning.data.arrays import Bools, Floats
from app.learning.data.experience import Experience, Status
from app.learning.data.metric import LARGEST
from app.learning.data.rules import ONE_RULE, first_match
from app.learning.data.sample import GOLDEN
from app.learning.data.setup import Setup, Verdict

STILL_RUNNING = np.array([0.7, 0.45, 0.3, 0.18, 0.1, 0.04, 0.01])  # The forecast tries the times when so many are left.

type Learner = Callable[[Setup, Experience], Verdict]


def time_to_wait(setup: Setup, rows: Experience, advice: Advice, learn: Learner) -> float:
    """Seconds until the recommendations can probably no longer change. It is 0 if they cannot change any more."""
    if rows.attributes is not None:  # The rules that were found stand in as declared segments.
        rows = replace(rows, segment=first_match(advice.rules, rows.attributes), attributes=None)
        setup = replace(setup, shape=(len(advice.rules),), is_number=(), policies={}, rules=ONE_RULE)
    stragglers = _Stragglers(replace(setup, previous=advice.verdict), rows, learn)
    if stragglers.are_harmless():
        return 0
    ends_in = stragglers.usual_remainder()
    patience = stragglers.patience()
    waits = np.quantile(np.append(ends_in[stragglers.running], patience), 1 - STILL_RUNNING).clip(max=patience)
    place = bisect_left(waits.tolist(), True, key=lambda wait: stragglers.after(wait, ends_in).are_harmless())
    return max(float(np.append(waits, patience)[place]), 1)


@dataclass(frozen=True)
class _Stragglers:
    setup: Setup
    rows: Experience
    learn: Learner

    @property
    def running(self) -> Bools:
        """The cases whose end is waited for."""
        return self.rows.running & (self.rows.batch > 0) & (self.rows.age < self._longest)

    @property
    def _longest(self) -> float:
        return max(self.setup.scale.longest, self.setup.deadline or 0)

    @property
    def _report_due_in(self) -> Floats:
        """Case by metric: for how much longer a missing report is waited for."""
        rows, waits = self.rows, [each.wait * bool(each.share or each.guardrail) for each in self.setup.metrics]
        is_missing = np.isnan(rows.reports(len(waits))) & (rows.completed & (rows.batch > 0))[:, None]
        due_in: Floats = (np.array(waits) - (rows.age - rows.duration)[:, None]).clip(0) * is_missing
        return due_in

    def patience(self) -> float:
        """Seconds after which nothing is waited for any more."""
        ends = (self._longest - self.rows.age)[self.running]
        return float(max(ends.max(initial=0), self._report_due_in.max(initial=0)))

    def are_harmless(self) -> bool:
        """Whether the recommendations stand however these cases turn out, and no proof is still to be had from them."""
        now = self.learn(self.setup, self.rows)
        outcomes = (self.learn(self.setup, self._ending(is_lucky)) for is_lucky in self._extremes(now))
        return all((then.recommended == now.recommended).all() and then.proven == now.proven for then in outcomes)

    def usual_remainder(self) -> Floats:
        """Per case, how much longer it would run if it were one of the history's cases that have reached its age."""
        scale, age = self.setup.scale, self.rows.age
        passed = np.interp(age, scale.quantiles, np.linspace(0, 1, len(scale.quantiles)))
        return (scale.duration_at(passed + (1 - passed) * (np.arange(len(age)) * GOLDEN % 1)) - age).clip(0)

    def after(self, wait: float, ends_in: Floats) -> _Stragglers:
        return replace(self, rows=self._later(wait, np.where(self.running, ends_in, np.inf)))

    def _extremes(self, verdict: Verdict) -> Iterator[Bools]:
        """Which cases turn out at their best, while all others turn out at their worst."""
        rows = self.rows
        is_default, is_rival = rows.variant == self.setup.default, rows.variant != verdict.recommended[rows.segment]
        yield is_rival
        # Segments borrow from each other, so one variant's luck in all of them is a case of its own.
        yield from (lucky for lucky in (is_default, ~is_default) if not np.array_equal(lucky, is_rival))

    def _ending(self, is_lucky: Bools) -> Experience:
        """A lucky case ends at once, with the best possible metrics. Any other never ends, or reports the worst."""
        rows = self._later(self.patience(), np.where(self.running & is_lucky, 0, np.inf))
        if rows.metrics is None:
            return rows
        is_high = np.equal(is_lucky[:, None], [each.higher_is_better for each in self.setup.metrics])
        is_due = (self._report_due_in > 0) | self.running[:, None]
        return replace(rows, metrics=np.where(is_due, np.where(is_high, LARGEST, -LARGEST), rows.metrics))

    def _later(self, wait: float, ends_in: Floats) -> Experience:
        rows = self.rows
        duration = np.where(rows.running, rows.age + np.minimum(ends_in, wait), rows.duration)
        status = np.where(rows.running & (ends_in <= wait), Status.COMPLETED, rows.status)
        return replace(rows, age=rows.age + wait, duration=duration, status=status)
