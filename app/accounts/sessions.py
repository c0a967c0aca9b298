"""Signing in and out with a password. Sessions are stored in the database, so every node knows them."""

import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, Field
from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from werkzeug.security import check_password_hash, generate_password_hash

from app.accounts.known_browsers import is_mark_of
from app.accounts.login_throttling import Origin, count_attempt, forget_attempts
from app.accounts.people import ACTOR_PREFIX, find_person, person_named
from app.accounts.tokens import digest
from app.errors import InvalidInput, Unavailable
from app.fields import Input, Name
from app.runtime import now
from models import LoginSession, Person, SessionSecret, SignInLink, db, writing
from models.people import PersonRole

SESSION_LIFETIME = timedelta(hours=12)
SHORTEST_PASSWORD = 12
# Checking a password takes 32 MB and a request thread. This limit keeps a flood of sign-ins from starving routing.
_CHECKS = threading.Semaphore(4)


def _long_enough(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise ValueError(f"Use at least {SHORTEST_PASSWORD} characters; a few words make a good password")
    return password


Password = Annotated[str, Field(max_length=1000, repr=False)]
NewPassword = Annotated[Password, AfterValidator(_long_enough)]


class Credentials(Input):
    name: Name
    password: Password


class PasswordChange(Input):
    current_password: Password
    password: NewPassword


@dataclass(frozen=True)
class User:
    """The person who is signed in."""

    id: int
    name: str
    role: PersonRole
    has_password: bool

    @property
    def actor(self) -> str:
        return ACTOR_PREFIX + self.name

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"


def sign_in(credentials: Credentials, address: str, mark: str) -> str:
    """Check the password, and return the secret of a new session. `mark` is what the browser kept from its last one."""
    origin = Origin(mark, is_known=True) if is_mark_of(credentials.name, mark) else Origin(address, is_known=False)
    person_id = _verified(credentials.name, credentials.password, origin)
    if person_id is None:
        raise InvalidInput("The name or the password is wrong")
    with writing():
        return begin_session(find_person(person_id))


def sign_out(secret: str) -> None:
    with writing() as session:
        session.execute(delete(LoginSession).filter_by(digest=digest(secret)))


def change_password(user: User, change: PasswordChange) -> str:
    """Check the current password, set the new one, and return the secret of a new session."""
    if _verified(user.name, change.current_password, Origin("signed in", is_known=True)) is None:
        raise InvalidInput("This is not your current password", "current_password")
    password_hash = generate_password_hash(change.password)
    with writing():
        return set_password(find_person(user.id), password_hash)


def set_password(person: Person, password_hash: str) -> str:
    """Set the password, end the person's other sessions and links, and return the secret of a new session."""
    person.password_hash = password_hash
    for table in (LoginSession, SignInLink):
        db.session.execute(delete(table).filter_by(person_id=person.id))
    return begin_session(person)


def begin_session(person: Person, lifetime: timedelta = SESSION_LIFETIME) -> str:
    secret, person.signed_in_at = secrets.token_urlsafe(32), now()
    db.session.execute(delete(LoginSession).where(LoginSession.expires_at < now()))
    db.session.add(LoginSession(digest=digest(secret), person_id=person.id, expires_at=now() + lifetime))
    return secret


def signed_in_user(secret: str) -> User | None:
    signed_in = (
        select(Person).join(LoginSession).where(LoginSession.digest == digest(secret), LoginSession.expires_at > now())
    )
    person = db.session.scalar(signed_in)
    return User(person.id, person.name, person.role, person.password_hash is not None) if person else None


def session_secret() -> str:
    """Return the key that signs cookies. The first worker that needs it creates it."""
    if db.session.get(SessionSecret, 1) is None:
        with suppress(IntegrityError), writing() as session:  # Another worker was quicker.
            session.add(SessionSecret(id=1, value=secrets.token_urlsafe(32)))
    return db.session.get_one(SessionSecret, 1).value


def _verified(name: str, password: str, origin: Origin) -> int | None:
    """Return the id of the person with this name and password, or None if there is none."""
    if not _CHECKS.acquire(blocking=False):
        raise Unavailable("Many people are signing in right now; try again in a moment")
    try:
        count_attempt(name, origin, now())
        person = person_named(name)
        if person is None or person.password_hash is None:
            generate_password_hash(password)  # Hash anyway, so that the time taken does not reveal which names exist.
            return None
        if not check_password_hash(person.password_hash, password):
            return None
        with writing():
            forget_attempts(name, origin)
            return person.id
    finally:
        _CHECKS.release()
