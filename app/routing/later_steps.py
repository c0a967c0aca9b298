"""Several decisions in one case: what a later step knows of the one before, and how it ends with the case.

Routing a later step takes only its own process's lock. A completion holds that lock too until it commits, so the step
is either stored in time to be ended, or sees that the case is over.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from app.experiments.later_steps import LOCK_ORDER, PREVIOUS_VARIANT, Followers
from app.experiments.store import schedule_learning_by
from app.routing.clocks import CLOCK_TOLERANCE
from app.routing.plans import Plan
from models import Experiment, Process
from models.instance_rows import (
    InstanceRow,
    served_number,
    stored_rows,
)

CASE_OVER = "(the case had already ended)"  # This takes the previous variant's place, and so matches no segment.


def previous_variants(connection: Connection, plan: Plan, keys: Iterable[str]) -> dict[str, str]:
    """Return the variant that each case got in the step before. Cases that never passed that step are left out."""
    if plan.follows_id is None:
        return {}
    return {
        key: CASE_OVER if row["outcome"] else plan.design_for(row["experiment_id"]).servable[served_number(row)].key
        for key, row in stored_rows(connection, plan.follows_id, keys).items()
    }


def with_previous(plan: Plan, context: dict[str, Any], previous: str | None) -> dict[str, Any]:
    """Add the previous step's variant to the context, replacing anything that the caller sent under that name."""
    return context if plan.follows_id is None else context | {PREVIOUS_VARIANT: previous}


def lock_later_rows(connection: Connection, followers: Followers, keys: Sequence[str]) -> list[InstanceRow]:
    """Lock the later processes, and return their instances of these cases.

    The caller must already hold the lock of the process that they follow.
    """
    if not (followers.process_ids and keys):
        return []
    theirs = select(Process.id).where(Process.id.in_(followers.process_ids))
    connection.execute(theirs.order_by(*LOCK_ORDER).with_for_update(key_share=True))
    rows = (row for process_id in followers.process_ids for row in stored_rows(connection, process_id, keys).values())
    return [row for row in rows if row["experiment_id"] in followers.experiment_ids]


def hurry_cool_offs(connection: Connection, steps: Iterable[InstanceRow], at: datetime) -> None:
    """Have the scheduler look soon at those of the steps' experiments that wait for a final proposal."""
    theirs = Experiment.id.in_({step["experiment_id"] for step in steps})
    for experiment_id in connection.scalars(select(Experiment.id).where(theirs, Experiment.state == "cool_off")).all():
        schedule_learning_by(connection, experiment_id, at)


def ended_with(step: InstanceRow, case: InstanceRow) -> InstanceRow:
    """Return the step's row with the end and metrics of its case. Whatever was reported to the step itself is kept."""
    step = step | {"metrics": (case["metrics"] or {}) | (step["metrics"] or {}) or None}
    if step["outcome"] is not None or case["ended_at"] is None:
        return step
    # On a slow clock, a quick step seems to begin after the end. Leaving those out would favour the slower variant.
    outcome = "void" if case["ended_at"] < step["started_at"] - CLOCK_TOLERANCE else case["outcome"]
    return step | {"ended_at": max(case["ended_at"], step["started_at"]), "outcome": outcome}
