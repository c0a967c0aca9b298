"""What a variant stands to gain once the later steps have finished learning.

Without it, a variant would be starved while a later step still tries bad choices after it, and that step would then
never get the cases to learn better.
"""

from collections.abc import Sequence

import numpy as np

from app.learning.data.arrays import Floats, ratio, sum_by
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.estimation.effects import Effects
from app.learning.later.step import LaterStep
from app.learning.later.thinning import LATER_EFFECT, USUAL_VARIANCE
from app.learning.later.transitions import transitions
from app.learning.objective.metrics import reward

STILL_TRIED = 0.1  # Of an even share. A later variant that gets less is taken to be given up.


def prospects(setup: Setup, steps: Sequence[LaterStep], replayed: Experience) -> Floats:
    """Per variant, the reward between the later steps' best choices and their policies, by the replay's transitions."""
    gain = np.zeros(len(setup.variants))
    residuals = Effects.of(setup, replayed, reward(setup, replayed)).contrasts.residuals
    for index, step in enumerate(steps):
        pairs = transitions(replayed, residuals.value, index, step.policy.shape[1])
        reached, shape = pairs.next_state >= 0, (len(setup.variants), *step.policy.shape)
        group = np.ravel_multi_index(
            (pairs.action[reached], pairs.next_state[reached], pairs.next_action[reached]), shape
        )
        cases, lead, worth = (
            sum_by(group, values, shape) for values in (None, pairs.advantage[reached], residuals.revealed[reached])
        )
        # Each next action's value, against that of its next state and shrunk towards it.
        lead -= worth * ratio(lead.sum(axis=2, keepdims=True), worth.sum(axis=2, keepdims=True))
        worth += USUAL_VARIANCE / LATER_EFFECT**2
        value, is_tried = lead / worth, step.policy * shape[2] >= STILL_TRIED
        best = np.where(is_tried, value, -np.inf).max(axis=2)
        open_gain = (step.policy * is_tried * (best[:, :, None] - value)).sum(axis=2)
        visits = cases.sum(axis=2)
        settled = visits.sum(axis=1) + np.bincount(pairs.action[pairs.done], minlength=shape[0])
        gain += ratio((visits * open_gain).sum(axis=1), settled)
    return gain
