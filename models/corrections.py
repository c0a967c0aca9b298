"""What admins have changed in instances."""

from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from models.database import Base
from models.experiments import AuditEntry, ExperimentId
from models.instances import Instance
from models.types import BigId, Json


class Correction(Base):
    """One instance before and after a correction. It is deleted with the instance, unlike its audit entry."""

    __tablename__ = "corrections"
    __table_args__ = (Index(None, "experiment_id", "id"), Index(None, "audit_id", "id"))

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    experiment_id: Mapped[ExperimentId]
    audit_id: Mapped[int] = mapped_column(ForeignKey("audit_entries.id", ondelete="CASCADE"))
    instance_id: Mapped[int] = mapped_column(BigInteger, ForeignKey("instances.id", ondelete="CASCADE"), index=True)
    before: Mapped[dict[str, Any]] = mapped_column(Json)
    after: Mapped[dict[str, Any]] = mapped_column(Json)
    # If the correction ended a running case, this is the end that the engine reported later.
    reported: Mapped[dict[str, Any] | None] = mapped_column(Json)

    entry: Mapped[AuditEntry] = relationship()
    instance: Mapped[Instance] = relationship()
