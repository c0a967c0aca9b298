"""Estimates the reward that an edited allocation would earn."""

from typing import TypedDict

import numpy as np

from app.experiments.allocations import Allocation, allocation_table
from app.experiments.parameters import edited_gaussians
from app.experiments.store import find_proposal
from app.fields import Input
from app.learning.data.arrays import Floats
from app.learning.report.what_if import expected_reward
from app.proposals.content import content_of, proposed_design, proposed_gaussians, proposed_table


class WhatIf(Input):
    allocation: Allocation


class EstimateView(TypedDict):
    """The mean reward per case, with its 95% interval."""

    reward: float | None
    low: float | None
    high: float | None


class WhatIfView(TypedDict):
    edited: EstimateView
    proposed: EstimateView
    default: EstimateView


def what_if(proposal_id: int, question: WhatIf) -> WhatIfView:
    """Judged by the proposal's own evidence, beside the proposal and beside serving only the default."""
    proposal = find_proposal(proposal_id)
    design, content = proposed_design(proposal), content_of(proposal)
    edited_gaussians(design, proposed_gaussians(content), question.allocation)  # Refuses what an approval would.
    tables = [
        np.array(allocation_table(design, question.allocation)),
        np.array(proposed_table(content)),
        np.eye(len(design.variants))[np.full(design.segments.count, design.default)],
    ]
    cells = [list(row["evidence"].values()) for row in content["allocation"]]
    figures = [[(e["started"], e["mean_reward"], e["reward_low"], e["reward_high"]) for e in row] for row in cells]
    started, mean, low, high = np.moveaxis(np.array(figures, np.float64), -1, 0)

    def estimate(shares: Floats) -> EstimateView:
        if np.isnan(mean).all():
            return EstimateView(reward=None, low=None, high=None)
        found = expected_reward(shares, started, mean, low, high)
        return EstimateView(reward=found.estimate, low=found.low, high=found.high)

    edited, proposed, default = map(estimate, tables)
    return WhatIfView(edited=edited, proposed=proposed, default=default)
