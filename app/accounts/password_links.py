"""One-time links with which people choose their own passwords, so that no password is ever handed out."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, select
from werkzeug.security import generate_password_hash

from app.accounts.issuers import issued_by
from app.accounts.people import NewPerson, find_local_person, find_person, insert_person
from app.accounts.sessions import NewPassword, set_password
from app.accounts.tokens import digest
from app.errors import NotFound
from app.fields import Input, Name, parse
from app.runtime import now, settings
from models import Person, SignInLink, db, writing

LINK_LIFETIME = timedelta(days=3)
LINK_PATH = "/welcome"
_SPENT = "This link has been used or has expired. Ask an admin for a new one, or run: variantry person link NAME"


class Welcome(Input):
    """The form that a link leads to. Only the first admin gives a name, since everyone else already has one."""

    name: Name | None = None
    password: NewPassword


def create_link(person_id: int, address: str, admin_id: int | None = None) -> str:
    """Make a link that replaces the person's earlier ones. It starts with `address` if no public URL is set.

    Without an admin, it is recorded as made on the command line.
    """
    with writing() as session:
        issuer = issued_by(admin_id)
        session.execute(delete(SignInLink).filter_by(person_id=find_local_person(person_id).id))
        return _add_link(person_id, address, **issuer)


def create_first_link(address: str) -> str | None:
    """Make a link that creates the first admin. Return None if an admin already has a password."""
    with writing():
        return None if _has_admin() else _add_link(None, address)


def invited_person(code: str) -> Person | None:
    """Return the person whom the link is for, or None if it creates the first admin.

    This does not use the link up, so a chat tool that fetches a preview does no harm.
    """
    link = db.session.get(SignInLink, digest(code))
    if link is None or link.expires_at < now() or (link.person_id is None and _has_admin()):
        raise NotFound(_SPENT)
    return None if link.person_id is None else find_person(link.person_id)


def use_link(code: str, welcome: Welcome) -> str:
    """Set the person's password, use the link up, and return the secret of a new session."""
    invited_person(code)
    password_hash = generate_password_hash(welcome.password)
    with writing() as session:
        person = invited_person(code)
        # If two requests use the same link at once, only one of them deletes its row and goes on.
        spending = delete(SignInLink).filter_by(person_id=person.id if person else None)
        if digest(code) not in session.scalars(spending.returning(SignInLink.digest)).all():
            raise NotFound(_SPENT)
        person = person or insert_person(parse(NewPerson, {"name": welcome.name or "", "role": "admin"}))
        return set_password(person, password_hash)


def _add_link(person_id: int | None, address: str, **issuer: object) -> str:
    code = secrets.token_urlsafe(32)
    db.session.execute(delete(SignInLink).where(SignInLink.expires_at < now()))
    db.session.add(SignInLink(digest=digest(code), person_id=person_id, expires_at=now() + LINK_LIFETIME, **issuer))
    return f"{settings().public_url or address}{LINK_PATH}?code={code}"


def _has_admin() -> bool:
    admins = select(Person.id).where(Person.role == "admin", Person.password_hash.is_not(None))
    return db.session.scalar(admins.limit(1)) is not None
