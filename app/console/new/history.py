"""The first step of a new experiment: where its history comes from."""

from flask import flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.calendars.counting import ELAPSED
from app.console.new.follow_up import predecessor, step_address
from app.console.shared.forms import Form, query
from app.console.shared.pages import current_user, go_to, page
from app.engine_sync.history_import import HistoryImport, import_history
from app.errors import InvalidInput
from app.experiments import history_uploads
from app.experiments.histories import source_quantiles
from app.experiments.settings import HistorySource, RewardSettings
from app.history.limits import UPLOAD_BYTES
from app.history.options import SECONDS_PER, Ambiguous, ReadOptions
from app.lifecycle.fresh_history import fresh_history
from app.paging import PageQuery
from app.runtime import settings
from app.web.uploads import import_upload
from models import Experiment

CASES_TO_WATCH = 200
_LISTS = ("time_column", "finished_status")


@page("GET POST /experiments/new", "admin", max_bytes=UPLOAD_BYTES)
def choose_history() -> ResponseReturnValue:
    return _choose(None)


@page("GET POST /experiments/<id:experiment_id>/follow-up", "admin", max_bytes=UPLOAD_BYTES)
def follow_up(experiment_id: int) -> ResponseReturnValue:
    return _choose(predecessor(experiment_id))


@page("POST /experiments/<id:experiment_id>/follow-up/history", "admin")
def take_fresh_history(experiment_id: int) -> ResponseReturnValue:
    return go_to(".design_follow_up", experiment_id=experiment_id, id=fresh_history(experiment_id))


def _choose(after: Experiment | None) -> ResponseReturnValue:
    """Upload a history. The file is never stored, so the browser sends it again with the answer to a question."""
    form = Form()
    if form.is_sent:
        with form.checking():
            if not (file := request.files.get("file")):
                raise InvalidInput("Choose a file", "file")
            options = form.parse(
                ReadOptions, **{name: list(filter(None, form.values.getlist(name))) for name in _LISTS}
            )
            try:
                return redirect(step_address("design", after, id=_usable(import_upload(file, options))), 303)
            except Ambiguous as question:
                return _show(form, after, question)
    return _show(form, after)


@page("POST /experiments/new/from-engine", "admin")
def import_engine_history() -> ResponseReturnValue:
    form = Form()
    with form.checking():
        engine, wanted = form.value("engine"), form.parse(HistoryImport)
        history_id = _usable(import_history(engine, wanted))
        return go_to(".new_experiment", id=history_id, engine=engine, definition=wanted.definition)
    return _show(form)


@page("GET /histories", "admin")
def list_histories() -> ResponseReturnValue:
    return render_template("new/stored_histories.html", found=history_uploads.list_histories(query(PageQuery)))


@page("POST /histories/<id:history_id>/delete", "admin")
def delete_history(history_id: int) -> ResponseReturnValue:
    history_uploads.delete_history(history_id, current_user().actor)
    flash("The history is deleted.")
    return go_to(".list_histories")


def _usable(history_id: int) -> int:
    """Refuse a history that no experiment could start from, while the person can still change how it is read."""
    try:
        source_quantiles(HistorySource(id=history_id), RewardSettings().steps, ELAPSED)
    except InvalidInput as error:
        history_uploads.delete_history(history_id, current_user().actor)
        raise InvalidInput(
            f"This history cannot be used. {error.message}. Name every status or activity that ends a case as"
            " finished, or take records that reach further back"
        ) from None
    return history_id


def _show(form: Form, after: Experiment | None = None, question: Ambiguous | None = None) -> ResponseReturnValue:
    form.values.setdefault("days", HistoryImport.model_fields["days"].default)
    form.values.setdefault("observe", CASES_TO_WATCH)
    return form.render(
        "new/history.html", after=after, question=question, units=SECONDS_PER, engines=settings().engines
    )
