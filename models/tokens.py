"""API tokens."""

from datetime import datetime

from sqlalchemy import CheckConstraint
from sqlalchemy.orm import Mapped, mapped_column

from models.database import Base
from models.people import Issued
from models.types import Json


class Token(Issued, Base):
    """A revoked token keeps its row, so that its name in the audit trail never comes to mean another caller."""

    __tablename__ = "tokens"
    __table_args__ = (CheckConstraint("role IN ('engine', 'viewer', 'admin')", "role"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    processes: Mapped[list[str] | None] = mapped_column(Json)  # The keys of those it may reach, or None for all.
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]
    review_reason: Mapped[str | None]  # This says why an admin should decide whether to keep it.
