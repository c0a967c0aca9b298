"""The BPMN models that the console draws for an experiment's variants."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from models.database import Base
from models.experiments import ExperimentId


class Diagram(Base):
    """A variant's BPMN file, as it was uploaded or as the engine gave it."""

    __tablename__ = "diagrams"

    experiment_id: Mapped[ExperimentId] = mapped_column(primary_key=True)
    variant: Mapped[str] = mapped_column(primary_key=True)
    file: Mapped[bytes] = mapped_column(deferred=True)
    sha256: Mapped[str]
    filename: Mapped[str]
    version: Mapped[int | None]  # This is the engine's number for it, and None for an upload.
    stored_at: Mapped[datetime]


class DiagramFetch(Base):
    """A request for the scheduler to get a variant's model from the engine. The row is deleted once it has."""

    __tablename__ = "diagram_fetches"

    experiment_id: Mapped[ExperimentId] = mapped_column(primary_key=True)
    variant: Mapped[str] = mapped_column(primary_key=True)
    engine: Mapped[str]
    asked_at: Mapped[datetime]
    error: Mapped[str | None]  # A fetch that failed waits until someone asks again.
