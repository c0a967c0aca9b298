"""Starts batch policies, and says how long they serve."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import func, select

from app.errors import InvalidInput
from app.experiments import tallies
from app.experiments.allocations import AllocationTable
from app.experiments.design import Design, design_of, settings_of
from app.experiments.store import policy_in_force
from app.runtime import now
from models import BatchPolicy, Experiment, db


def start_policy(
    experiment: Experiment, design: Design, allocation: AllocationTable, actor: str, **columns: Any
) -> BatchPolicy:
    """It replaces what is left of the one in force."""
    experiment.batch, experiment.batch_in_force = experiment.batch + 1, True
    policy = BatchPolicy(
        experiment_id=experiment.id,
        number=experiment.batch,
        approved_at=now(),
        approved_by=actor,
        allocation=allocation,
        rules=design.rules,
        **columns,
    )
    db.session.add(policy)
    return policy


def require_one_row_for_windows(design: Design, allocation: AllocationTable, advice: str, field: str) -> None:
    if design.settings.shared_capacity and any(row != allocation[0] for row in allocation):
        raise InvalidInput(f"With shared capacity a window has one variant for all cases, so {advice}", field)


def is_limited(experiment: Experiment, policy: BatchPolicy) -> bool:
    """Whether it ends when it is full."""
    return not policy.until_next and settings_of(experiment).approval != "automatic"


def places_left(experiment: Experiment, policy: BatchPolicy) -> int | None:
    """Return None if it serves until the next one, however many cases come."""
    return max(policy.size - tallies.admitted_by(policy), 0) if is_limited(experiment, policy) else None


def serving_policy(experiment: Experiment) -> BatchPolicy | None:
    """Return the policy that would route the next case."""
    policy = policy_in_force(experiment)
    return policy if policy and places_left(experiment, policy) != 0 else None


def without(allocation: AllocationTable, barred: Sequence[Collection[int]], default: int) -> AllocationTable:
    """Return the table with the shares of each row's barred variants moved to the default."""
    moved = [list(row) for row in allocation]
    for row, variants in zip(moved, barred, strict=True):
        for variant in variants:
            row[default], row[variant] = min(row[default] + row[variant], 1.0), 0.0
    return moved


def take_out(experiment: Experiment, policy: BatchPolicy, barred: Sequence[Collection[int]], actor: str) -> int | None:
    """Serve the rest of the policy in force without each segment's barred variants, and return that batch's number."""
    design = design_of(experiment).with_rules(policy.rules).with_variants(len(policy.allocation[0]))
    barred = [[variant for variant in variants if variant < len(design.variants)] for variants in barred]
    allocation, left = without(policy.allocation, barred, design.default), places_left(experiment, policy)
    if allocation == policy.allocation:
        return None
    if left == 0:  # Turning on automatic approval would otherwise bring its shares back.
        experiment.batch_in_force = False
        return None
    kept = {"proposal_id": policy.proposal_id, "until_next": policy.until_next, "parameters": policy.parameters}
    return start_policy(experiment, design, allocation, actor, size=left or policy.size, **kept).number


def holdout_of(experiment: Experiment) -> float | None:
    policy = policy_in_force(experiment)
    return policy.holdout if policy else None


def first_holdout_batch(experiment: Experiment) -> int | None:
    first = select(func.min(BatchPolicy.number)).filter_by(experiment_id=experiment.id)
    return db.session.scalar(first.where(BatchPolicy.holdout.is_not(None))) if experiment.winners else None
