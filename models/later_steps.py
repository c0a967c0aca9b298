"""Which experiments are later decisions in another process's cases."""

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from models.database import Base
from models.experiments import ExperimentId


class StepLink(Base):
    """Makes an experiment a later step of another process.

    It stays after the experiment closes, because its instances still end with their cases.
    """

    __tablename__ = "links"

    experiment_id: Mapped[ExperimentId] = mapped_column(primary_key=True)
    process_id: Mapped[int] = mapped_column(ForeignKey("processes.id"))
    follows_id: Mapped[int] = mapped_column(ForeignKey("processes.id"), index=True)
    # The followed process's instances up to this id may have passed the step before this experiment existed.
    unrecorded_until: Mapped[int] = mapped_column(BigInteger)
