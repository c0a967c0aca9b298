"""Which experiments are later decisions in another process's cases."""

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from models.database import Base
from models.experiments import ExperimentId


class StepLink(Base):
    """It outlasts the experiment's closing, since the instances of a closed one still end with their cases."""

    __tablename__ = "links"

    experiment_id: Mapped[ExperimentId] = mapped_column(primary_key=True)
    process_id: Mapped[int] = mapped_column(ForeignKey("processes.id"))
    follows_id: Mapped[int] = mapped_column(ForeignKey("processes.id"), index=True)
    # Instances up to this id are of a time when cases passed the step without this experiment.
    unrecorded_until: Mapped[int] = mapped_column(BigInteger)
