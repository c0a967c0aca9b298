"""The `curl` commands on the Setup tab. Pasted as they stand, they record nothing."""

import shlex
from typing import Any
from urllib.parse import quote

import orjson

from app.console.shared.pages import own_address
from app.experiments.design import Design
from app.experiments.later_steps import PREVIOUS_VARIANT
from app.reporting.adjacent_steps import first_process
from models import Experiment


def engine_calls(experiment: Experiment, design: Design) -> dict[str, str]:
    """Write a check of the connection, and the two calls that an engine makes for each case."""
    chain = design.inheritance.chain if design.inheritance else []
    context = {
        name: (each.values or each.bins or [1000 if each.type == "number" else "example"])[0]
        for segments in (*(link.segments for link in chain), design.segments)
        for name, each in segments.attributes.items()
    }
    if design.settings.unit_attribute:
        context.setdefault(design.settings.unit_attribute, "customer-1")
    if design.settings.follows:
        del context[PREVIOUS_VARIANT]
    metrics = {metric.name: 0 for metric in design.metrics}
    process = experiment.process.key
    return {
        "check": _curl(process, "instances/bulk", {}, instances=[]),
        "route": _curl(process, "instances", {"key": "CASE_KEY"}, context=context or None),
        "end": _curl(
            first_process(experiment), "completions", {"key": "CASE_KEY", "outcome": "OUTCOME"}, metrics=metrics or None
        ),
    }


def _curl(process: str, call: str, variables: dict[str, str], **fields: Any) -> str:
    """Users' text is quoted for the shell. The shell refuses the command until each of the `variables` is set."""
    members = [f'"{field}":"\'"${{{variable}:?}}"\'"' for field, variable in variables.items()]
    for field, value in fields.items():
        if value is not None:
            members.append(f'"{field}":{orjson.dumps(value).decode()}'.replace("'", "'\\''"))
    return (
        f"curl {shlex.quote(f'{own_address()}/api/v1/processes/{quote(process)}/{call}')} \\\n"
        '  -H "Authorization: Bearer $VARIANTRY_TOKEN" \\\n'
        '  -H "Content-Type: application/json" \\\n'
        f"  -d '{{{','.join(members)}}}'"
    )
