"""Whoever issues a link or a token sees its secret. So it is recorded who did, and it ends with their rights."""

from typing import TypedDict

from sqlalchemy import ColumnElement, delete, or_, select

from app.errors import Conflict
from app.runtime import now
from models import Person, SignInLink, Token, db

COMMAND_LINE = "the command line"


class Issuer(TypedDict):
    issuer: str
    issuer_id: int | None


class Withdrawal(TypedDict):
    """The names of the tokens that were revoked, and of those that were put up for review."""

    revoked: list[str]
    to_review: list[str]


def issued_by(admin_id: int | None) -> Issuer:
    """Return the columns that record an admin as the issuer, or the command line for None.

    Call it in the transaction that stores them. Its lock keeps a removal that is under way from missing the new row.
    """
    if admin_id is None:
        return Issuer(issuer=COMMAND_LINE, issuer_id=None)
    name = db.session.scalar(select(Person.name).filter_by(id=admin_id, role="admin").with_for_update())
    if name is None:
        raise Conflict("You are no longer an admin")
    return Issuer(issuer=name, issuer_id=admin_id)


def withdraw_issued(person: Person, *, stays_viewer: bool) -> Withdrawal:
    """End the links and tokens with which a person could keep the rights that they are losing.

    Engine tokens stay, because revoking one would stop a business process. So do tokens that the person only may have
    made. Both are put up for review.
    """

    def may_be_theirs(table: type[SignInLink | Token]) -> ColumnElement[bool]:
        is_theirs = table.issuer_id == person.id
        return or_(is_theirs, table.issuer.is_(None)) if person.role == "admin" else is_theirs

    db.session.execute(delete(SignInLink).where(may_be_theirs(SignInLink)))
    withdrawal = Withdrawal(revoked=[], to_review=[])
    fate = "is no longer an admin" if stays_viewer else "was removed"
    for token in db.session.scalars(select(Token).where(may_be_theirs(Token), Token.revoked_at.is_(None))).all():
        if stays_viewer and token.role == "viewer":
            continue
        if token.issuer_id and token.role != "engine":
            token.revoked_at, token.review_reason = now(), None
            withdrawal["revoked"].append(token.name)
        else:
            token.review_reason = f"{person.name} {fate} and may have a copy"
            withdrawal["to_review"].append(token.name)
    return withdrawal


def withdrawal_text(withdrawal: Withdrawal) -> str:
    parts = ("Tokens revoked", withdrawal["revoked"]), ("Tokens to review", withdrawal["to_review"])
    return " ".join(f"{words}: {', '.join(sorted(names))}." for words, names in parts if names)
