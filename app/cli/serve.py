"""`variantry serve`."""

import os
import socket

import click

from app.accounts.password_links import create_first_link
from app.accounts.tokens import create_first_token
from app.cli.database import database_name, opened_database
from app.server.master import run_server


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--workers", type=click.IntRange(1), help="Web processes.  [default: one per core, from 2 to 4]")
@click.option("--no-scheduler", is_flag=True, help="Leave learning to `variantry worker` or `variantry learn`.")
def serve(host: str, port: int, workers: int | None, no_scheduler: bool) -> None:
    """Migrate the database, then serve and learn."""
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    try:  # Bind first. The first token and link are shown only once, and a start that fails must not use them up.
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {address}; see --host and --port. {error.strerror}") from None
    with opened_database(may_create=True) as settings:
        first_token = create_first_token()
        first_link = create_first_link(f"http://localhost:{port}" if host in ("0.0.0.0", "::") else f"http://{address}")
    click.echo(f"Variantry serves at http://{address}, from {database_name(settings)}")
    click.echo(f"The API is described at http://{address}/docs/")
    if first_link:
        click.echo(f"To set up the console's first admin, open this link. It works once:\n\n    {first_link}\n")
    if first_token:
        click.echo(f"This admin token is shown only once:\n\n    {first_token}\n")
    else:
        click.echo("For a new API token: variantry token create NAME --role admin")
    workers = workers or min(4, max(2, os.process_cpu_count() or 2))
    run_server(settings, listener, workers, with_scheduler=not no_scheduler)
