"""The windows of time in which the variants take turns, if they share capacity."""

from datetime import datetime

from sqlalchemy import SmallInteger
from sqlalchemy.orm import Mapped, mapped_column

from models.database import Base
from models.experiments import ExperimentId


class Window(Base):
    """The first case that starts in it opens it. An experiment's windows never overlap."""

    __tablename__ = "windows"

    experiment_id: Mapped[ExperimentId] = mapped_column(primary_key=True)
    starts_at: Mapped[datetime] = mapped_column(primary_key=True)
    ends_at: Mapped[datetime]
    number: Mapped[int]  # From 0, in the order of opening.
    variant: Mapped[int] = mapped_column(SmallInteger)
    probability: Mapped[float]
