"""Starting a new experiment as the follow-up of a decided one."""

from typing import Any, Literal

from flask import url_for

from app.console.new.experiment_form import RANGE_NUMBERS, ExperimentForm
from app.console.new.metric_form import metric_inputs
from app.console.new.time_form import time_inputs
from app.console.shared.typed_text import input_text, values_text
from app.experiments.design import settings_of
from app.experiments.later_steps import PREVIOUS_VARIANT
from app.experiments.settings import Variant
from app.experiments.store import find_experiment
from app.lifecycle.follow_ups import require_last_decision
from models import Experiment

DEFAULT_KEY, SUFFIX = "last-decision", " (follow-up)"
_COPIED = {
    *("engine", "follows", "unit_attribute", "guardrails"),
    *("batch_size", "approval", "goal", "shared_capacity", "cost_per_day"),
}


def predecessor(experiment_id: int) -> Experiment:
    require_last_decision(experiment := find_experiment(experiment_id))
    return experiment


def step_address(step: Literal["history", "design"], after: Experiment | None, **query: Any) -> str:
    """A follow-up's steps have paths of their own, so that its draft is not mixed up with another."""
    if after is None:
        return url_for(".choose_history" if step == "history" else ".new_experiment", **query)
    return url_for(".follow_up" if step == "history" else ".design_follow_up", experiment_id=after.id, **query)


def inherited_inputs(experiment: Experiment) -> dict[str, Any]:
    """Fill the form with the experiment's settings. Its variants are left out, so that no loser returns unasked."""
    settings = settings_of(experiment)
    inputs = settings.model_dump(include=_COPIED) | time_inputs(settings) | metric_inputs(settings.metrics)
    inputs["name"] = settings.name.removesuffix(SUFFIX)[: 200 - len(SUFFIX)] + SUFFIX
    inputs |= {"process": experiment.process.key, "variant-0": DEFAULT_KEY}
    own = {name: each for name, each in settings.context.items() if not (settings.follows and name == PREVIOUS_VARIANT)}
    for row, (name, each) in enumerate(own.items()):
        inputs[f"attribute-{row}"], inputs[f"kind-{row}"] = name, each.type or ("bins" if each.bins else "values")
        inputs[f"values-{row}"] = values_text(each.values or map(input_text, each.bins or ()))
    return inputs


def earlier_variants(experiment: Experiment | None, form: ExperimentForm) -> dict[str, Variant]:
    """Return the variants that can be tried again and are not in the form yet, by key."""
    if experiment is None:
        return {}
    settings = settings_of(experiment)
    left_out = {*settings.retired_variants, *(form.text(f"variant-{row}") for row in form.rows("variant"))}
    return {each.key: each for each in settings.runnable_variants.values() if each.key not in left_out}


def add_again(form: ExperimentForm, variant: Variant) -> None:
    rows = form.rows("variant")
    row = min(set(rows[1:]) - set(form.filled_rows("variant")), default=len(rows))
    form.values[f"variant-{row}"], form.values[f"definition-{row}"] = variant.key, variant.definition or ""
    for place, (name, declared) in enumerate(variant.parameters.items(), start=len(form.rows("parameter"))):
        form.values[f"parameter-{place}"], form.values[f"owner-{place}"] = name, str(row)
        for number in RANGE_NUMBERS:
            form.values[f"{number}-{place}"] = input_text(getattr(declared, number))
