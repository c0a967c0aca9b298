"""How a proposal differs from the shares that are being served."""

from collections.abc import Iterator

import numpy as np

from app.experiments.design import Design
from app.experiments.parameters import largest_move
from app.proposals.content import content_of, proposed_design, proposed_gaussians, proposed_table
from models import BatchPolicy, Proposal

STARVED_RATIO = 10  # With so many times fewer cases than proposed, the default cannot show that a leader has changed.
LEAST_CONTROL = 0.02  # A smaller share is only the floor that every variant keeps.


def largest_shift(design: Design, proposal: Proposal, policy: BatchPolicy) -> float:
    """Return the most that the proposal moves any share of a segment, or any parameter within its range."""
    shares = max(np.abs(np.subtract(served, proposed)).max() for served, proposed in _rows(proposal, policy))
    return max(float(shares), largest_move(design, proposed_gaussians(content_of(proposal)), policy.parameters or []))


def starves_the_default(design: Design, proposal: Proposal, policy: BatchPolicy) -> bool:
    """Whether shares that serve without end leave out the comparison that the proposal asks for."""
    return policy.until_next and any(
        proposed[design.default] >= max(STARVED_RATIO * served[design.default], LEAST_CONTROL)
        for served, proposed in _rows(proposal, policy)
    )


def _rows(proposal: Proposal, policy: BatchPolicy) -> Iterator[tuple[list[float], list[float]]]:
    """Pair each proposed row with the served ones that have some of its cases."""
    design = proposed_design(proposal)
    overlaps = design.segments.overlaps(design.with_rules(policy.rules).segments)
    for proposed, before in zip(proposed_table(content_of(proposal)), overlaps, strict=True):
        yield from ((policy.allocation[row], proposed) for row in before)
