"""What the console remembers about its forms."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from models.database import Base
from models.people import PersonId
from models.types import Json


class Draft(Base):
    """What a person has typed into the form on one page, and has yet to send with success."""

    __tablename__ = "drafts"

    person_id: Mapped[PersonId] = mapped_column(primary_key=True)
    path: Mapped[str] = mapped_column(primary_key=True)
    inputs: Mapped[dict[str, list[str]]] = mapped_column(Json)
    expires_at: Mapped[datetime]


class Submission(Base):
    """A form that was just sent. Inserting the row claims the work, so a repeat on any node waits for the answer."""

    __tablename__ = "submissions"

    digest: Mapped[str] = mapped_column(primary_key=True)
    answer: Mapped[bytes | None]  # It may show a secret, so it is encrypted with a key that only the form holds.
    expires_at: Mapped[datetime]
