"""The second step of a new experiment: the form for its variants, segments and other settings."""

import math
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np
from flask import flash, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.calendars.counting import ELAPSED
from app.calendars.settings import DAYS, time_zones
from app.console.new.experiment_form import MOST_ROWS, ExperimentForm, Process
from app.console.new.follow_up import add_again, earlier_variants, inherited_inputs, predecessor, step_address
from app.console.new.time_form import USUAL_WEEK
from app.console.shared import charts
from app.console.shared.drafts import keep_draft, take_draft
from app.console.shared.forms import query
from app.console.shared.pages import current_user, go_to, page
from app.errors import InvalidInput, NotFound
from app.experiments import histories
from app.experiments.context.attributes import Attribute
from app.experiments.context.rules import segments_for
from app.experiments.context.segments import MAX_SEGMENTS
from app.experiments.design import design_of, settings_of
from app.experiments.settings import ExperimentSettings, HistorySource, RewardSettings, Variant
from app.fields import parse
from app.learning.data.scale import RewardScale
from app.lifecycle.creation import create_experiment
from app.lifecycle.follow_ups import can_be_followed_up
from app.reporting.adjacent_steps import followed_experiment, processes_to_follow
from app.runtime import settings
from models import Experiment

DAY = 86400


@page("GET POST /experiments/new/details", "admin")
def new_experiment() -> ResponseReturnValue:
    return _design(None)


@page("GET POST /experiments/<id:experiment_id>/follow-up/details", "admin")
def design_follow_up(experiment_id: int) -> ResponseReturnValue:
    return _design(predecessor(experiment_id))


def _design(after: Experiment | None) -> ResponseReturnValue:
    """Show the design form, or act on it. What is typed is kept as a draft until the experiment is created."""
    try:
        source = query(HistorySource)
        report = histories.find_history(source.id).report if source.id else {}
        history_summary = _history_summary(source)
    except (InvalidInput, NotFound) as error:
        if typed := request.form or g.get("draft"):
            keep_draft(current_user().id, typed)
        flash(f"Choose the history again. {error.message}.", "warning")
        return redirect(step_address("history", after), 303)
    form = ExperimentForm(_initial(report) | (inherited_inputs(after) if after else {}))
    action = form.value("action")
    if action == "start_afresh":
        take_draft(current_user().id)
        return _same_page(after)
    if action == "create" and (described := form.experiment(source, settings_of(after) if after else None)):
        with form.checking(form.input_for):
            experiment = create_experiment(*described, current_user().actor)
            take_draft(current_user().id)
            flash(_next_step(experiment))
            return go_to(".setup", experiment_id=experiment.id)
    _add_rows(form, action, report, earlier_variants(after, form))
    if form.is_sent or form.is_draft:
        keep_draft(current_user().id, form.values)
    if action == "forecast":
        return render_template("new/forecast.html", after=after, **_forecast(form, report))
    if form.is_sent and not form.errors:  # The browser cannot go back to the answer to a form, but it can to this page.
        return _same_page(after)
    return form.render(
        "new/details.html",
        after=after,
        earlier_variants=earlier_variants(after, form),
        source=source,
        report=report,
        engines=settings().engines,
        processes=processes_to_follow(),
        days=DAYS,
        time_zones=sorted(time_zones()),
        most_rows=MOST_ROWS,
        suggestions=_unused(form, _suggestions(report).values()),
        open_suggestions=_unused(form, report.get("open_attributes", [])),
        **_forecast(form, report),
        **history_summary,
    )


def _next_step(experiment: Experiment) -> str:
    settings = settings_of(experiment)
    if not settings.inherits:
        return "The experiment is created. Next, connect your engine with the calls below."
    step = (
        "deploy its wrapper, if cases start in one"
        if settings.engine
        else "make sure that your engine can run the new variants"
    )
    return f"The follow-up is created, and cases still get what was decided. Next, {step}."


