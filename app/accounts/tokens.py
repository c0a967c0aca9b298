"""Named bearer tokens. Only their hashes are stored."""

import hashlib
import hmac
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, cast

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from app.errors import Conflict, NotFound
from app.fields import Input, Name
from app.runtime import now, per_app, settings
from models import Token, db, writing

Role = Literal["engine", "viewer", "admin"]

# A worker caches a token for this long before it asks the database again. `revoke_token` waits just as long.
TRUST_SECONDS = 0.5
SETTINGS_TOKEN_NAME = "VARIANTRY_ADMIN_TOKEN"


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role

    @property
    def actor(self) -> str:
        """The name in the audit trail. Its prefix keeps a token from passing for a person or the scheduler."""
        return f"token:{self.name}"


class NewToken(Input):
    name: Name
    role: Role


class _Trusted(dict[str, tuple[Caller, float]]):
    """A cache of callers by token digest, each with the moment at which its entry expires."""


def create_token(new: NewToken) -> str:
    secret = "vt_" + secrets.token_urlsafe(32)
    try:
        with writing() as session:
            session.add(Token(name=new.name, role=new.role, digest=digest(secret), created_at=now()))
    except IntegrityError:
        raise Conflict(f"A token named {new.name!r} exists or was revoked; choose another name", "name") from None
    return secret


def create_first_token() -> str | None:
    """Create an admin token, unless one is set in the environment or any token was ever made."""
    if not settings().admin_token and not list_tokens():
        with suppress(Conflict):  # Another node created the token first, and prints it.
            return create_token(NewToken(name="first-admin", role="admin"))
    return None


def list_tokens() -> list[Token]:
    return list(db.session.scalars(select(Token).order_by(Token.id)))


def revoke_token(name: str) -> None:
    """When this returns, no worker on any node accepts the token."""
    with writing() as session:
        token = session.scalar(select(Token).filter_by(name=name))
        if token is None:
            raise NotFound(f"There is no token named {name!r}")
        token.revoked_at = token.revoked_at or now()
    time.sleep(TRUST_SECONDS)


def identify(secret: str) -> Caller | None:
    given, admin_token = digest(secret), settings().admin_token
    if admin_token and hmac.compare_digest(given, digest(admin_token.get_secret_value())):
        return Caller(SETTINGS_TOKEN_NAME, "admin")
    trusted, asked_at = per_app(_Trusted), time.monotonic()
    if (known := trusted.get(given)) and asked_at < known[1]:
        return known[0]
    with db.engine.connect() as connection:
        row = connection.execute(select(Token.name, Token.role).filter_by(digest=given, revoked_at=None)).first()
    if row is None:
        return None
    caller = Caller(row.name, cast(Role, row.role))
    trusted[given] = caller, asked_at + TRUST_SECONDS
    return caller


def digest(secret: str) -> str:
    """A fast hash is enough for 256 random bits, which nobody can guess."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
