"""The command line."""

from pkgutil import resolve_name
from typing import Any

import click

from app.errors import VariantryError

# Commands are imported on demand, so that one does not wait for the libraries of all the others.
COMMANDS = {
    "serve": "app.cli.serve:serve",
    "demo": "app.cli.demo:demo",
    "engine": "app.cli.engine:engine",
    "history": "app.cli.history:history",
    "export": "app.cli.export:export_records",
    "simulate": "app.cli.simulate:simulate",
    "person": "app.cli.people:person",
    "token": "app.cli.tokens:token",
    "backup": "app.cli.backup:backup",
    "copy-to-postgresql": "app.cli.transfer:copy_to_postgresql",
    "worker": "app.cli.learning:worker",
    "learn": "app.cli.learning:learn",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except VariantryError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands)
@click.version_option(package_name="variantry")
def cli() -> None:
    """Try versions of a business process on live cases, and learn which is best for which kind of case."""
