"""What is known of the operator's engines, and the work still owed to them."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index, SmallInteger, Text
from sqlalchemy.orm import Mapped, mapped_column

from models.database import Base
from models.experiments import ExperimentId
from models.types import Json

StartState = Literal["waiting", "unknown", "refused"]


class EngineContact(Base):
    """How the latest call to an engine went."""

    __tablename__ = "engine_contacts"

    engine: Mapped[str] = mapped_column(primary_key=True)
    tried_at: Mapped[datetime]
    reached_at: Mapped[datetime | None]
    error: Mapped[str | None]  # Of the latest try.
    release: Mapped[str | None]


class PinnedVersion(Base):
    """The deployed version that a variant's instances are started on."""

    __tablename__ = "pinned_versions"

    experiment_id: Mapped[ExperimentId] = mapped_column(primary_key=True)
    variant: Mapped[int] = mapped_column(SmallInteger, primary_key=True)  # Inherited winners have negative numbers.
    version_id: Mapped[str]
    number: Mapped[int]
    model: Mapped[bytes | None] = mapped_column(deferred=True)  # The BPMN file, if it was deployed from here.


class Collection(Base):
    """How far an experiment has read its engine's history."""

    __tablename__ = "collections"

    experiment_id: Mapped[ExperimentId] = mapped_column(primary_key=True)
    read_until: Mapped[datetime | None]  # This time is on the engine's clock.
    # This is the newest instance that a collection has looked for.
    last_instance_id: Mapped[int] = mapped_column(BigInteger, default=0)
    swept_at: Mapped[datetime | None]
    collected_at: Mapped[datetime | None]  # When the latest complete collection began.
    error: Mapped[str | None]  # Of the latest try.


class EngineStart(Base):
    """A start that is queued for the engine. The row is deleted once the instance has the engine's id."""

    __tablename__ = "engine_starts"
    __table_args__ = (
        CheckConstraint("state IN ('waiting', 'unknown', 'refused')", "state"),
        Index(None, "engine", "due_at"),
        Index(None, "experiment_id", "instance_id"),
    )

    instance_id: Mapped[int] = mapped_column(
        BigInteger, ForeignKey("instances.id", ondelete="CASCADE"), primary_key=True
    )
    experiment_id: Mapped[ExperimentId]
    engine: Mapped[str]
    variables: Mapped[dict[str, Any]] = mapped_column(Json)
    asked_at: Mapped[datetime]
    state: Mapped[StartState] = mapped_column(Text)
    may_exist: Mapped[bool]  # If true, look for the instance in the engine before sending it.
    sends: Mapped[int]  # A sender claims the start by raising this count. Of two senders, only one's update matches.
    sent_at: Mapped[datetime | None]
    due_at: Mapped[datetime | None]  # It is None once the start is refused.
    error: Mapped[str | None]  # None in the state `unknown` means that the sender has not come back yet.
