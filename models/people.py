"""People who use the console, and what lets them in. Secrets are stored as hashes."""

from datetime import datetime
from typing import Annotated, Literal

from sqlalchemy import CheckConstraint, ForeignKey, Index, Text
from sqlalchemy.orm import Mapped, mapped_column

from models.database import Base
from models.experiments import NEVER_REUSE_IDS

PersonRole = Literal["viewer", "admin"]
PersonId = Annotated[int, mapped_column(ForeignKey("people.id", ondelete="CASCADE"), index=True)]


class Person(Base):
    __tablename__ = "people"
    __table_args__ = (
        CheckConstraint("role IN ('viewer', 'admin')", "role"),
        Index("one_person_per_identity", "provider", "subject", unique=True),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)  # Signing in ignores letter case.
    role: Mapped[PersonRole] = mapped_column(Text)
    password_hash: Mapped[str | None]  # None until the first sign-in link is used.
    signed_in_at: Mapped[datetime | None]
    # With single sign-on, these are the provider's issuer and its id for the person, who then has no password.
    provider: Mapped[str | None]
    subject: Mapped[str | None]


class Issued:
    """Who made a link or a token, and so may still hold a copy of it."""

    issuer: Mapped[str | None]  # This name outlasts the person. With None, it could have been anyone.
    issuer_id: Mapped[int | None] = mapped_column(ForeignKey("people.id", ondelete="SET NULL"))


class SignInLink(Issued, Base):
    __tablename__ = "sign_in_links"

    digest: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[PersonId | None]  # With None, whoever opens the link becomes the first admin.
    expires_at: Mapped[datetime]


class LoginSession(Base):
    """A signed-in browser. Deleting the row signs it out on every node."""

    __tablename__ = "visits"

    digest: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[PersonId]
    expires_at: Mapped[datetime]


class LoginAttempts(Base):
    """Recent sign-in attempts with one name: from one browser, from one address, or from all unknown browsers.

    Unknown names are counted too, so that a wait does not reveal which exist.
    """

    __tablename__ = "password_guesses"

    name_digest: Mapped[str] = mapped_column(primary_key=True)
    count: Mapped[int]
    next_allowed_at: Mapped[datetime] = mapped_column(index=True)


class SessionSecret(Base):
    """The one key with which every worker and node signs cookies. The key alone is not enough to sign anyone in."""

    __tablename__ = "session_secret"
    __table_args__ = (CheckConstraint("id = 1", "one_row"),)

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    value: Mapped[str]
