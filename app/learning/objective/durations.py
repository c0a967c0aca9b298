"""Objectives that need only a case's duration and outcome."""

from dataclasses import replace

import numpy as np

from app.learning.data.experience import Experience, Status
from app.learning.data.scale import RewardScale
from app.learning.objective.objective import Objective

MAY_YET_GO_WRONG = 0.25  # The share of the default's running cases that a guardrail allows to turn out badly.


def time_saved(scale: RewardScale) -> Objective:
    """The seconds by which a case ends before the horizon. A failed case saves none."""
    horizon = scale.far_tail
    return Objective(
        lambda rows: (horizon - rows.duration) * rows.completed,
        horizon,
        unfinished=0,
        counts_time=True,
        in_seconds=True,
    )


def guardrails(scale: RewardScale) -> dict[str, Objective]:
    """By the name of its flag. A case is worth 0 if it goes wrong in that way, and otherwise 1."""
    return {
        "fails_more": Objective(lambda rows: 1.0 - rows.failed, np.inf, unfinished=1, risk=MAY_YET_GO_WRONG),
        "gets_stuck": Objective(lambda rows: np.ones(len(rows)), scale.overdue, unfinished=0, risk=MAY_YET_GO_WRONG),
        "worse_tail": Objective(lambda rows: np.ones(len(rows)), scale.far_tail, unfinished=0, risk=MAY_YET_GO_WRONG),
    }


def punctuality(rows: Experience, deadline: float) -> tuple[Experience, Objective]:
    """The cases as if each late one had failed at the deadline and no other had, with the objective of not failing.

    A case is thus presumed to be on time until others have been seen to be late, however slow it is for the history.
    """
    is_late, ending = rows.duration > deadline, np.where(rows.running, Status.RUNNING, Status.COMPLETED)
    judged = replace(rows, duration=rows.duration.clip(max=deadline), status=np.where(is_late, Status.FAILED, ending))
    return judged, Objective(lambda cases: 1.0 - cases.failed, deadline, unfinished=1, risk=MAY_YET_GO_WRONG)
