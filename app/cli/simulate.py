"""`variantry simulate`: what an experiment would take and cost, before it is run."""

import json
import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from app.calendars.counting import ELAPSED, Counting, counted_share, counting_of
from app.calendars.settings import Calendar
from app.cli.history import HISTORY_FILE, reading_options
from app.errors import InvalidInput
from app.experiments.histories import durations_in
from app.fields import parse
from app.history.options import ReadOptions
from app.history.reader import read_history
from app.learning.estimation.kaplan_meier import censored_quantiles
from app.simulation.forecast import FINE_STEPS, GOALS, Forecast, Guess, classic_test, forecast
from app.simulation.plot import draw, typical
from app.wording import duration_text, named_duration_text

HOUR, DAY = 3600, 86400
CLASSIC = "Classic 50/50 test"


def _finite(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("must be a number")
    return value


def _calendar(_: click.Context, __: click.Parameter, text: str | None) -> Counting:
    try:
        return counting_of(None if text is None else parse(Calendar, json.loads(text)))
    except json.JSONDecodeError as error:
        raise click.BadParameter(f"must be JSON: {error}") from error
    except InvalidInput as error:
        raise click.BadParameter(f"{error.field}: {error.message}") from error


@click.command()
@click.argument("file", type=HISTORY_FILE)
@click.option(
    "--faster",
    required=True,
    type=click.FloatRange(-1000, 100, max_open=True),
    callback=_finite,
    metavar="PERCENT",
    help="Your guess: the time that the new variant saves. Negative if it is slower.",
)
@click.option(
    "--cases-per-day",
    type=click.FloatRange(0.001, 1e8),
    callback=_finite,
    help="By default, as often as the cases in FILE started.",
)
@click.option(
    "--deadline",
    type=click.FloatRange(0, 1e6, min_open=True),
    callback=_finite,
    metavar="HOURS",
    help="The time within which cases are promised to end.",
)
@click.option(
    "--calendar", "time", callback=_calendar, metavar="JSON", help="Count working time only, as the setting does."
)
@click.option("--shared-capacity", is_flag=True, help="Let the variants take turns in windows of time.")
@click.option("--units", type=click.IntRange(2, 1_000_000), help="The cases come from this many returning customers.")
@click.option("--batch-size", default=100, type=click.IntRange(1), show_default=True)
@click.option("--cases", type=click.IntRange(10, 1_000_000), help="How far to simulate. By default, past a decision.")
@click.option("--runs", default=20, type=click.IntRange(1, 1000), show_default=True, help="Experiments per goal.")
@click.option(
    "--plot",
    default="simulation.svg",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    show_default=True,
)
@reading_options
def simulate(
    file: Path,
    faster: float,
    cases_per_day: float | None,
    deadline: float | None,
    time: Counting,
    shared_capacity: bool,
    units: int | None,
    batch_size: int,
    cases: int | None,
    runs: int,
    plot: Path,
    read_options: ReadOptions,
) -> None:
    """Forecast how long an experiment will take, and its cost.

    FILE is the history of the process, as `variantry history` reads it. The service's own learner plays the
    experiment under both goals, beside a classic 50/50 test.
    """
    if plot.suffix.lower() != ".svg" or not plot.parent.is_dir():
        raise click.BadParameter("name an .svg file in a folder that exists", param_hint="--plot")
    guess = _guess(file, read_options, faster, cases_per_day, batch_size, time)
    guess = replace(guess, deadline=deadline and deadline * HOUR, shared_capacity=shared_capacity, units=units or 0)
    cases, working = cases or guess.horizon, time is not ELAPSED
    title = f"If the new variant takes {abs(faster):g}% {'less' if faster > 0 else 'more'} time"
    apart = named_duration_text(guess.seconds_apart, working)
    click.echo(f"{title}, {apart} per case, at {DAY / guess.interarrival:,.4g} cases a day:")
    if guess.deadline:
        old, new = guess.late_shares(guess.deadline)
        click.echo(f"{new:.1%} of its cases would miss the deadline, against {old:.1%} of the default's.")

    forecasts = _forecasts(guess, cases, runs)
    for name, result in forecasts.items():
        click.echo(f"\n{name}")
        for label, text in _describe(guess, result, cases, working, simulated=name != CLASSIC):
            click.echo(f"  {label:<14}{text}")
    try:
        plot.write_text(draw(title, forecasts, guess.interarrival), encoding="utf-8")
    except OSError as error:
        raise click.FileError(str(plot), error.strerror) from error
    click.echo(f"\nCosts are over the first {_span(guess, cases)}, against always using the quicker variant.")
    click.echo(f"Plot: {plot}")


def _guess(
    file: Path, options: ReadOptions, faster: float, cases_per_day: float | None, batch_size: int, time: Counting
) -> Guess:
    reading = read_history(file, options)
    if time is not ELAPSED and reading.starts is None:
        raise click.UsageError(f"{file} does not say when each case started, so it cannot take a calendar.")
    quantiles = censored_quantiles(durations_in(reading, time), reading.finished, FINE_STEPS)
    if quantiles is None:
        raise click.ClickException(f"Too many cases in {file} are still open. Use an export that reaches further back.")
    interarrival = DAY / cases_per_day if cases_per_day else reading.report.interarrival
    if not interarrival:
        raise click.UsageError(f"{file} does not say how often cases start. Add --cases-per-day.")
    guess = Guess(quantiles, 1 - faster / 100, interarrival, batch_size, counted=counted_share(time))
    if math.isinf(guess.test_size):
        raise click.BadParameter("both variants would earn the same reward, so neither can win", param_hint="--faster")
    return guess


def _forecasts(guess: Guess, cases: int, runs: int) -> dict[str, Forecast]:
    """With shared capacity the goal makes no difference, and a classic test of single cases would be wrong."""
    goals = {f"Goal {goal}": goal for goal in GOALS}
    if guess.shared_capacity:
        goals = {f"Windows of {duration_text(guess.window)}, at best: real queues make them scatter more": GOALS[0]}
    with click.progressbar(length=len(goals) * runs * cases, label="Simulating", file=sys.stderr) as progress:
        forecasts = {name: forecast(guess, goal, cases, runs, progress.update) for name, goal in goals.items()}
    return forecasts if guess.shared_capacity else forecasts | {CLASSIC: classic_test(guess, cases)}


def _describe(guess: Guess, result: Forecast, cases: int, working: bool, simulated: bool) -> Iterator[tuple[str, str]]:
    milestones = [("90% sure", result.recommended_after)] if simulated else []
    for label, after in [*milestones, ("Proven", result.proven_after)]:
        usually, nearly_always = typical(after), typical(after, 0.9)
        if usually > cases:
            yield label, f"{'usually ' if simulated else ''}not within {_span(guess, cases)}"
        elif not simulated:
            yield label, f"after {_span(guess, usually)}, provided that the guess is right"
        elif nearly_always > cases:
            yield label, f"after {_span(guess, usually)}; not yet in {(after > cases).sum()} of {len(after)} runs"
        else:
            yield label, f"after {_span(guess, usually)}; 9 times in 10 within {_span(guess, nearly_always)}"
    slower = result.on_slower[-1]
    lost = named_duration_text(slower * guess.seconds_apart, working)
    yield "Cost", f"{slower:,.0f} cases on the slower variant, {lost} lost in all"


def _span(guess: Guess, cases: float) -> str:
    seconds = cases * guess.interarrival
    return f"{cases:,.0f} cases ({f'{seconds / DAY:,.0f} days' if seconds >= 2 * DAY else duration_text(seconds)})"
