"""Finds the steps before and after an experiment's own, for the console to show."""

from dataclasses import dataclass

from sqlalchemy import select

from app.experiments.design import design_of, settings_of
from app.experiments.later_steps import PREVIOUS_VARIANT, later_experiments
from app.experiments.store import find_process, latest_experiment
from models import DemoClock, Experiment, Process, db


@dataclass(frozen=True)
class Steps:
    before: Experiment | None  # This experiment now routes the followed process.
    after: list[Experiment]
    unknown_variants: list[str]  # This experiment has no segments for these variants of `before`.


def steps_around(experiment: Experiment) -> Steps:
    after = [later for later, _ in later_experiments(experiment.process_id)]
    if (before := followed_experiment(settings_of(experiment).follows)) is None:
        return Steps(None, after, [])
    known = settings_of(experiment).context[PREVIOUS_VARIANT]
    keys = design_of(before).served_keys
    return Steps(before, after, [key for key in keys if known.position(key) is None])


def followed_experiment(process_key: str | None) -> Experiment | None:
    return latest_experiment(find_process(process_key).id) if process_key else None


def processes_to_follow() -> list[str]:
    real = select(Process.key).join(Experiment).where(Experiment.id.not_in(select(DemoClock.experiment_id)))
    return list(db.session.scalars(real.distinct().order_by(Process.key)))


def first_process(experiment: Experiment) -> str:
    """Return the key of the process of a case's first step. The case's end is reported to that process."""
    while before := followed_experiment(settings_of(experiment).follows):
        experiment = before
    return experiment.process.key
