"""Managing people and API tokens. A new secret is shown in the answer to its form, and never again."""

from flask import flash
from flask.typing import ResponseReturnValue

from app.accounts import password_links, people, tokens
from app.accounts.issuers import Withdrawal, withdrawal_text
from app.console.shared.forms import Form
from app.console.shared.pages import current_user, go_to, own_address, page
from app.errors import NotFound
from app.experiments.store import find_process
from app.fields import Input, Name

_NEW_PERSON = {"role": "viewer"}


class Named(Input):
    name: Name


@page("GET POST /people", "admin")
def list_people() -> ResponseReturnValue:
    form = Form(_NEW_PERSON)
    if form.is_sent:
        with form.checking():
            return invite(people.add_person(form.parse(people.NewPerson)))
    return form.render("accounts/people.html", people=people.list_people(), link=None)


@page("POST /people/<id:person_id>/link", "admin")
def invite(person_id: int) -> ResponseReturnValue:
    link, form = password_links.create_link(person_id, own_address(), current_user().id), Form(_NEW_PERSON)
    form.reset()
    invited = people.find_person(person_id)
    return form.render(
        "accounts/people.html",
        people=people.list_people(),
        link=link,
        invited=invited,
        lifetime=password_links.LINK_LIFETIME,
    )


@page("POST /people/<id:person_id>/role", "admin")
def change_role(person_id: int) -> ResponseReturnValue:
    return _report("The role is changed.", people.change_role(person_id, Form().parse(people.RoleChange)))


@page("POST /people/<id:person_id>/remove", "admin")
def remove_person(person_id: int) -> ResponseReturnValue:
    return _report("The person is removed, and signed out everywhere.", people.remove_person(person_id))


def _report(change: str, withdrawal: Withdrawal) -> ResponseReturnValue:
    flash(f"{change} {withdrawal_text(withdrawal)}")
    return go_to(".list_tokens" if withdrawal["to_review"] else ".list_people")


@page("GET POST /tokens", "admin")
def list_tokens() -> ResponseReturnValue:
    form, secret = Form({"role": "engine"}), None
    if form.is_sent:
        with form.checking(lambda field: field.partition(".")[0]):
            processes = form.value("processes").replace(",", " ").split()
            secret = tokens.create_token(form.parse(tokens.NewToken, processes=processes), current_user().id)
            _warn_of_unknown(processes)
            form.reset()
    return form.render("accounts/tokens.html", tokens=tokens.list_tokens(), secret=secret)


def _warn_of_unknown(processes: list[str]) -> None:
    """A token may be made before its process, but a misspelt key would show only once the engine is refused."""
    for key in processes:
        try:
            find_process(key)
        except NotFound:
            flash(f"The process “{key}” has no experiment yet. If it is misspelt, make another token.", "warning")


@page("POST /tokens/revoke", "admin")
def revoke_token() -> ResponseReturnValue:
    tokens.revoke_token(Form().parse(Named).name)
    flash("The token is revoked.")
    return go_to(".list_tokens")


@page("POST /tokens/keep", "admin")
def keep_token() -> ResponseReturnValue:
    tokens.keep_token(Form().parse(Named).name)
    flash("The token is kept.")
    return go_to(".list_tokens")
