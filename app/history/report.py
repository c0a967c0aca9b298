"""The result of reading a history: the durations, and a report on how the file was understood."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from app.history.options import Unit

type Layout = Literal["durations", "case_table", "event_log"]


class Durations(BaseModel):
    """All four are in seconds."""

    min: float
    median: float
    mean: float
    max: float


class Columns(BaseModel):
    case: str | None = None
    times: list[str] = []
    duration: str | None = None
    unit: Unit | None = None
    status: str | None = None


class Skipped(BaseModel):
    what: Literal["rows", "cases", "columns"]
    count: int
    reason: str
    examples: list[str] = []


class Attribute(BaseModel):
    """A column that keeps one value throughout a case. Either `values` or `bins` fits an experiment's context."""

    name: str
    values: list[str] | None = None
    bins: list[float] | None = None


class OpenAttribute(BaseModel):
    """A column that keeps one value throughout a case, to be left open in an experiment's context."""

    name: str
    type: Literal["number", "category"]


class Report(BaseModel):
    cases: int = Field(description="Finished and open cases. Skipped ones are not counted.")
    open_cases: int
    durations: Durations = Field(description="Estimated for all cases: an open one lasts at least its age.")
    interarrival: float | None = Field(description="Mean seconds between the starts of cases.")
    format: str = Field(description="Such as 'CSV' or 'XES, gzipped'.")
    layout: Layout
    rows: int
    columns: Columns
    skipped: list[Skipped]
    notes: list[str]
    attributes: list[Attribute]
    open_attributes: list[OpenAttribute] = []  # The first release stored none.


@dataclass
class Remarks:
    """Collects what the report will say was left out or assumed."""

    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    times_lack_offset: bool = False  # They were read as UTC, but show some office's clock.

    def skip(self, what: Literal["rows", "cases", "columns"], count: int, reason: str, examples: Iterable[str]) -> None:
        if count:
            shown = [example[:80] for example in islice(examples, 10 if what == "columns" else 3)]
            self.skipped.append(Skipped(what=what, count=count, reason=reason, examples=shown))


@dataclass(frozen=True)
class PastCases:
    """The arrays have one entry for each case, in the order of the file."""

    durations: NDArray[np.float64]  # These are seconds. An open case has its age at the end of the export.
    finished: NDArray[np.bool_]
    starts: NDArray[np.int64] | None = None  # These are microseconds since 1970, if every case has a dated start.
    starts_lack_offset: bool = False


@dataclass(frozen=True, kw_only=True)
class Reading(PastCases):
    report: Report
