"""Processes, their experiments, and what was proposed, approved and done in each."""

from datetime import datetime
from typing import Annotated, Any, Literal

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index, Text, false, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from models.database import Base
from models.types import Json, PackedJson

State = Literal["running", "cool_off", "decided", "stopped"]
ProposalKind = Literal["batch", "final"]
ProposalStatus = Literal["open", "superseded", "approved", "rejected"]
RunStatus = Literal["running", "succeeded", "failed"]
OPEN_STATES: tuple[State, ...] = ("running", "cool_off")

ExperimentId = Annotated[int, mapped_column(ForeignKey("experiments.id", ondelete="CASCADE"))]
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}  # An old link must not lead to a newer row.


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


class Process(Base):
    """A business process. Its row is the lock for routing, completing and any change to how cases are routed."""

    __tablename__ = "processes"

    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)
    # Changing it tells each worker that its routing plan is out of date.
    revision: Mapped[int] = mapped_column(default=0)
    # This counts the processes before it in a case. Locks are taken in this order.
    depth: Mapped[int] = mapped_column(default=0)


class History(Base):
    __tablename__ = "histories"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[datetime]
    report: Mapped[dict[str, Any]] = mapped_column(Json)
    uploaded_by: Mapped[str | None]  # The actor of the token that uploaded it, if one did.
    cases: Mapped[bytes] = mapped_column(deferred=True)  # A NumPy .npz archive of the fields of `PastCases`.


class Experiment(Base):
    __tablename__ = "experiments"
    __table_args__ = (
        CheckConstraint("state IN ('running', 'cool_off', 'decided', 'stopped')", "state"),
        partial_index("one_open_experiment", "process_id", where="state IN ('running', 'cool_off')", unique=True),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    process_id: Mapped[int] = mapped_column(ForeignKey("processes.id"), index=True)
    state: Mapped[State] = mapped_column(Text)
    created_at: Mapped[datetime]
    settings: Mapped[dict[str, Any]] = mapped_column(Json)  # Read them only through `settings_of`.
    inherited: Mapped[dict[str, Any] | None] = mapped_column(Json)  # The copied decision that the default stands for.
    seed: Mapped[int] = mapped_column(BigInteger)
    history_id: Mapped[int | None] = mapped_column(ForeignKey("histories.id"))
    observe: Mapped[int | None]  # This many instances are watched in place of a history.
    quantiles: Mapped[list[float] | None] = mapped_column(Json)  # It is None while the history is being observed.
    batch: Mapped[int] = mapped_column(default=0)  # The number of the latest batch policy.
    batch_in_force: Mapped[bool] = mapped_column(default=False)  # Cool-off and stopping end a batch for good.
    winners: Mapped[list[int] | None] = mapped_column(Json)  # The decision: a variant per segment.
    rules: Mapped[list[dict[str, Any]] | None] = mapped_column(Json)  # With open attributes, the decision's segments.
    past_rules: Mapped[list[dict[str, Any]] | None] = mapped_column(Json)  # Those of all earlier decisions, in a row.
    decided_values: Mapped[list[dict[str, float]] | None] = mapped_column(PackedJson)  # Each winner's parameters.
    realised: Mapped[dict[str, Any] | None] = mapped_column(Json)  # The gain since the decision, as last measured.
    final_expected_at: Mapped[datetime | None]  # In cool-off, the latest forecast for the final proposal.
    learning_due_at: Mapped[datetime | None] = mapped_column(index=True)  # With None, the scheduler leaves it alone.
    corrected_at: Mapped[datetime | None]  # When an admin last corrected or cleared what its proposals rest on.
    recipients: Mapped[dict[str, Any] | None] = mapped_column(Json)  # Who gets its notices. None means every webhook.

    process: Mapped[Process] = relationship()


KEEPS_LEARNING = Experiment.state.in_(OPEN_STATES) | Experiment.batch_in_force  # A holdout is a batch in force.


class Proposal(Base):
    """What a learning run suggests. Only `status` ever changes."""

    __tablename__ = "proposals"
    __table_args__ = (
        CheckConstraint("status IN ('open', 'superseded', 'approved', 'rejected')", "status"),
        partial_index("one_open_proposal", "experiment_id", where="status = 'open'", unique=True),
        Index(None, "experiment_id", "id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    experiment_id: Mapped[ExperimentId]
    kind: Mapped[ProposalKind] = mapped_column(Text)
    status: Mapped[ProposalStatus] = mapped_column(Text)
    created_at: Mapped[datetime]
    as_of: Mapped[datetime]
    after_batch: Mapped[int]  # The latest batch policy when it was written.
    activity: Mapped[int] = mapped_column(BigInteger)  # This is `tallies.activity` at the time of the run.
    batch_size: Mapped[int]
    content: Mapped[dict[str, Any]] = mapped_column(PackedJson, deferred=True)


class BatchPolicy(Base):
    """An approved proposal, with any edits. It routes the next `size` instances, and never changes.

    So taking a variant out starts another one, with the same proposal. A decision with a holdout is served as one too.
    """

    __tablename__ = "batch_policies"
    __table_args__ = (CheckConstraint("size > 0", "size"),)

    experiment_id: Mapped[ExperimentId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    proposal_id: Mapped[int] = mapped_column(ForeignKey("proposals.id", ondelete="CASCADE"), index=True)
    approved_at: Mapped[datetime]
    approved_by: Mapped[str]
    size: Mapped[int]
    until_next: Mapped[bool] = mapped_column(default=False, server_default=false())  # It serves beyond its size.
    holdout: Mapped[float | None]  # If it serves a decision, the share that stays on the default.
    # It has a row for each segment and a column for each variant of its time.
    allocation: Mapped[list[list[float]]] = mapped_column(PackedJson, deferred=True)
    rules: Mapped[list[dict[str, Any]] | None] = mapped_column(Json)  # With open attributes, what the segments are.
    # Per segment, the mean and scale of each continuous parameter, by variant and name.
    parameters: Mapped[list[dict[str, Any]] | None] = mapped_column(PackedJson, deferred=True)


class LearningRun(Base):
    """A learning run. While it runs, its row is also the lease that keeps others from learning the same experiment."""

    __tablename__ = "learning_runs"
    __table_args__ = (
        partial_index("one_run_at_a_time", "experiment_id", where="status = 'running'", unique=True),
        Index(None, "experiment_id", "id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    experiment_id: Mapped[ExperimentId]
    status: Mapped[RunStatus] = mapped_column(Text)
    started_by: Mapped[str]
    started_at: Mapped[datetime]
    alive_at: Mapped[datetime]  # The last heartbeat, or the end.
    as_of: Mapped[datetime]
    seed: Mapped[int | None] = mapped_column(BigInteger)
    activity: Mapped[int | None] = mapped_column(BigInteger)
    proposal_id: Mapped[int | None] = mapped_column(ForeignKey("proposals.id", ondelete="CASCADE"), index=True)
    note: Mapped[str | None]  # Why it failed, or why it wrote no proposal.


class AuditEntry(Base):
    __tablename__ = "audit_entries"
    __table_args__ = (Index(None, "experiment_id", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    experiment_id: Mapped[ExperimentId]
    at: Mapped[datetime]
    actor: Mapped[str]
    action: Mapped[str]
    details: Mapped[dict[str, Any]] = mapped_column(Json)
