"""`variantry worker` and `variantry learn`."""

import click

from app.cli.database import opened_database
from app.jobs.engines import follow_up_all
from app.jobs.scheduler import learn_logged
from app.jobs.supervision import work_until_signalled
from app.jobs.webhooks import deliver_all
from app.runs.schedule import scheduled_experiments


@click.command()
def worker() -> None:
    """Run the scheduler alone."""
    with opened_database(may_create=True) as settings:
        work_until_signalled(settings)


@click.command()
def learn() -> None:
    """Learn once for each open experiment that has news, and send the webhooks. Made for cron."""
    with opened_database():
        follow_up_all()
        failed = [str(each) for each in scheduled_experiments() if not learn_logged(each)]
        deliver_all()
    if failed:
        raise click.ClickException(f"Learning failed for these experiments: {', '.join(failed)}")
