"""Routed cases, and running counts of them."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index, SmallInteger, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from models.database import Base
from models.experiments import NEVER_REUSE_IDS, ExperimentId, partial_index
from models.types import BigId, Json

Outcome = Literal["completed", "failed", "cancelled", "void"]
Reason = Literal[
    "batch", "no_batch", "cool_off", "decided", "holdout", "stopped", "observing", "unknown_segment", "unit"
]
NO_BATCH = 0


class Instance(Base):
    """A routed case.

    Its reward is not stored, since it follows from its duration, its outcome and the experiment's quantiles.
    """

    __tablename__ = "instances"
    __table_args__ = (
        UniqueConstraint("process_id", "key"),
        CheckConstraint("(ended_at IS NULL) = (outcome IS NULL)", "end_has_outcome"),
        CheckConstraint("ended_at >= started_at", "end_after_start"),
        Index(None, "experiment_id", "id"),
        partial_index("running_instances", "experiment_id", "started_at", where="ended_at IS NULL"),
        partial_index("unplaced_instances", "experiment_id", "id", where="unknown_context IS NOT NULL"),
        partial_index("bound_units", "experiment_id", "unit", "id", where="drawn_batch IS NOT NULL"),
        NEVER_REUSE_IDS,  # With a reused id, a reader that goes through the instances by id could miss a new one.
    )

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    process_id: Mapped[int] = mapped_column(ForeignKey("processes.id"))
    key: Mapped[str]
    experiment_id: Mapped[ExperimentId]
    batch: Mapped[int]  # NO_BATCH unless a batch policy routed it, as it does under a decision with a holdout.
    segment: Mapped[int | None] = mapped_column(SmallInteger)  # With rules, it counts among those of its time.
    variant: Mapped[int] = mapped_column(SmallInteger)
    # If `variant` is a default that stands for an earlier decision, the winner that was served. Its number is negative.
    inherited: Mapped[int | None] = mapped_column(SmallInteger)
    probability: Mapped[float]
    reason: Mapped[Reason] = mapped_column(Text)
    unknown_context: Mapped[dict[str, str | None] | None] = mapped_column(Json)  # What kept it out of every segment.
    # Only if the experiment has an open attribute: a value for each attribute, in their order.
    attributes: Mapped[list[Any] | None] = mapped_column(Json)
    attribute_keys: Mapped[bytes | None]  # The same as packed numbers, which a learning run reads without parsing.
    parameters: Mapped[dict[str, Any] | None] = mapped_column(Json)
    draws: Mapped[dict[str, Any] | None] = mapped_column(Json)  # How a batch drew each continuous parameter.
    unit: Mapped[int | None] = mapped_column(BigInteger)  # A keyed hash of the name that was sent.
    # An instance that binds its unit to its variant says under which shares that was drawn. With NO_BATCH, the unit
    # first came outside a batch and got the default.
    drawn_batch: Mapped[int | None]
    drawn_segment: Mapped[int | None] = mapped_column(SmallInteger)
    started_at: Mapped[datetime]
    # A start that lay in the future when it was reported. `started_at` is then earlier, so that it earns nothing.
    future_start: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]
    outcome: Mapped[Outcome | None] = mapped_column(Text)
    metrics: Mapped[dict[str, float] | None] = mapped_column(Json)
    engine_instance_id: Mapped[str | None]
    corrected_at: Mapped[datetime | None]  # It spares a completion from looking for corrections.


class Tally(Base):
    """Counts for one batch and variant.

    They are written in the same transaction as the instances, so they are always exact.
    """

    __tablename__ = "tallies"

    experiment_id: Mapped[ExperimentId] = mapped_column(primary_key=True)
    batch: Mapped[int] = mapped_column(primary_key=True)
    variant: Mapped[int] = mapped_column(SmallInteger, primary_key=True)
    started: Mapped[int] = mapped_column(BigInteger)
    completed: Mapped[int] = mapped_column(BigInteger)
    failed: Mapped[int] = mapped_column(BigInteger)
    cancelled: Mapped[int] = mapped_column(BigInteger)
    void: Mapped[int] = mapped_column(BigInteger)
    # Deleted instances are in no other count, but each took a place in its batch.
    deleted: Mapped[int] = mapped_column(BigInteger)
    # This grows with every start, end, changed outcome, late metric and deletion.
    changes: Mapped[int] = mapped_column(BigInteger, server_default="0")
    changed_at: Mapped[datetime] = mapped_column(server_default="0")  # The latest start or end that was reported.
    # These count the cases that got the default for that reason while this was the latest batch. Their starts and ends
    # are counted under NO_BATCH.
    unknown_segment: Mapped[int] = mapped_column(BigInteger, server_default="0")
    no_batch: Mapped[int] = mapped_column(BigInteger, server_default="0")
