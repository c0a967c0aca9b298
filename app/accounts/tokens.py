"""Named bearer tokens. Only their hashes are stored."""

import hashlib
import hmac
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, cast

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from app.accounts.issuers import issued_by
from app.errors import Conflict, NotFound
from app.fields import Input, Name, ProcessKey
from app.runtime import now, per_app, settings
from models import Token, db, writing

Role = Literal["engine", "viewer", "admin"]

# A worker caches a token for this long before it asks the database again.
TRUST_SECONDS = 0.5
SETTINGS_TOKEN_NAME = "VARIANTRY_ADMIN_TOKEN"


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    processes: list[str] | None = None  # With None, it reaches every process.

    @property
    def actor(self) -> str:
        """The name in the audit trail. Its prefix keeps a token from passing for a person or the scheduler."""
        return f"token:{self.name}"


class NewToken(Input):
    name: Name
    role: Role
    processes: list[ProcessKey] = Field(default_factory=list)  # With none named, the token is not limited.


class _Trusted(dict[str, tuple[Caller, float]]):
    """A cache of callers by token digest, each with the moment at which its entry expires."""


def create_token(new: NewToken, admin_id: int | None = None) -> str:
    """Return a new token's secret. Without an admin, it is recorded as made on the command line."""
    with writing():
        return _insert_token(new, **issued_by(admin_id))


def create_first_token() -> str | None:
    """Create an admin token, unless one is set in the environment or any token was ever made."""
    if not settings().admin_token and not list_tokens():
        with suppress(Conflict), writing():  # Another node created the token first, and prints it.
            # It gets no issuer, because anyone who reads the first start's output has it.
            return _insert_token(NewToken(name="first-admin", role="admin"))
    return None


def _insert_token(new: NewToken, **issuer: object) -> str:
    secret = "vt_" + secrets.token_urlsafe(32)
    limit = sorted(set(new.processes)) or None
    db.session.add(
        Token(name=new.name, role=new.role, processes=limit, digest=digest(secret), created_at=now(), **issuer)
    )
    try:
        db.session.flush()
    except IntegrityError:
        raise Conflict(f"A token named {new.name!r} exists or was revoked; choose another name", "name") from None
    return secret


def list_tokens() -> list[Token]:
    return list(db.session.scalars(select(Token).order_by(Token.id)))


def revoke_token(name: str) -> None:
    """When this returns, no worker on any node accepts the token."""
    with writing():
        token = _find_token(name)
        token.revoked_at, token.review_reason = token.revoked_at or now(), None
    outwait_caches()


def keep_token(name: str) -> None:
    """End a token's review, and leave it working."""
    with writing():
        token = _find_token(name)
        if token.revoked_at:
            raise Conflict(f"The token {name!r} is revoked; make a new one")
        token.review_reason = None


def _find_token(name: str) -> Token:
    token = db.session.scalar(select(Token).filter_by(name=name))
    if token is None:
        raise NotFound(f"There is no token named {name!r}")
    return token


def outwait_caches() -> None:
    """Wait until no worker still trusts a token that has just been revoked."""
    time.sleep(TRUST_SECONDS)


def identify(secret: str) -> Caller | None:
    given, admin_token = digest(secret), settings().admin_token
    if admin_token and hmac.compare_digest(given, digest(admin_token.get_secret_value())):
        return Caller(SETTINGS_TOKEN_NAME, "admin")
    trusted, asked_at = per_app(_Trusted), time.monotonic()
    if (known := trusted.get(given)) and asked_at < known[1]:
        return known[0]
    with db.engine.connect() as connection:
        working = select(Token.name, Token.role, Token.processes).filter_by(digest=given, revoked_at=None)
        row = connection.execute(working).first()
    if row is None:
        return None
    caller = Caller(row.name, cast(Role, row.role), row.processes)
    trusted[given] = caller, asked_at + TRUST_SECONDS
    return caller


def digest(secret: str) -> str:
    """A fast hash is enough for 256 random bits, which nobody can guess."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
