"""`variantry person`."""

from typing import get_args

import click

from app.accounts.issuers import withdrawal_text
from app.accounts.password_links import create_link
from app.accounts.people import NewPerson, add_person, list_people, person_named, remove_person
from app.cli.database import opened_database
from app.errors import NotFound
from app.fields import parse
from models.people import PersonRole

address_option = click.option(
    "--url", default="http://127.0.0.1:8000", show_default=True, help="The console, if VARIANTRY_PUBLIC_URL is not set."
)


@click.group()
def person() -> None:
    """Let people into the console."""


@person.command()
@click.argument("name")
@click.option("--role", type=click.Choice(get_args(PersonRole)), required=True)
@address_option
def add(name: str, role: str, url: str) -> None:
    """Add a person, and print their one-time sign-in link."""
    with opened_database(may_create=True):
        click.echo(create_link(add_person(parse(NewPerson, {"name": name, "role": role})), url.rstrip("/")))


@person.command()
@click.argument("name")
@address_option
def link(name: str, url: str) -> None:
    """Print a one-time link with which a person chooses a new password."""
    with opened_database():
        click.echo(create_link(_id_of(name), url.rstrip("/")))


@person.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a person, and end the sign-in links, admin tokens and viewer tokens that they made."""
    with opened_database():
        withdrawal = remove_person(_id_of(name))
    click.echo(f"Removed {name}. {withdrawal_text(withdrawal)}".strip())
    if withdrawal["to_review"]:
        click.echo("Next: variantry token review")


@person.command("list")
def list_() -> None:
    """List people's names and roles."""
    with opened_database():
        for each in list_people():
            click.echo(f"{each.name}\t{each.role}" + ("\tsingle sign-on" if each.provider else ""))


def _id_of(name: str) -> int:
    found = person_named(name)
    if found is None:
        raise NotFound(f"Nobody is named {name!r}; see `variantry person list` and `variantry person add`")
    return found.id
