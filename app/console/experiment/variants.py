"""Adding a variant to a running experiment, and retiring one."""

from flask import flash, request
from flask.typing import ResponseReturnValue

from app.console.shared.experiment_layout import layout_context
from app.console.shared.forms import Form
from app.console.shared.pages import current_user, go_to, page
from app.console.shared.serving import default_text
from app.experiments.settings import Variant
from app.experiments.store import find_experiment
from app.lifecycle.variants import add_variant, retire_variant
from app.proposals.approvals import Remark

PARAMETER_ROWS = range(3)
NUMBERS = ("min", "max", "initial")


@page("GET POST /experiments/<id:experiment_id>/variants", "admin")
def variants(experiment_id: int) -> ResponseReturnValue:
    form = Form()
    if form.is_sent:
        rows = _parameter_rows(form)
        with form.checking(lambda field: _input_for(field, rows)):
            ranges = {name: {each: form.number(f"{each}-{row}") for each in NUMBERS} for name, row in rows.items()}
            variant = form.parse(Variant, parameters=ranges)
            add_variant(experiment_id, variant, current_user().actor)
            flash(f"“{variant.key}” is added. It gets cases once the next proposal is approved.")
            return go_to(".results", experiment_id=experiment_id)
    around = layout_context(find_experiment(experiment_id))
    return form.render("experiment/variants.html", **around, parameter_rows=PARAMETER_ROWS)


@page("GET POST /experiments/<id:experiment_id>/retire", "admin")
def retire(experiment_id: int) -> ResponseReturnValue:
    form, key = Form(), request.args.get("variant", "")
    if form.is_sent:
        with form.checking():
            retire_variant(experiment_id, key, form.parse(Remark), current_user().actor)
            flash(f"“{key}” is retired.")
            return go_to(".results", experiment_id=experiment_id)
    experiment = find_experiment(experiment_id)
    around = layout_context(experiment)
    if key not in around["design"].variants:
        return go_to(".variants", experiment_id=experiment_id)
    return form.render("experiment/retire.html", **around, key=key, default=default_text(experiment))


def _parameter_rows(form: Form) -> dict[str, int]:
    """Return the number of each row that has something in it, by the parameter's name."""
    rows: dict[str, int] = {}
    for row in PARAMETER_ROWS:
        name = form.value(f"parameter-{row}").strip()
        if name in rows:
            name = ""  # It is then refused like a missing one.
        if name or any(form.value(f"{each}-{row}") for each in NUMBERS):
            rows[name] = row
    return rows


def _input_for(field: str, rows: dict[str, int]) -> str:
    for name, row in rows.items():
        inputs = {f"parameters.{name}.{each}": each for each in NUMBERS} | {f"parameters.{name}.[key]": "parameter"}
        if field in inputs:
            return f"{inputs[field]}-{row}"
    return "definition" if field.endswith(".definition") else field
