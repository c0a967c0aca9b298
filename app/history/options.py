"""What a person can say about a file, and how the reader asks for it."""

from collections.abc import Iterable
from itertools import islice
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from app.errors import InvalidInput

Unit = Literal["milliseconds", "seconds", "minutes", "hours", "days", "weeks"]
SECONDS_PER: dict[Unit, float] = {
    "milliseconds": 0.001,
    "seconds": 1,
    "minutes": 60,
    "hours": 3600,
    "days": 86400,
    "weeks": 604800,
}
NO_COLUMN = "none"
_MOST_CHOICES = 50


class ReadOptions(BaseModel):
    """Each option overrides what the reader would find, or settles what it cannot."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    case_column: str | None = Field(
        None, description="The column that names each row's case; 'none' if each row is one."
    )
    time_column: list[str] = Field(
        default_factory=list,
        description="The columns with times, start first. A case runs from its earliest to its latest.",
    )
    duration_column: str | None = Field(None, description="The column with each case's duration.")
    unit: Unit | None = Field(None, description="The unit of durations that are bare numbers.")
    day_first: bool | None = Field(None, description="Whether 01/02/2024 is 1 February.")
    decimal_comma: bool | None = Field(None, description="Whether 1,234 is a little more than one.")
    status_column: str | None = Field(
        None, description="The column that says whether a case is finished, open or cancelled; 'none' for no column."
    )
    finished_status: list[str] = Field(
        default_factory=list, description="The statuses of a case that ran to its end. Any other is open or cancelled."
    )
    sheet: str | None = Field(None, description="The workbook's sheet, or the archive's file, to read.")


class Choice(NamedTuple):
    value: str  # This is the text that a form or a command line sends.
    label: str


class Ambiguous(InvalidInput):
    """The file can be read in more than one way. `field` is the option that settles it.

    `multiple` says that the option takes several of the choices at once.
    """

    def __init__(self, message: str, field: str, choices: Iterable[Choice], multiple: bool = False) -> None:
        super().__init__(message, field)
        self.choices, self.multiple = tuple(choices), multiple
        self.args = (message, field, self.choices, multiple)  # Files are read in another process, so it must pickle.


def choices_of(values: Iterable[str]) -> list[Choice]:
    return [Choice(value, value) for value in islice(values, _MOST_CHOICES)]


def ask_unit(message: str) -> Ambiguous:
    return Ambiguous(message, "unit", choices_of(SECONDS_PER))
