"""`variantry token`."""

from typing import get_args

import click

from app.accounts.tokens import NewToken, Role, create_token, keep_token, list_tokens, revoke_token
from app.cli.database import opened_database
from app.fields import parse


@click.group()
def token() -> None:
    """Make, list, review and revoke API tokens."""


@token.command()
@click.argument("name")
@click.option("--role", type=click.Choice(get_args(Role)), required=True)
@click.option("--process", "processes", multiple=True, metavar="KEY", help="Limit it to this process. Repeatable.")
def create(name: str, role: str, processes: tuple[str, ...]) -> None:
    """Print a new token. Only its hash is stored."""
    with opened_database(may_create=True):
        click.echo(create_token(parse(NewToken, {"name": name, "role": role, "processes": list(processes)})))


@token.command("list")
def list_() -> None:
    """List the tokens' names, roles, issuers and processes."""
    with opened_database():
        for each in list_tokens():
            status = f"revoked {each.revoked_at:%Y-%m-%d}" if each.revoked_at else f"made {each.created_at:%Y-%m-%d}"
            reach = f"only: {', '.join(each.processes)}" if each.processes else "all processes"
            click.echo(f"{each.name}\t{each.role}\t{status}\tissuer: {each.issuer or 'not recorded'}\t{reach}")


@token.command()
def review() -> None:
    """List the tokens that a former admin may still hold. Keep or revoke each."""
    with opened_database():
        for each in list_tokens():
            if each.review_reason:
                click.echo(f"{each.name}\t{each.role}\t{each.review_reason}")


@token.command()
@click.argument("name")
def keep(name: str) -> None:
    """End a token's review, and leave it working."""
    with opened_database():
        keep_token(name)
    click.echo(f"Kept {name}")


@token.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Revoke a token, on every node."""
    with opened_database():
        revoke_token(name)
    click.echo(f"Revoked {name}")
