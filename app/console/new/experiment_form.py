"""Turns the inputs of the New experiment form into an experiment's settings."""

import re
from itertools import count, takewhile
from typing import Any

from app.console.new.metric_form import declared_metrics, metric_input
from app.console.new.time_form import time_input, time_settings
from app.console.shared.forms import Form
from app.console.shared.typed_text import input_text, read_numbers, read_values, values_text
from app.experiments.metric_settings import MAX_DECLARED
from app.experiments.settings import (
    MAX_ATTRIBUTES,
    MAX_OPEN_ATTRIBUTES,
    ExperimentSettings,
    HistorySource,
    NewExperiment,
)
from app.fields import Input, ProcessKey

MOST_ROWS = {"variant": 20, "attribute": MAX_ATTRIBUTES + MAX_OPEN_ATTRIBUTES, "parameter": 20, "metric": MAX_DECLARED}
RANGE_NUMBERS = ("min", "max", "initial")


class Process(Input):
    process: ProcessKey


class ExperimentForm(Form):
    """A row's inputs are numbered: `variant-0`, `definition-0`; `attribute-0`, `kind-0`, `values-0`."""

    def rows(self, kind: str) -> list[int]:
        return list(takewhile(lambda row: f"{kind}-{row}" in self.values and row < MOST_ROWS[kind], count()))

    def filled_rows(self, kind: str) -> list[int]:
        """Return the numbers of the rows that were not left empty."""
        rest = self.definition if kind == "variant" else self.declared
        return [row for row in self.rows(kind) if self.text(f"{kind}-{row}") or rest(row)]

    def definition(self, row: int) -> str | None:
        """Return a variant's BPMN process id. It is ignored while no engine is chosen, as its input is then hidden."""
        return (self.value("engine") and self.text(f"definition-{row}")) or None

    def open_type(self, row: int) -> str | None:
        return kind if (kind := self.text(f"kind-{row}")) in ("number", "category") else None

    def declared(self, row: int) -> str:
        """Return an attribute's values or edges. They are ignored for an open one, as their input is then hidden."""
        return "" if self.open_type(row) else self.text(f"values-{row}")

    def text(self, name: str) -> str:
        return str(self.value(name)).strip()

    def add_variant(self) -> None:
        self.values[f"variant-{len(self.rows('variant'))}"] = ""

    def add_metric(self) -> None:
        self.values[f"metric-{len(self.rows('metric'))}"] = ""

    def add_parameter(self) -> None:
        row = len(self.rows("parameter"))
        self.values[f"parameter-{row}"], self.values[f"owner-{row}"] = "", "1"

    def parameters(self) -> dict[int, dict[str, int]]:
        """Return the row number of each parameter, keyed by its variant's row and then by its name."""
        found: dict[int, dict[str, int]] = {row: {} for row in {0, 1, *self.filled_rows("variant")}}
        for row in self.rows("parameter"):
            name, own = self.text(f"parameter-{row}"), found.get(self.values.get(f"owner-{row}", -1, int))
            if not name and not self.parameter_range(row):
                continue
            if own is None:
                self.refuse(f"owner-{row}", "Choose a variant that has a name")
            elif not name or name in own:
                self.refuse(f"parameter-{row}", "Give each of a variant’s parameters a name of its own")
            else:
                own[name] = row
        return found

    def parameter_range(self, row: int) -> dict[str, float | None]:
        return {number: self.number(f"{number}-{row}") for number in RANGE_NUMBERS if self.text(f"{number}-{row}")}

    def add_attribute(
        self, name: str = "", values: list[str] | None = None, bins: list[float] | None = None, type: str | None = None
    ) -> None:
        rows = self.rows("attribute")
        row = min(set(rows) - set(self.filled_rows("attribute")), default=len(rows)) if name else len(rows)
        parts = values or [input_text(edge) for edge in bins or ()]
        self.values[f"attribute-{row}"], self.values[f"kind-{row}"] = name, type or ("bins" if bins else "values")
        self.values[f"values-{row}"] = values_text(parts)

    def context(self) -> dict[str, Any]:
        context: dict[str, Any] = {}
        for row in self.filled_rows("attribute"):
            name, text = self.text(f"attribute-{row}"), self.text(f"values-{row}")
            if not name or name in context:
                self.refuse(f"attribute-{row}", "Give each attribute a name of its own")
            elif kind := self.open_type(row):
                context[name] = {"type": kind}
            elif not text:
                self.refuse(f"values-{row}", "List at least one")
            elif self.value(f"kind-{row}") == "bins":
                context[name] = {"bins": self.read(f"values-{row}", read_numbers)}
            else:
                context[name] = {"values": self.read(f"values-{row}", read_values)}
        return context

    def experiment(
        self, history: HistorySource, inherits_from: ExperimentSettings | None
    ) -> tuple[str, NewExperiment] | None:
        """Return the process key and the new experiment.

        If the form has mistakes, put them all in `errors` and return None.
        """
        variants = [
            {
                "key": self.text(f"variant-{row}"),
                "definition": self.definition(row),
                "parameters": {name: self.parameter_range(place) for name, place in parameters.items()},
            }
            for row, parameters in sorted(self.parameters().items())
        ]
        given: dict[str, object] = {
            "variants": variants,
            "default_variant": variants[0]["key"],
            "context": self.context(),
        }
        given["metrics"] = declared_metrics(self, self.rows("metric"))
        given |= time_settings(self) | {"inherits": inherits_from is not None}
        if inherits_from:
            given["reward"] = inherits_from.reward  # The form has no input for it.
        with self.checking():
            process = self.parse(Process).process
        with self.checking(self.input_for):
            new = self.parse(NewExperiment, **given, history=history, guardrails="guardrails" in self.values)
        return None if self.errors else (process, new)

    def input_for(self, field: str) -> str:
        """Return the name of the input beside which an error in this field of the settings is shown."""
        if name := metric_input(self, self.rows("metric"), field) or time_input(field):
            return name
        if found := re.fullmatch(r"variants\.(\d+)\.(key|definition)", field):
            row = sorted({0, 1, *self.filled_rows("variant")})[int(found[1])]
            return f"{'variant' if found[2] == 'key' else 'definition'}-{row}"
        for index, (_, parameters) in enumerate(sorted(self.parameters().items())):
            for name, row in parameters.items():
                path = f"variants.{index}.parameters.{name}"
                inputs = {f"{path}.{number}": number for number in RANGE_NUMBERS}
                if wrong := (inputs | {path: "parameter", f"{path}.[key]": "parameter"}).get(field):
                    return f"{wrong}-{row}"
        for row in self.filled_rows("attribute"):
            if f"{field}.".startswith(f"context.{self.text(f'attribute-{row}')}."):
                return f"{'attribute' if field.endswith('[key]') else 'values'}-{row}"
        last = max(self.filled_rows("attribute"), default=0)
        last_attribute = f"{'kind' if self.open_type(last) else 'values'}-{last}"
        return {"variants": "variant-1", "default_variant": "variant-0", "context": last_attribute}.get(field, field)
