"""Webhook messages, queued in the transaction that causes them."""

from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from models.database import Base
from models.experiments import ExperimentId
from models.types import Json


class Delivery(Base):
    __tablename__ = "webhook_deliveries"
    __table_args__ = (UniqueConstraint("experiment_id", "subject", "webhook"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    experiment_id: Mapped[ExperimentId]
    subject: Mapped[str]  # This names the event and its occasion. Each webhook gets one message per subject.
    webhook: Mapped[str]  # A name in the settings, or "mailto:" and an email address. A URL is a secret.
    message: Mapped[dict[str, Any]] = mapped_column(Json)
    created_at: Mapped[datetime]
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime | None] = mapped_column(index=True)  # None once delivered or given up.
    delivered_at: Mapped[datetime | None]
    error: Mapped[str | None]
