"""Estimates the reward that an edited allocation would earn."""

from typing import TypedDict

import numpy as np

from app.experience.instances import learning_setup, read_experience
from app.experiments.allocations import Allocation, allocation_table
from app.experiments.design import design_of
from app.experiments.parameters import edited_gaussians
from app.experiments.store import find_experiment, find_proposal
from app.fields import Input
from app.learning.what_if import estimate
from app.proposals.content import content_of, proposed_gaussians, proposed_table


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
    """Judged at the proposal's own moment, beside the proposal and beside serving only the default."""
    proposal = find_proposal(proposal_id)
    experiment = find_experiment(proposal.experiment_id)
    design, content = design_of(experiment), content_of(proposal)
    edited_gaussians(design, proposed_gaussians(content), question.allocation)  # Refuses what an approval would.
    tables = [
        np.array(allocation_table(design, question.allocation)),
        np.array(proposed_table(content)),
        np.eye(len(design.variants))[np.full(design.segments.count, design.default)],
    ]
    setup = learning_setup(experiment, design)
    experience = read_experience(experiment.id, proposal.as_of, steps=setup.later_steps, metrics=setup.metrics)
    estimates = estimate(setup, experience, tables)
    edited, proposed, default = (EstimateView(reward=e.reward, low=e.low, high=e.high) for e in estimates)
    return WhatIfView(edited=edited, proposed=proposed, default=default)
