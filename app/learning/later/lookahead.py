"""An experiment's instances, seen in the light of what its later steps will now do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.learning.data.arrays import Floats, ratio
from app.learning.data.experience import Experience, Status
from app.learning.data.setup import Setup, Verdict
from app.learning.estimation.posterior import Posterior
from app.learning.inference.guardrails import Guardrails, check_guardrails
from app.learning.later.prospects import prospects
from app.learning.later.step import UNRECORDED, LaterStep
from app.learning.later.thinning import LATER_EFFECT, thin

CAUTION = 2.0  # A winner must lead by this many times what the later steps may yet change.
FRESH_START = 50  # Recorded cases of a variant that must have ended before its unrecorded faults are forgiven.


@dataclass(frozen=True)
class Lookahead:
    """Without later steps, its methods change nothing."""

    steps: Sequence[LaterStep]
    rows: Experience  # The cases that count.
    left_out: Floats  # Per segment, the share that does not; NaN without cases.
    gain: Floats  # Segment by variant: the reward that the later steps may add by learning.
    mismatch: Floats  # Per variant: the reward that hangs on later choices which its cases have not met.
    early_faults: Guardrails | None = None  # Those that no later policy can mend.

    def raise_posterior(self, setup: Setup, posterior: Posterior) -> Posterior:
        """The later steps may get there or not, so half counts. A final decision rests on what they do today."""
        return posterior.raised(setup, self.gain / 2 * (not setup.final), np.hypot(self.gain / 2, self.mismatch))

    def with_early_faults(self, guardrails: Guardrails) -> Guardrails:
        flags, overall_only = dict(guardrails.flags), dict(guardrails.overall_only)
        if early := self.early_faults:
            for name, flag in early.flags.items():
                overall_only[name] = np.where(flags[name], overall_only[name], early.overall_only[name])
                flags[name] = flags[name] | flag
        return replace(guardrails, flags=flags, overall_only=overall_only)

    def lasting(self, verdict: Verdict, posterior: Posterior) -> Verdict:
        """Takes back a winner that a rival may overtake once the later steps have learned, flagged or not."""
        if not self.early_faults:
            return verdict
        segments, at_stake = np.arange(len(verdict.winner)), (self.gain + self.mismatch) * ~self.early_faults.flagged
        may_overtake = (CAUTION * at_stake > posterior.lead[segments, verdict.winner]) & (at_stake > 0)
        may_overtake[segments, verdict.winner] = False
        return replace(verdict, winner=np.where(may_overtake.any(axis=1), -1, verdict.winner))

    def remark(self, segment: int) -> str:
        if np.isnan(left_out := self.left_out[segment]):
            return ""
        aside = f"; to match them, {left_out:.0%} of cases are set aside" if left_out >= 0.01 else ""
        return f" This assumes today's choices in {' and '.join(step.name for step in self.steps)}{aside}."


def look_ahead(setup: Setup, steps: Sequence[LaterStep], rows: Experience, replayed: Experience) -> Lookahead:
    if not steps or not len(rows):
        return Lookahead(steps, rows, np.full(setup.segments, np.nan), np.zeros(setup.table), np.zeros(1))
    kept, mismatch = thin(setup, steps, rows)
    left_out = 1 - ratio(setup.total(kept).sum(axis=1), setup.total(rows).sum(axis=1), np.nan)
    gain = np.broadcast_to(prospects(setup, steps, replayed), setup.table)
    return Lookahead(steps, kept, left_out, gain, LATER_EFFECT * mismatch, _early_faults(setup, steps, rows))


def _early_faults(setup: Setup, steps: Sequence[LaterStep], rows: Experience) -> Guardrails:
    """The guardrails over all cases, as if each of a challenger's had ended well on reaching a later step."""
    assert rows.later is not None
    unrecorded, was_usual = rows.later == UNRECORDED, np.array([step.usual is not None for step in steps])
    recorded = np.bincount(rows.variant, ~unrecorded.any(axis=1) & ~rows.running)
    # Adding a later experiment must not by itself put a variant that fails back into traffic.
    forgiven = unrecorded & (~was_usual | (recorded >= FRESH_START)[rows.variant, None])
    excused = ((rows.later >= 0) | forgiven).any(axis=1) & (rows.variant != setup.default)
    status, duration = np.where(excused, Status.COMPLETED, rows.status), rows.duration * ~excused
    return check_guardrails(setup, replace(rows, status=status, duration=duration), gaps=[])