def _same_page(after: Experiment | None) -> ResponseReturnValue:
    kept = {name: request.args[name] for name in ("id", "observe", "engine", "definition") if name in request.args}
    return redirect(step_address("design", after, **kept), 303)


def _add_rows(form: ExperimentForm, action: str, report: dict[str, Any], earlier: dict[str, Variant]) -> None:
    match action.partition(":"):
        case "add_variant", _, _:
            form.add_variant()
        case "add_again", _, key if key in earlier:
            add_again(form, earlier[key])
        case "add_parameter", _, _:
            form.add_parameter()
        case "add_metric", _, _:
            form.add_metric()
        case "add_attribute", _, suggestion:
            form.add_attribute(**_suggestions(report).get(suggestion, {}))
        case "add_open_attributes", _, _:
            for each in _unused(form, report.get("open_attributes", [])):
                form.add_attribute(**each)


def _initial(report: dict[str, Any]) -> dict[str, Any]:
    initial = {name: ExperimentSettings.model_fields[name].default for name in ("batch_size", "approval", "goal")}
    per_day = float(f"{DAY / gap:.3g}") if (gap := report.get("interarrival")) else ""
    rows = {"variant-0": "current", "variant-1": "", "attribute-0": ""}
    engine = {"engine": request.args.get("engine", ""), "definition-0": request.args.get("definition", "")}
    return initial | rows | engine | USUAL_WEEK | {"guardrails": "on", "per_day": per_day}


def _suggestions(report: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The file's columns by name, with their values or bins where the reader found suitable ones."""
    return {each["name"]: each for each in (*report.get("open_attributes", ()), *report.get("attributes", ()))}


def _unused(form: ExperimentForm, suggestions: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    used = {form.text(f"attribute-{row}") for row in form.rows("attribute")}
    return [each for each in suggestions if each["name"] not in used]


def _forecast(form: ExperimentForm, report: dict[str, Any]) -> dict[str, Any]:
    """Work out how many segments the form makes, and how long a batch will take to fill.

    The page asks for this while someone is typing, so incomplete input is not an error.
    """
    fills_in = segments = None
    form = deepcopy(form)  # Its mistakes are not to be shown yet.
    batch_size, per_day = form.number("batch_size") or 0, form.number("per_day") or 0
    if 0 < batch_size < 10**9 and 1e-6 < per_day < math.inf:
        fills_in = DAY * batch_size / per_day
    with suppress(InvalidInput, NotFound):
        context = form.context()
        segments = segments_for({name: parse(Attribute, each, from_text=True) for name, each in context.items()}).count
        if (follows := form.value("follows")) and (
            first := followed_experiment(parse(Process, {"process": follows}).process)
        ):
            segments *= len(design_of(first).served_keys)
    return {
        "undone": _decision_served(form),
        "fills_in": fills_in,
        "segments": segments,
        "most_segments": MAX_SEGMENTS,
        "batch_size": round(min(batch_size, 10**9)) if batch_size > 0 else 0,
        "typical": report.get("durations", {}).get("median"),
    }


def _decision_served(form: ExperimentForm) -> Experiment | None:
    """Return the experiment whose decision the form's process serves now, and would lose without a follow-up."""
    with suppress(InvalidInput, NotFound):
        latest = followed_experiment(parse(Process, {"process": form.text("process")}).process)
        return latest if latest and can_be_followed_up(latest) else None
    return None


def _history_summary(source: HistorySource) -> dict[str, Any]:
    if source.id is None:
        return {}
    scale = RewardScale(np.array(histories.source_quantiles(source, RewardSettings().steps, ELAPSED)))
    cases = histories.history_cases(histories.find_history(source.id))
    return {
        "histogram": charts.histogram(cases.durations, cases.finished, scale),
        "beyond_axis": int((cases.durations > charts.axis_limit(scale)).sum()),
        "reward_curve": charts.reward_curve(scale),
        "lacks_starts": cases.starts is None,
    }
