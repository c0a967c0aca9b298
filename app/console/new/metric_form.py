"""The Metrics rows of the New experiment form. Their inputs are numbered: `metric-0`, `better-0`, `weight-0`."""

from collections.abc import Iterable, Mapping
from typing import Any

from app.console.shared.forms import Form
from app.console.shared.typed_text import input_text, read_numbers
from app.experiments.metric_settings import MetricSettings

DAY = 86400
_TEXTS = ("metric", "weight", "history", "wait")
_INPUTS = ("better", "weight", "history", "wait")


def declared_metrics(form: Form, rows: Iterable[int]) -> dict[str, dict[str, Any]]:
    declared: dict[str, dict[str, Any]] = {}
    for row in rows:
        name, weight, history, days = (str(form.value(f"{kind}-{row}")).strip() for kind in _TEXTS)
        is_guardrail = f"guardrail-{row}" in form.values
        if not (name or weight or history or days or is_guardrail):
            continue
        if not name or name in declared:
            form.refuse(f"metric-{row}", "Give each metric a name of its own")
            continue
        declared[name] = {
            "better": form.value(f"better-{row}"),
            "weight": form.number(f"weight-{row}") or 0,
            "history": form.read(f"history-{row}", read_numbers),
            "guardrail": is_guardrail,
            "wait": form.seconds(f"wait-{row}", DAY),
        }
    return declared


def metric_inputs(metrics: Mapping[str, MetricSettings]) -> dict[str, Any]:
    """Return the inputs that declare these metrics."""
    inputs: dict[str, Any] = {}
    for row, (name, each) in enumerate(metrics.items()):
        inputs |= {
            f"metric-{row}": name,
            f"better-{row}": each.better,
            f"weight-{row}": each.weight or None,
            f"history-{row}": ", ".join(map(input_text, each.history or ())),
            f"guardrail-{row}": each.guardrail,
            f"wait-{row}": each.wait and each.wait / DAY,
        }
    return inputs


def metric_input(form: Form, rows: Iterable[int], field: str) -> str | None:
    """Return the name of the input beside which an error in this field of the settings is shown."""
    for row in rows:
        path = f"metrics.{str(form.value(f'metric-{row}')).strip()}"
        if field == path:  # The metric has a weight without a history, or the reverse.
            return f"history-{row}"
        if field.startswith(f"{path}."):
            part = field.removeprefix(f"{path}.").partition(".")[0]
            return f"{part if part in _INPUTS else 'metric'}-{row}"
    return None
