"""What a wrapper is made from, and the names by which it and Variantry's worker know each other."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from app.engines.interface import OUTCOME_VARIABLE, VARIANT_VARIABLE, Version

WAIT_SECONDS = 30

# The worker's answer to a route job sets these variables, besides the key, the variant and its parameters.
DEFINITION_VARIABLE = "variantry_definition"
VERSION_VARIABLE = "variantry_version"
VERSION_ID_VARIABLE = "variantry_version_id"
ERROR_VARIABLE = "variantry_error"

VOID_TASK = "void"

type Work = Literal["route", "report"]


@dataclass(frozen=True)
class Outline:
    process: str
    tenant: str | None
    definitions: Sequence[str]  # One for each thing that a case may be told to run.
    context: Sequence[str]
    default_variant: str
    default_definition: str
    default_version: Version
    default_parameters: Mapping[str, float]
    retention_days: int | None = None
    wait_seconds: int = WAIT_SECONDS

    @property
    def fallback_variables(self) -> dict[str, str | float]:
        """The outcome keeps a collection from counting the case, should it come before the void job."""
        return {**self.default_parameters, VARIANT_VARIABLE: self.default_variant, OUTCOME_VARIABLE: "void"}


def wrapper_definition(process: str) -> str:
    """Return the wrapper's BPMN process id.

    Modelers take only ASCII in an id, with no colon and no digit in front. Other characters are written as their
    codes, so that two processes do not share a wrapper.
    """
    plain = re.sub(r"[^A-Za-z0-9_.-]", lambda found: f"_{ord(found[0]):x}_", process)
    return re.sub(r"^(?=\d)", "_", plain) + "-wrapper"


def topic(work: Work, process: str, tenant: str | None) -> str:
    """The tenant is part of the name, because Flowable's REST API cannot fetch the jobs of just one."""
    return "/".join(filter(None, ("variantry", work, process, tenant)))
