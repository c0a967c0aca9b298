"""`variantry engine`."""

from pathlib import Path

import click

from app.cli.database import opened_database
from app.engine_sync.diagnosis import diagnose
from app.engine_sync.wrapping import WrapperOptions, deploy_wrapper, wrapper_file
from app.engines.wrappers.outline import WAIT_SECONDS
from app.fields import parse


@click.group()
def engine() -> None:
    """Connect a BPM engine."""


@engine.command()
@click.argument("name", required=False)
def check(name: str | None) -> None:
    """Try the engine NAME, or all of them, and say what to fix.

    This covers the connection, the clock, permissions, the history level, and each experiment's variants and wrapper.
    """
    with opened_database() as settings:
        diagnoses = [diagnose(each) for each in ([name] if name else settings.engines)]
    if not diagnoses:
        raise click.ClickException("VARIANTRY_ENGINES names no engine")
    for diagnosis in diagnoses:
        click.echo(f"{diagnosis['name']} ({diagnosis['kind']} at {diagnosis['url']})")
        for finding in diagnosis["findings"]:
            click.echo(f"  {finding['state']:8} {finding['subject']}: {finding['detail']}")
    if any(finding["state"] == "problem" for diagnosis in diagnoses for finding in diagnosis["findings"]):
        raise SystemExit(1)


@engine.command()
@click.argument("experiment", type=click.IntRange(1, 2**31 - 1))
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: standard output.")
@click.option("--deploy", is_flag=True, help="Deploy it to the experiment's engine instead.")
@click.option(
    "--wait-seconds",
    default=WAIT_SECONDS,
    show_default=True,
    help=WrapperOptions.model_fields["wait_seconds"].description,
)
def wrap(experiment: int, output: Path | None, deploy: bool, wait_seconds: int) -> None:
    """Write the wrapper model for the experiment with the id EXPERIMENT. Cases start in this model."""
    if deploy and output:
        raise click.UsageError("Give either --output or --deploy")
    options = parse(WrapperOptions, {"wait_seconds": wait_seconds})
    with opened_database():
        if deploy:
            definition, version = deploy_wrapper(experiment, options)
            click.echo(f"Deployed version {version} of {definition}. Start your cases in that process.")
            return
        _, model = wrapper_file(experiment, options)
    with click.open_file(output or "-", "wb", lazy=True) as file:
        file.write(model)
