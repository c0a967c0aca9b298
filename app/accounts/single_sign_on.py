"""Lets in the people for whom the identity provider vouches, with the role that their groups give them."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, count

import structlog
from sqlalchemy import delete, select

from app.accounts.people import NewPerson, insert_person, once_in_force, person_named, remove_person, set_role
from app.accounts.sessions import begin_session
from app.errors import VariantryError
from config import OidcSettings
from models import LoginSession, Person, db, writing
from models.people import PersonRole

# The provider is asked only at a sign-in, so a role that it has withdrawn can last this long.
SESSION_LIFETIME = timedelta(hours=1)
LONGEST_NAME = 150

log = structlog.get_logger()


class NotAdmitted(VariantryError):
    """The provider knows the person, but gives them no role here."""


@dataclass(frozen=True)
class Identity:
    """Only the provider and the subject say who it is. Names and addresses change hands."""

    provider: str
    subject: str
    name: str
    groups: list[str] | None  # With None, the provider said nothing about groups.


def admit(identity: Identity, oidc: OidcSettings) -> str:
    """Add the person or bring their role up to date, and return the secret of a new session."""
    role = _role(identity, oidc)
    if role is None:
        raise _turn_away(identity, oidc)
    with writing():
        person = _known(identity) or _add(identity, role)
        withdrawal = set_role(person, role)
        secret = begin_session(person, SESSION_LIFETIME)
    log.info("single_sign_on", subject=identity.subject, role=role, **once_in_force(withdrawal))
    return secret


def _role(identity: Identity, oidc: OidcSettings) -> PersonRole | None:
    groups = set(identity.groups or ())
    if groups.intersection(oidc.admin_groups):
        return "admin"
    return "viewer" if groups.intersection(oidc.viewer_groups) else None


def _turn_away(identity: Identity, oidc: OidcSettings) -> NotAdmitted:
    """Sign the person out everywhere, and remove them if the provider named their groups.

    Missing groups may be a fault in the setup, which must not cost anyone their tokens.
    """
    with writing() as session:
        if person_id := (person := _known(identity)) and person.id:
            session.execute(delete(LoginSession).filter_by(person_id=person_id))
    log.warning("single_sign_on_refused", subject=identity.subject, groups=identity.groups)
    if person_id and identity.groups is not None:
        log.warning("person_removed", subject=identity.subject, **remove_person(person_id))
    advice = "Ask whoever manages your company's accounts to add you to one."
    if identity.groups is None:
        advice += f" If you are in one, the provider must be set up to send the claim “{oidc.groups_claim}”."
    return NotAdmitted(
        f"You signed in as {_usable(identity.name)}, but are in no group that may use Variantry. {advice}"
    )


def _known(identity: Identity) -> Person | None:
    theirs = select(Person).filter_by(provider=identity.provider, subject=identity.subject)
    return db.session.scalar(theirs.with_for_update())


def _add(identity: Identity, role: PersonRole) -> Person:
    """Number a name that is taken, so that the audit trail tells the two people apart."""
    wanted = _usable(identity.name)
    names = chain([wanted], (f"{wanted} ({number})" for number in count(2)))
    person = insert_person(NewPerson(name=next(name for name in names if not person_named(name)), role=role))
    person.provider, person.subject = identity.provider, identity.subject
    return person


def _usable(name: str) -> str:
    return "".join(filter(str.isprintable, name)).strip()[:LONGEST_NAME] or "unnamed"
