"""The home page. It shows what waits for a person, and then every experiment."""

from flask import render_template
from flask.typing import ResponseReturnValue

from app.console.shared.forms import query
from app.console.shared.pages import current_user, go_to, page
from app.console.shared.situation import situation_of
from app.demo import live_demo
from app.engine_sync.connections import list_engines
from app.paging import PageQuery
from app.reporting import experiments, progress


@page("GET /", "viewer")
def overview() -> ResponseReturnValue:
    open_ones, doubted = (
        [(experiment, situation_of(experiment)) for experiment in found]
        for found in (experiments.open_experiments(), experiments.doubted_experiments())
    )
    return render_template(
        "overview.html",
        open=open_ones,
        waiting=[(experiment, situation) for experiment, situation in doubted + open_ones if situation.waits],
        closed=experiments.closed_experiments(query(PageQuery).model_copy(update={"limit": 20})),
        failing_engines=[engine for engine in list_engines() if engine["error"]],
        failures=progress.learning_failures(),
    )


@page("POST /demo", "admin")
def start_demo() -> ResponseReturnValue:
    return go_to(".results", experiment_id=live_demo.start_demo(current_user().actor))
