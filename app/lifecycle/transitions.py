"""Changes an experiment's settings, and moves it between its states: running, cool-off, decided and stopped."""

from app.errors import Conflict
from app.experiments import audit
from app.experiments.design import settings_of
from app.experiments.settings import SettingsChange, StoredSettings
from app.experiments.store import locked_experiment, require_state
from app.fields import parse
from app.proposals.approvals import Remark
from app.proposals.content import supersede_open_proposal
from app.runtime import now
from models import Experiment
from models.experiments import State


def change_settings(experiment_id: int, change: SettingsChange, actor: str) -> Experiment:
    with locked_experiment(experiment_id) as experiment:
        require_state(experiment, "running", "cool_off")
        before = settings_of(experiment).model_dump(mode="json")
        given = change.model_dump(exclude_none=True) | change.model_dump(include={"cost_per_day"}, exclude_unset=True)
        after = {name: value for name, value in given.items() if value != before[name]}
        if not after:
            return experiment
        parse(StoredSettings, before | after)  # A new value may not go with the other settings.
        experiment.settings = before | after
        audit.record(experiment, actor, "settings_changed", before={name: before[name] for name in after}, after=after)
        if after.keys() - {"name"}:
            ask_for_new_advice(experiment)
    return experiment


def cool_off(experiment_id: int, remark: Remark, actor: str) -> Experiment:
    with locked_experiment(experiment_id) as experiment:
        if experiment.state != "cool_off":
            require_state(experiment, "running")
            if experiment.quantiles is None:
                raise Conflict("The experiment is still observing its history, so there is nothing to decide", "state")
            move(experiment, "cool_off", actor, "cool_off_started", comment=remark.comment)
    return experiment


def resume(experiment_id: int, remark: Remark, actor: str) -> Experiment:
    """Call off the cool-off. The default variant is served until the next approval."""
    with locked_experiment(experiment_id) as experiment:
        require_state(experiment, "cool_off")
        move(experiment, "running", actor, "cool_off_called_off", comment=remark.comment)
    return experiment


def stop(experiment_id: int, remark: Remark, actor: str) -> Experiment:
    with locked_experiment(experiment_id) as experiment:
        if experiment.state != "stopped":
            move(experiment, "stopped", actor, "stopped", comment=remark.comment)
    return experiment


def move(experiment: Experiment, state: State, actor: str, action: str, **details: object) -> None:
    audit.record(experiment, actor, action, before=experiment.state, after=state, **details)
    experiment.state, experiment.batch_in_force, experiment.final_expected_at = state, False, None
    ask_for_new_advice(experiment)


def ask_for_new_advice(experiment: Experiment) -> None:
    supersede_open_proposal(experiment)
    if experiment.learning_due_at is not None:
        experiment.learning_due_at = now()
