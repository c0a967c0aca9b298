"""The buttons that act on an experiment: stop, cool off, resume, roll back, delete and learn now."""

from flask import flash
from flask.typing import ResponseReturnValue

from app.console.shared import serving
from app.console.shared.experiment_layout import layout_context
from app.console.shared.forms import Form
from app.console.shared.pages import current_user, go_to, page
from app.demo.live_demo import experiment_time
from app.experiments.store import find_experiment
from app.lifecycle import decisions, transitions
from app.lifecycle.deletion import delete_experiment
from app.proposals.approvals import Remark
from app.reporting import records
from app.runs.on_request import learn_on_request
from app.runtime.process_pool import run_in_pool

MOVES = {
    "stop": (transitions.stop, "The experiment is stopped."),
    "cool_off": (transitions.cool_off, "The cool-off has begun."),
    "resume": (transitions.resume, "The cool-off is called off."),
    "rollback": (decisions.roll_back, "The decision is rolled back."),
}


@page("GET POST /experiments/<id:experiment_id>/<any(stop,cool_off,resume,rollback):move>", "admin")
def move(experiment_id: int, move: str) -> ResponseReturnValue:
    form, (use_case, confirmation) = Form(), MOVES[move]
    if form.is_sent:
        with form.checking():
            use_case(experiment_id, form.parse(Remark), current_user().actor)
            flash(confirmation)
            return go_to(".results", experiment_id=experiment_id)
    experiment = find_experiment(experiment_id)
    return form.render(
        "experiment/move.html",
        **layout_context(experiment),
        move=move,
        default=serving.default_text(experiment),
        after_stop=serving.after_stop(experiment),
        served_now=serving.served_now(experiment),
    )


@page("GET POST /experiments/<id:experiment_id>/delete", "admin")
def delete(experiment_id: int) -> ResponseReturnValue:
    form = Form()
    if form.is_sent:
        with form.checking():
            run_in_pool(delete_experiment, experiment_id, current_user().actor)
            flash("The experiment is deleted.")
            return go_to(".overview")
    experiment = find_experiment(experiment_id)
    return form.render(
        "experiment/delete.html",
        **layout_context(experiment),
        obstacle=serving.obstacle_to_deletion(experiment),
        effects=serving.after_deletion(experiment),
        served_now=serving.served_now(experiment),
    )


@page("POST /experiments/<id:experiment_id>/learn", "admin")
def learn(experiment_id: int) -> ResponseReturnValue:
    run = records.run_result(learn_on_request(experiment_id, experiment_time(experiment_id), current_user().actor))
    if run["proposal_id"]:
        return go_to(".proposal", proposal_id=run["proposal_id"])
    flash(f"{run['note']}.")
    return go_to(".results", experiment_id=experiment_id)
