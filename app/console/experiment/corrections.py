"""Correcting one instance or many, reading what was corrected, and undoing it."""

from typing import Any

from flask import flash, render_template
from flask.typing import ResponseReturnValue

from app.console.shared.experiment_layout import layout_context
from app.console.shared.formats import counted
from app.console.shared.forms import Form, query
from app.console.shared.pages import current_user, go_to, page
from app.experiments.store import find_experiment
from app.fields import Input, InstanceKey
from app.lifecycle import corrections as use_cases
from app.lifecycle.corrections import RemarkedChange, Selection
from app.proposals.approvals import Remark
from app.reporting.corrections import CorrectionQuery, list_corrections
from app.reporting.instance_search import find_instance
from app.runtime.process_pool import run_in_pool

CORRECTIONS_SHOWN = 50
METRIC = "metrics."  # An input for a metric has this before the metric's name.


class OneInstance(Input):
    key: InstanceKey


@page("GET /experiments/<id:experiment_id>/instance", "viewer")
def instance(experiment_id: int) -> ResponseReturnValue:
    return _instance_page(experiment_id, Form({"zone": "UTC"}))


@page("POST /experiments/<id:experiment_id>/instance", "admin")
def correct_one(experiment_id: int) -> ResponseReturnValue:
    experiment, form = find_experiment(experiment_id), Form()
    before = find_instance(experiment, query(OneInstance).key)
    with form.checking():
        given = _times(form, "started_at", "ended_at") | (_outcome(form) if form.value("outcome") else {})
        metrics = {name.removeprefix(METRIC): form.number(name) for name in form.values if name.startswith(METRIC)}
        given["metrics"] = {name: value for name, value in metrics.items() if value is not None}
        change = form.parse(RemarkedChange, **given)
        after = use_cases.correct_instance(experiment.process.key, before["key"], change, current_user().actor)
        flash("The instance already was like that." if after == before else "The instance is corrected.")
        return go_to(".instance", experiment_id=experiment_id, key=before["key"])
    return _instance_page(experiment_id, form)


@page("GET POST /experiments/<id:experiment_id>/corrections/new", "admin")
def correct_many(experiment_id: int) -> ResponseReturnValue:
    """The form first counts what it would change. The page with the count then sends the same values again."""
    form = Form({"outcome": "void", "zone": "UTC"})
    if form.is_sent and form.value("action") != "edit":
        with form.checking(lambda field: field.partition(".")[0]):
            given = _times(form, "started_from", "started_before") | _outcome(form)
            keys = [line.strip() for line in form.value("keys").splitlines() if line.strip()]
            selection = form.parse(Selection, **given, keys=keys or None, dry_run=form.value("action") != "correct")
            result = run_in_pool(use_cases.correct_selection, experiment_id, selection, current_user().actor)
            if selection.dry_run:
                around = layout_context(find_experiment(experiment_id))
                return form.render("experiment/corrections/count.html", **around, selection=selection, count=result)
            flash(f"Corrected {counted(result['instances'], 'instance')}.")
            return go_to(".corrections", experiment_id=experiment_id, audit_id=result["audit_id"])
    return form.render("experiment/corrections/many.html", **layout_context(find_experiment(experiment_id)))


@page("GET /experiments/<id:experiment_id>/corrections", "viewer")
def corrections(experiment_id: int) -> ResponseReturnValue:
    search = query(CorrectionQuery).model_copy(update={"limit": CORRECTIONS_SHOWN})
    found, around = list_corrections(experiment_id, search), layout_context(find_experiment(experiment_id))
    return render_template("experiment/corrections/list.html", **around, search=search, found=found)


@page("POST /experiments/<id:experiment_id>/corrections/<id:audit_id>/undo", "admin")
def undo_correction(experiment_id: int, audit_id: int) -> ResponseReturnValue:
    result = run_in_pool(use_cases.undo_correction, experiment_id, audit_id, Remark(), current_user().actor)
    flash(f"Put back {counted(result['instances'], 'instance')}. Any that had changed again stay as they are.")
    return go_to(".corrections", experiment_id=experiment_id, audit_id=result["audit_id"])


def _instance_page(experiment_id: int, form: Form) -> ResponseReturnValue:
    experiment, key = find_experiment(experiment_id), query(OneInstance).key
    return form.render(
        "experiment/corrections/one.html",
        **layout_context(experiment),
        instance=find_instance(experiment, key),
        found=list_corrections(experiment_id, CorrectionQuery(key=key)),
    )


def _times(form: Form, *names: str) -> dict[str, Any]:
    """A browser's time has no offset, so it is read in the time zone that the form names."""
    return {name: f"{form.value(name)}[{form.value('zone').strip() or 'UTC'}]" for name in names if form.value(name)}


def _outcome(form: Form) -> dict[str, Any]:
    return {"outcome": None if form.value("outcome") == "running" else form.value("outcome")}
