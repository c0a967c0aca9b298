"""Slowing down password guessing, across all workers and nodes."""

import math
from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlalchemy.exc import IntegrityError

from app.accounts.people import folded
from app.accounts.tokens import digest
from app.errors import InvalidInput
from app.wording import duration_text
from models import PasswordGuesses, db, writing

FREE_GUESSES = 5
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 15, 900
MEMORY = timedelta(days=1)


def count_guess(name: str, now: datetime) -> None:
    """Call it before checking the password, or guesses sent at once would all get through."""
    key = digest(folded(name))
    try:
        with writing() as session:
            session.execute(delete(PasswordGuesses).where(PasswordGuesses.next_allowed_at < now - MEMORY))
            guesses = session.get(PasswordGuesses, key, with_for_update=True)
            if guesses is None:
                session.add(guesses := PasswordGuesses(name_digest=key, count=0, next_allowed_at=now))
            elif guesses.count >= FREE_GUESSES and guesses.next_allowed_at > now:
                wait = duration_text(math.ceil((guesses.next_allowed_at - now).total_seconds()))
                raise InvalidInput(f"Too many wrong passwords. Try again in {wait}, or use a new sign-in link")
            guesses.count += 1
            if guesses.count >= FREE_GUESSES:
                seconds = min(FIRST_WAIT_SECONDS * 2 ** (guesses.count - FREE_GUESSES), LONGEST_WAIT_SECONDS)
                guesses.next_allowed_at = now + timedelta(seconds=seconds)
    except IntegrityError:
        raise InvalidInput("Another sign-in with this name is under way; try again") from None


def forget_guesses(name: str) -> None:
    db.session.execute(delete(PasswordGuesses).filter_by(name_digest=digest(folded(name))))
