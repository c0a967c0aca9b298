"""How an experiment declares a metric."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, field_validator, model_validator

from app.fields import Input, Name

MAX_DECLARED = 5
MAX_WAIT_SECONDS = 10 * 365 * 86400
KEPT_VALUES = 201  # This keeps a history's lowest and highest values, and one at every half percent between.


def _plain(name: str) -> str:
    if '"' in name or "\\" in name:  # SQLite's JSON paths cannot spell them.
        raise ValueError("Must not contain a double quote or a backslash")
    return name


MetricName = Annotated[Name, AfterValidator(_plain)]


class MetricSettings(Input):
    """With neither a weight nor `guardrail`, proposals only show the metric."""

    better: Literal["lower", "higher"]
    weight: float = Field(0, ge=0, le=100, description="Its part in the reward, where duration's is 1.")
    history: list[float] | None = Field(
        None, min_length=1, max_length=1_000_000, fail_fast=True, description="Past values. A weight needs them."
    )
    guardrail: bool = Field(False, description="Never promote a variant that is clearly worse in it than the default.")
    wait: float | None = Field(
        None,
        ge=0,
        le=MAX_WAIT_SECONDS,
        description="Seconds after a case's end that the final proposal waits for it. Default: the longest duration.",
    )

    @field_validator("history")
    @classmethod
    def _condensed(cls, values: list[float] | None) -> list[float] | None:
        """Keep only KEPT_VALUES evenly ranked values, since settings are read often.

        They are picked rather than interpolated, so that ties stay ties.
        """
        if values is None or len(values) <= KEPT_VALUES:
            return values
        return list(np.sort(values)[np.linspace(0, len(values) - 1, KEPT_VALUES).round().astype(int)].tolist())

    @model_validator(mode="after")
    def _has_a_yardstick(self) -> Self:
        if self.weight and not self.history:
            raise ValueError("A metric with a weight needs a history: some of its past values")
        if self.history and not self.weight:
            raise ValueError("A history serves only to weigh the metric; give it a weight, or leave the history out")
        return self
