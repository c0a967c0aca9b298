"""The people who may use the console."""

import unicodedata

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from app.accounts.issuers import Withdrawal, withdraw_issued
from app.accounts.tokens import outwait_caches
from app.errors import Conflict, NotFound
from app.fields import Input, Name
from models import Person, db, writing
from models.people import PersonRole

ACTOR_PREFIX = "person:"  # The prefix keeps a person from passing for a token or the scheduler in the audit trail.


class RoleChange(Input):
    role: PersonRole


class NewPerson(RoleChange):
    name: Name


def folded(name: str) -> str:
    """Normalise a name, so that letter case and Unicode form do not matter when signing in."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def add_person(new: NewPerson) -> int:
    """Add a person and return their id. They cannot sign in until they have used a sign-in link."""
    with writing():
        return insert_person(new).id


def insert_person(new: NewPerson) -> Person:
    db.session.add(person := Person(name=new.name.strip(), folded_name=folded(new.name), role=new.role))
    try:
        db.session.flush()
    except IntegrityError:
        raise Conflict("Someone already has this name", "name") from None
    return person


def list_people() -> list[Person]:
    return list(db.session.scalars(select(Person).order_by(Person.folded_name)))


def find_person(person_id: int) -> Person:
    person = db.session.get(Person, person_id)
    if person is None:
        raise NotFound("This person has been removed")
    return person


def find_local_person(person_id: int) -> Person:
    """Refuse a person who uses single sign-on. A password or role from here would outlast what the provider says."""
    person = find_person(person_id)
    if person.provider:
        raise Conflict(f"{person.name} uses single sign-on, so the identity provider decides their password and role")
    return person


def person_named(name: str) -> Person | None:
    return db.session.scalar(select(Person).filter_by(folded_name=folded(name)))


def change_role(person_id: int, change: RoleChange) -> Withdrawal:
    with writing():
        _require_another_admin(person_id)
        withdrawal = set_role(find_local_person(person_id), change.role)
    return once_in_force(withdrawal)


def set_role(person: Person, role: PersonRole) -> Withdrawal:
    """An admin who becomes a viewer loses the links and admin tokens that they issued."""
    withdrawal = Withdrawal(revoked=[], to_review=[])
    if (person.role, role) == ("admin", "viewer"):
        withdrawal = withdraw_issued(person, stays_viewer=True)
    person.role = role
    return withdrawal


def remove_person(person_id: int) -> Withdrawal:
    """Remove a person, with their sessions and what they issued. The audit trail keeps their name."""
    with writing() as session:
        _require_another_admin(person_id)
        person = find_person(person_id)
        withdrawal = withdraw_issued(person, stays_viewer=False)
        session.delete(person)
    return once_in_force(withdrawal)


def once_in_force(withdrawal: Withdrawal) -> Withdrawal:
    if withdrawal["revoked"]:
        outwait_caches()
    return withdrawal


def _require_another_admin(person_id: int) -> None:
    # The row locks keep two admins from removing each other at once.
    admins = select(Person.id).where(Person.role == "admin", Person.password_hash.is_not(None))
    if db.session.scalars(admins.order_by(Person.id).with_for_update()).all() == [person_id]:
        raise Conflict("This is the only admin who can sign in with a password; make another such admin first")
