"""Instances paired with a later decision of their own case.

Both decisions are stored in one slot of the replay. A pair therefore cannot span two cases or the ring's seam, and
it is overwritten as a whole.
"""

from dataclasses import dataclass

import numpy as np

from app.learning.data.arrays import Bools, Floats, Ints
from app.learning.data.experience import Experience


@dataclass(frozen=True)
class Transitions:
    """States are segments and actions are variants. The next ones are -1 unless the case has reached the step."""

    state: Ints
    action: Ints
    next_state: Ints
    next_action: Ints
    advantage: Floats  # The whole case's reward, against what is usual for its state and action so far.
    done: Bools  # The case ended without the step.


def transitions(rows: Experience, advantage: Floats, step: int, later_variants: int) -> Transitions:
    assert rows.later is not None
    cell = rows.later[:, step]
    next_state, next_action = np.where(cell >= 0, np.divmod(cell, later_variants), -1)
    return Transitions(rows.segment, rows.variant, next_state, next_action, advantage, done=(cell < 0) & ~rows.running)
