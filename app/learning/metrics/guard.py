"""A metric as a guardrail. It has no say in the reward, so nothing else would keep up the comparison that it needs."""

from dataclasses import dataclass

import numpy as np

from app.learning.comparison import Blocks, Sums, clearly_worse
from app.learning.inputs import Bools, Experience, Setup, ratio
from app.learning.metrics.coverage import Coverage
from app.learning.metrics.metric import mid_ranks
from app.learning.metrics.reports import GIVEN_UP, reported_values
from app.learning.reward import Floats

# Excesses in rank, which for a yes-or-no metric are shares of instances: one that is tolerated, one to be ruled out.
MARGIN, RULED_OUT = 0.01, 0.06
SUSPECT_OVERALL, SUSPECT_IN_SEGMENT, CLEAR_BY = 2.5, 3.3, 2.0  # Standard errors.
CONTROL, CONTROL_IF_SUSPECT = 0.2, 0.5  # The default's least part of what it and the variant get together.


class Guard:
    """Compares ranks, so that it needs no history and no single huge value trips it."""

    def __init__(self, setup: Setup, index: int) -> None:
        self._setup, self._index, self.metric = setup, index, setup.metrics[index]
        self._badness, self._coverage = Sums(*np.zeros((3, *setup.table, 1))), Coverage(setup)
        self._reports = self._past_wait = 0

    def extend(self, rows: Experience) -> None:
        values = -self.metric.goodness(reported_values(rows, self._index))
        reported = ~np.isnan(values)
        self._reports += int(reported.sum())
        self._past_wait += int(rows.ended_for(self.metric.wait).sum())
        if not reported.any():
            return
        distinct, ranks = mid_ranks(values[reported])
        badness = np.zeros(len(rows))
        badness[reported] = ratio(ranks - ranks[0], np.ptp(ranks))[np.searchsorted(distinct, values[reported])]
        blocks = Blocks(rows, len(self._setup.variants))
        blocks.keep(~rows.failed)
        self._coverage.add(blocks, reported)
        blocks.keep(reported)
        blocks.add_to(self._badness, badness, badness, [self._setup.default])

    def flag(self, error_rate: float) -> Bools:
        return clearly_worse(self._excess(), error_rate, MARGIN)

    def suspect(self) -> Bools:
        """Segment by variant: it looks worse than the default short of proof, or lacks reports that might show it."""
        suspect = self._excess().noticeable(SUSPECT_OVERALL, SUSPECT_IN_SEGMENT, MARGIN)[:, :, 0]
        return suspect | (self._coverage.notable()[:, :, self._setup.default] > 0)

    def unsettled(self) -> Bools:
        """Per variant: a notable excess is not ruled out yet, and reports that could do so are to be expected."""
        lead, variance, weight = (each.sum(axis=(0, 2)) for each in vars(self._badness).values())
        is_expected = self._reports > 0 or self._past_wait < GIVEN_UP
        is_open: Bools = lead + CLEAR_BY * np.sqrt(variance + 1) > RULED_OUT * weight
        return is_open & is_expected

    def _excess(self) -> Sums:
        # Where the default reports less, it may be its bad values that are missing.
        hidden, seen = self._coverage.shortfall()[:, self._setup.default, :, None], self._badness
        return Sums(seen.lead - hidden * seen.weight, seen.variance, seen.weight)


@dataclass(frozen=True)
class Watch:
    """What the guards have yet to settle. Tables are segment by variant, and leave out what is flagged."""

    suspects: dict[str, Bools]  # By metric.
    suspect: Bools  # By any.
    control: Floats

    @classmethod
    def of(cls, setup: Setup, guards: list[Guard], flagged: Bools) -> Watch:
        watched = ~flagged & (np.arange(len(setup.variants)) != setup.default)
        suspects = {guard.metric.name: guard.suspect() & watched for guard in guards}
        suspect, unsettled = np.zeros((2, *setup.table), np.bool_)
        for guard in guards:
            suspect |= suspects[guard.metric.name]
            unsettled |= guard.unsettled() & watched
        return cls(suspects, suspect, np.where(suspect, CONTROL_IF_SUSPECT, CONTROL * unsettled))

    def keep_control(self, setup: Setup, allocation: Floats) -> Floats:
        """Leaves the default enough cases to compare with."""
        if not self.control.any():
            return allocation
        has = allocation[:, [setup.default]]
        needs = np.maximum(has, (self.control * (allocation + has)).max(axis=1, keepdims=True))
        return np.where(np.arange(len(setup.variants)) == setup.default, needs, allocation * ratio(1 - needs, 1 - has))
