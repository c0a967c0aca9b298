"""Marks a browser in which a person has signed in, so that other people's guesses do not make it wait.

The mark signs nobody in. It is signed with the password's hash, so a new password voids all earlier marks.
"""

import hmac
import secrets
from datetime import timedelta

from app.accounts.people import find_person, person_named

MARK_LIFETIME = timedelta(days=400)  # Browsers keep no cookie for longer.


def new_mark(person_id: int) -> str:
    return _mark(find_person(person_id).password_hash or "", secrets.token_hex(16))


def is_mark_of(name: str, mark: str) -> bool:
    person = person_named(name)
    if person is None or person.password_hash is None:
        return False
    return mark.isascii() and hmac.compare_digest(mark, _mark(person.password_hash, mark.partition(".")[0]))


def _mark(password_hash: str, nonce: str) -> str:
    return f"{nonce}.{hmac.digest(password_hash.encode(), nonce.encode(), 'sha256').hex()}"
