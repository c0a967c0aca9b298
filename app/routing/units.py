"""Keeps a unit, such as a customer, on one variant.

Shares change between batches, so no hash could find a unit's variant again. It is read from the unit's latest instance,
under the process's lock, which makes the answer the same on every node.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection

from app.routing.plans import Plan
from models.instance_rows import NewInstanceRow
from models.instances import NO_BATCH, Reason
from models.units import Binding, latest_bindings


class Choice(NamedTuple):
    variant: int
    probability: float
    reason: Reason
    drawn_batch: int | None = None  # See `Instance`.
    drawn_segment: int | None = None


class Units:
    """It serves one transaction."""

    def __init__(self, connection: Connection, plan: Plan, names: Iterable[object]) -> None:
        self._plan = plan
        # What a unit got before the first batch is no part of the experiment, so it is still drawn afterwards.
        by_case = not plan.design.settings.shared_capacity  # A window must have the whole office on one variant.
        self._bind = by_case and plan.state in ("running", "cool_off") and plan.latest_batch > 0
        self._is_holdout = by_case and plan.state == "decided"
        self.hashes = {name: plan.keyed_hash(name, "unit", size=7) for name in set(names) if isinstance(name, str)}
        wanted = list(self.hashes.values()) if self._bind else []
        self._bindings = latest_bindings(connection, plan.experiment_id, wanted) if wanted else {}

    def choose(self, name: str | None, segment: int | None, usual: Choice) -> Choice:
        """`usual` is what the case would get without a unit."""
        if name is not None and self._is_holdout and self._plan.is_drawn(usual.reason):
            return usual._replace(drawn_batch=self._plan.latest_batch, drawn_segment=segment)
        if name is None or not self._bind:
            return usual
        bound = self._bindings.get(self.hashes[name])
        if bound is None or self._is_taken_out(bound.variant, segment):
            batch = self._plan.latest_batch if usual.reason == "batch" else NO_BATCH
            return usual._replace(drawn_batch=batch, drawn_segment=segment)
        if usual.reason == "batch" and bound.drawn_batch != NO_BATCH:
            return Choice(bound.variant, bound.probability, "batch", bound.drawn_batch, bound.drawn_segment)
        if usual.reason != "batch" and usual.variant == bound.variant:
            return usual
        return Choice(bound.variant, 1.0, "unit")

    def remember(self, row: NewInstanceRow) -> None:
        if row["unit"] is not None and row["drawn_batch"] is not None:
            binding = Binding(row["variant"], row["probability"], row["drawn_batch"], row["drawn_segment"])
            self._bindings[row["unit"]] = binding

    def _is_taken_out(self, variant: int, segment: int | None) -> bool:
        """Where the case's place in the last approved shares is unknown, a share of zero anywhere counts."""
        table = self._plan.latest_allocation
        if variant in self._plan.design.retired:
            return True
        if segment is None or (self._plan.design.has_rules and self._plan.batch is None):
            return variant != self._plan.design.default and not all(shares[variant] for shares in table)
        return not table[segment][variant]
