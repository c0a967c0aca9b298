"""The one estimate from which all advice follows: each variant's effect on an objective."""

from dataclasses import dataclass, replace

import numpy as np

from app.learning.data.arrays import Bools, Floats
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.estimation.blocks import Blocks
from app.learning.estimation.change import find_changes
from app.learning.estimation.contrasts import Contrasts, GroupedSetup, fit_contrasts
from app.learning.objective.objective import Objective

MOST_CHANGES = 3


@dataclass(frozen=True)
class Effects:
    rows: Experience  # The cases that count: each variant's since it last changed.
    blocks: Blocks
    contrasts: Contrasts
    outdated: Bools  # Per case that was given: it was set aside.
    changed: Bools  # Per cell: earlier cases were set aside.
    recheck: Floats  # Per variant: the cases that it would take to tell whether it has changed lately.

    @classmethod
    def of(cls, setup: Setup, rows: Experience, objective: Objective) -> Effects:
        """From all of these cases, with no search for a change."""
        blocks, changed = Blocks.of(setup, rows), np.zeros(setup.table, np.bool_)
        contrasts = fit_contrasts(setup, rows, blocks, objective)
        return cls(rows, blocks, contrasts, np.zeros(len(rows), np.bool_), changed, np.zeros(len(setup.variants)))


def estimate_effects(
    setup: Setup,
    rows: Experience,
    objective: Objective,
    *,
    explained: Floats | float = 0,
    outdated: Bools | bool = False,
    must_reverse: bool = False,
) -> Effects:
    """`explained` is a part of each case's worth whose cause is known, and which must not be taken for a change.

    The `outdated` cases ran before a change that another objective has shown.
    """
    if isinstance(setup, GroupedSetup):  # A change shows only among cases that ran side by side.
        return Effects.of(setup, rows, objective)
    explained, outdated = np.broadcast_to(explained, len(rows)), np.full(len(rows), outdated)
    for found in range(MOST_CHANGES + 1):
        kept = np.flatnonzero(~outdated)
        effects = Effects.of(setup, rows[kept] if outdated.any() else rows, objective)
        changes = find_changes(
            setup, effects.rows, effects.blocks, effects.contrasts, explained[kept], must_reverse=must_reverse
        )
        if found == MOST_CHANGES or not changes.outdated.any():
            break
        outdated[kept] = changes.outdated
    return replace(effects, outdated=outdated, changed=setup.total(rows, outdated) > 0, recheck=changes.recheck)
