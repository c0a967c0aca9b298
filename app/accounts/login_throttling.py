"""Slows down password guessing. The attempts are counted in the database, so the limit holds across all nodes."""

import math
from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlalchemy.exc import IntegrityError

from app.accounts.people import folded
from app.accounts.tokens import digest
from app.errors import InvalidInput
from app.wording import duration_text
from models import LoginAttempts, db, writing

FREE_ATTEMPTS = 5
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 15, 900
MEMORY = timedelta(days=1)


def count_attempt(name: str, now: datetime) -> None:
    """Count a sign-in attempt, or refuse it if the name has to wait.

    Call it before checking the password. Otherwise attempts that are sent at the same moment would all get through.
    """
    key = digest(folded(name))
    try:
        with writing() as session:
            session.execute(delete(LoginAttempts).where(LoginAttempts.next_allowed_at < now - MEMORY))
            attempts = session.get(LoginAttempts, key, with_for_update=True)
            if attempts is None:
                session.add(attempts := LoginAttempts(name_digest=key, count=0, next_allowed_at=now))
            elif attempts.count >= FREE_ATTEMPTS and attempts.next_allowed_at > now:
                wait = duration_text(math.ceil((attempts.next_allowed_at - now).total_seconds()))
                raise InvalidInput(f"Too many wrong passwords. Try again in {wait}, or use a new sign-in link")
            attempts.count += 1
            if attempts.count >= FREE_ATTEMPTS:
                seconds = min(FIRST_WAIT_SECONDS * 2 ** (attempts.count - FREE_ATTEMPTS), LONGEST_WAIT_SECONDS)
                attempts.next_allowed_at = now + timedelta(seconds=seconds)
    except IntegrityError:
        raise InvalidInput("Another sign-in with this name is under way; try again") from None


def forget_attempts(name: str) -> None:
    db.session.execute(delete(LoginAttempts).filter_by(name_digest=digest(folded(name))))
