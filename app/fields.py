"""Validation of what users send: the base class of every input, and the field types that many inputs share."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from app.errors import InvalidInput

MAX_ERRORS = 20
_MOST_FAULTS = 100_000  # To describe each of millions would take gigabytes.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")
_ZONED = re.compile(r"([^\[@]+)[\[@]([^\]]{1,64})\]?")  # Java writes `[Europe/Berlin]`, and FEEL `@Europe/Berlin`.
_DIGITS = re.compile(r"[0-9]{1,20}")
# These lie in 1973 and 2200, so a count of seconds or microseconds is refused and never misread.
_FIRST_MILLISECOND, _LAST_MILLISECOND = 10**11, 7_289_654_399_999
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


def key_text(key: object) -> object:
    """Spell a whole number as its digits. A float beyond 2**53 has lost some of them, so it is left to be refused."""
    if isinstance(key, float) and key.is_integer() and abs(key) < 2**53:
        key = int(key)
    return str(key) if type(key) is int else key


def _moment(value: object) -> datetime:
    if isinstance(value, str):
        value = int(value) if _DIGITS.fullmatch(value) else _written_time(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        if not _FIRST_MILLISECOND <= value <= _LAST_MILLISECOND:
            raise ValueError("A number must count milliseconds since 1970, such as 1772359200000")
        return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=value)
    if not isinstance(value, datetime) or value.tzinfo is None:
        raise ValueError("Must be an RFC 3339 time with an offset, such as 2026-03-01T10:00:00Z")
    if not 1900 <= value.year <= 2200:
        raise ValueError("Must lie between the years 1900 and 2200")
    return value.astimezone(UTC)


def _written_time(text: str) -> datetime | None:
    """Read RFC 3339, perhaps with a time zone's name after it. An offset says more than the name, so it prevails."""
    written, zone = zoned.groups() if (zoned := _ZONED.fullmatch(text)) else (text, None)
    try:
        moment = datetime.fromisoformat(written.upper())
    except ValueError:
        return None
    try:
        return moment.replace(tzinfo=ZoneInfo(zone)) if zone and moment.tzinfo is None else moment
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise ValueError(f"There is no time zone {zone!r}; send an offset, such as +01:00") from None


Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(one_line)]
_KeyText = Annotated[str, Field(min_length=1, max_length=255, examples=["order-17"])]
InstanceKey = Annotated[
    _KeyText, AfterValidator(one_line), BeforeValidator(key_text, json_schema_input_type=_KeyText | int)
]
ProcessKey = Annotated[str, Field(min_length=1, max_length=100, examples=["loans"]), AfterValidator(_process_key)]
Comment = Annotated[str, Field(max_length=2000), AfterValidator(_without_nul)]
_Milliseconds = Annotated[int, Field(ge=_FIRST_MILLISECOND, le=_LAST_MILLISECOND)]
Time = Annotated[datetime, BeforeValidator(_moment, json_schema_input_type=datetime | _Milliseconds)]
Id = Annotated[int, Field(ge=1, le=2**31 - 1)]
