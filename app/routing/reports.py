"""The outcome and the metrics of a case, in the spellings that engines use."""

from typing import Annotated, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema

from app.fields import Name
from models.instances import Outcome

MAX_METRICS = 50


def _our_spelling(outcome: object) -> object:
    return outcome.lower().replace("canceled", "cancelled") if isinstance(outcome, str) else outcome


def _as_number(value: object) -> object:
    return float(value) if isinstance(value, bool) else value


_SPELLINGS = [spelt for each in (*get_args(Outcome), "canceled") for spelt in (each, each.upper())]
ReportedOutcome = Annotated[
    Outcome, BeforeValidator(_our_spelling), WithJsonSchema({"type": "string", "enum": _SPELLINGS})
]
ReportedValue = Annotated[float | None, BeforeValidator(_as_number, json_schema_input_type=float | bool | None)]
ReportedMetrics = Annotated[dict[Name, ReportedValue], Field(max_length=MAX_METRICS)]
