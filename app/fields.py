"""Validation of what users send: the base class of every input, and the field types that many inputs share."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from app.errors import InvalidInput

MAX_ERRORS = 20
_MOST_FAULTS = 100_000  # To describe each of millions would take gigabytes.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")
_PLAIN_WORDS = {"extra_forbidden": "Unknown field; check its spelling", "model_type": "Input should be a JSON object"}


class Input(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, frozen=True)


class InvalidFields(InvalidInput):
    """Lists everything that is wrong with one input, as (field, message). The error's own message is the first."""

    def __init__(self, problems: list[tuple[str, str]]) -> None:
        super().__init__(problems[0][1], problems[0][0])
        self.problems, self.args = problems, (problems,)


def parse[Model: BaseModel](model: type[Model], data: object, *, from_text: bool = False) -> Model:
    """Validate `data`, or raise InvalidFields.

    Set `from_text` for forms and query strings, where numbers arrive as text.
    """
    try:
        return model.model_validate(data, strict=False if from_text else None)
    except ValidationError as error:
        if error.error_count() > _MOST_FAULTS:
            raise InvalidInput(f"Has {error.error_count():,} unknown or invalid fields", "body") from None
        # A misspelt field also makes the right one go missing, and the misspelling is the better hint.
        found = sorted(error.errors(include_url=False), key=lambda each: each["type"] != "extra_forbidden")
        raise InvalidFields(
            [
                (
                    ".".join(map(str, each["loc"])) or "body",
                    _PLAIN_WORDS.get(each["type"]) or each["msg"].removeprefix("Value error, "),
                )
                for each in found[:MAX_ERRORS]
            ]
        ) from None


def one_line(text: str) -> str:
    if _CONTROL_CHARACTER.search(text):
        raise ValueError("Must not contain control characters, such as NUL or a line break")
    if not text.strip():
        raise ValueError("Must not be blank")
    return text


def _without_nul(text: str) -> str:
    if "\x00" in text:
        raise ValueError("Must not contain NUL")
    return text


def _process_key(text: str) -> str:
    if not re.fullmatch(r"\w[\w.:-]*", text):
        raise ValueError("Must start with a letter or digit, and hold only those and _ . : -")
    return text


def _rfc_3339(value: Any) -> datetime:
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value.upper())
    except ValueError, AttributeError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise ValueError("Must be an RFC 3339 time with an offset, such as 2026-03-01T10:00:00Z")
    if not 1900 <= moment.year <= 2200:
        raise ValueError("Must lie between the years 1900 and 2200")
    return moment.astimezone(UTC)


Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(one_line)]
InstanceKey = Annotated[str, Field(min_length=1, max_length=255, examples=["order-17"]), AfterValidator(one_line)]
ProcessKey = Annotated[str, Field(min_length=1, max_length=100, examples=["loans"]), AfterValidator(_process_key)]
Comment = Annotated[str, Field(max_length=2000), AfterValidator(_without_nul)]
Time = Annotated[datetime, BeforeValidator(_rfc_3339)]
Id = Annotated[int, Field(ge=1, le=2**31 - 1)]
