"""What a worker needs to route a process's cases, kept in memory until the process's revision changes."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from sqlalchemy import Connection, bindparam, select

from app.experiments.allocations import AllocationTable
from app.experiments.context.attributes import packed_keys
from app.experiments.design import Design, design_of
from app.experiments.later_steps import Followers, followers_of
from app.experiments.parameters import Gaussians, Values, approved_gaussians
from app.experiments.policies import is_limited
from app.experiments.served_rules import BY_RULE, ServedRules
from app.experiments.store import find_experiment, find_process, latest_experiment, no_such_process, policy_in_force
from app.routing.instances import InstanceView, instance_view
from app.runtime import per_app
from models import BatchPolicy, Experiment, Process, db
from models.experiments import State
from models.instance_rows import (
    NewInstanceRow,
)
from models.instances import Reason

_LOCK_PROCESS = select(Process.id, Process.revision).filter_by(key=bindparam("key")).with_for_update(key_share=True)


@dataclass(frozen=True)
class Batch:
    number: int
    size: int
    allocation: AllocationTable
    is_limited: bool  # Otherwise it serves on beyond its size.


@dataclass(frozen=True)
class Plan:
    process_id: int
    revision: int
    experiment_id: int
    state: State
    seed: int
    design: Design  # Its rules, if it has any, are those in force.
    batch: Batch | None
    latest_batch: int  # Its number, even if it is no longer in force.
    latest_allocation: AllocationTable  # Its shares. Empty before the first batch.
    winners: list[int] | None
    past_rules: int  # The rules of earlier decisions. A decided instance counts its own rule from there on.
    # These are each segment's last approved ones. Their means are still served between batches.
    gaussians: list[Gaussians]
    decided_values: list[Values] | None
    follows_id: int | None  # The process in whose cases this is a later step.
    followers: Followers
    _earlier_designs: dict[int, Design] = field(default_factory=dict)
    _served_rules: ServedRules = field(default_factory=ServedRules)

    def design_for(self, experiment_id: int) -> Design:
        """Return the design of any experiment of this process.

        An instance stays with the one that routed it.
        """
        if experiment_id == self.experiment_id:
            return self.design
        if experiment_id not in self._earlier_designs:
            self._earlier_designs[experiment_id] = design_of(find_experiment(experiment_id))
        return self._earlier_designs[experiment_id]

    def view(self, row: NewInstanceRow) -> InstanceView:
        return instance_view(row, self.design_for(row["experiment_id"]), self._served_rules)

    def stored_attributes(self, context: dict[str, Any]) -> tuple[list[Any] | None, bytes | None]:
        """Return a new instance's `attributes` and `attribute_keys`."""
        if not self.design.has_rules:
            return None, None
        attributes = self.design.settings.context
        stored = [attribute.stored(context.get(name)) for name, attribute in attributes.items()]
        return stored, packed_keys(attributes.values(), stored)

    def choose(self, key: str, unit: str | None, segment: int | None, admitted: int) -> tuple[int, float, Reason]:
        """Return the variant, the probability that it was served with, and the reason."""
        default = self.design.default
        if self.state in ("stopped", "cool_off"):
            return default, 1.0, self.state
        if self.design.scale is None:
            return default, 1.0, "observing"
        if segment is None:
            return default, 1.0, "unknown_segment"
        if self.batch is None and self.winners:
            return self.winners[segment], 1.0, "decided"
        if self.batch is None or (self.batch.is_limited and admitted >= self.batch.size):
            return default, 1.0, "no_batch"
        probabilities = self.batch.allocation[segment]
        edges = list(accumulate(probabilities))
        # A holdout binds no unit to what it got before the decision, so it is drawn by the unit's name.
        lot = self.draw(unit, "holdout") if self.winners and unit else self.draw(key, "variant")
        variant = bisect_right(edges, lot * edges[-1])
        return variant, probabilities[variant], self.drawn_reason(variant, segment)

    def drawn_reason(self, variant: int, segment: int) -> Reason:
        if not self.winners:
            return "batch"
        return "decided" if variant == self.winners[segment] else "holdout"

    def is_drawn(self, reason: Reason) -> bool:
        """Whether a case with this reason got its variant from the batch policy, so that it can be learned from."""
        return self.batch is not None and reason in BY_RULE

    def draw(self, key: str, purpose: str) -> float:
        """Return a uniform number in (0, 1) that depends only on the instance's key and the experiment's seed."""
        return (self.keyed_hash(key, purpose, size=6) + 0.5) / 2**48

    def keyed_hash(self, text: str, purpose: str, size: int) -> int:
        """Return a number of `size` bytes, which differs from one experiment to the next."""
        hashed = hashlib.blake2b(f"{purpose}\n{text}".encode(), key=self.seed.to_bytes(8), digest_size=size)
        return int.from_bytes(hashed.digest())


class _Plans(dict[str, Plan]):
    """The cached plans, by process key."""


def lock_plan(connection: Connection, process_key: str) -> Plan:
    """Take the process's lock and return its plan.

    Until the transaction ends, no other can change its instances or plan.
    """
    process = connection.execute(_LOCK_PROCESS, {"key": process_key}).first()
    if process is None:
        raise no_such_process(process_key)
    plans = per_app(_Plans)
    plan = plans.get(process_key)
    if plan is None or plan.revision != process.revision:
        plan = plans[process_key] = _load_plan(process_key, process.id, process.revision)
    return plan


def _batch(experiment: Experiment, design: Design, policy: BatchPolicy) -> Batch:
    return Batch(policy.number, policy.size, design.fitted(policy.allocation), is_limited(experiment, policy))


def _load_plan(process_key: str, process_id: int, revision: int) -> Plan:
    experiment = latest_experiment(process_id)
    if experiment is None:
        raise no_such_process(process_key)
    policy, design = policy_in_force(experiment), design_of(experiment)
    design = design.with_rules(policy.rules) if policy else design
    latest = policy or db.session.get(BatchPolicy, (experiment.id, experiment.batch))
    return Plan(
        process_id=process_id,
        revision=revision,
        experiment_id=experiment.id,
        state=experiment.state,
        seed=experiment.seed,
        design=design,
        batch=_batch(experiment, design, policy) if policy else None,
        latest_batch=experiment.batch,
        latest_allocation=design.fitted(latest.allocation) if latest else [],
        winners=experiment.winners,
        past_rules=len(experiment.past_rules or ()),
        gaussians=approved_gaussians(experiment.id, design, experiment.batch),
        decided_values=experiment.decided_values,
        follows_id=find_process(design.settings.follows).id if design.settings.follows else None,
        followers=followers_of(process_id),
    )
