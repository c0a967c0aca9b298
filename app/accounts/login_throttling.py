"""Slows down password guessing, without letting a guesser lock the real person out.

The attempts are counted in the database, so the limits hold across all nodes.
"""

import math
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import delete
from sqlalchemy.exc import IntegrityError

from app.accounts.people import folded
from app.accounts.tokens import digest
from app.errors import InvalidInput
from app.wording import duration_text
from models import LoginAttempts, db, writing

FREE_ATTEMPTS = 5
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 15, 900
# All unknown browsers share this limit for a name. One address alone cannot reach it, because of its own waits.
HOURLY_ATTEMPTS = 30
HOUR, MEMORY = timedelta(hours=1), timedelta(days=1)


class Origin(NamedTuple):
    """Where an attempt comes from: a browser in which the person has signed in before, or else an address."""

    label: str
    is_known: bool


def count_attempt(name: str, origin: Origin, now: datetime) -> None:
    """Count a sign-in attempt, or refuse it if it has to wait.

    Call it before checking the password. Otherwise attempts that are sent at the same moment would all get through.
    """
    try:
        with writing() as session:
            session.execute(delete(LoginAttempts).where(LoginAttempts.next_allowed_at < now - MEMORY))
            own = _attempts(_key(name, origin), now)
            _count(own, FREE_ATTEMPTS, now)
            if own.count >= FREE_ATTEMPTS:
                seconds = min(FIRST_WAIT_SECONDS * 2 ** (own.count - FREE_ATTEMPTS), LONGEST_WAIT_SECONDS)
                own.next_allowed_at = now + timedelta(seconds=seconds)
            if not origin.is_known:
                shared = _attempts(_key(name, None), now)
                if shared.next_allowed_at <= now:
                    shared.count, shared.next_allowed_at = 0, now + HOUR
                _count(shared, HOURLY_ATTEMPTS, now)
    except IntegrityError:
        raise InvalidInput("Another sign-in with this name is under way; try again") from None


def forget_attempts(name: str, origin: Origin) -> None:
    db.session.execute(delete(LoginAttempts).filter_by(name_digest=_key(name, origin)))


def _key(name: str, origin: Origin | None) -> str:
    return digest(repr((folded(name), origin and tuple(origin))))


def _attempts(key: str, now: datetime) -> LoginAttempts:
    attempts = db.session.get(LoginAttempts, key, with_for_update=True)
    if attempts is None:
        db.session.add(attempts := LoginAttempts(name_digest=key, count=0, next_allowed_at=now))
    return attempts


def _count(attempts: LoginAttempts, free: int, now: datetime) -> None:
    if attempts.count >= free and attempts.next_allowed_at > now:
        wait = duration_text(math.ceil((attempts.next_allowed_at - now).total_seconds()))
        raise InvalidInput(f"Too many wrong passwords. Try again in {wait}, or use a new sign-in link")
    attempts.count += 1
