"""An office's calendar, as a process owner states it."""

import re
from functools import cache
from typing import Annotated, Literal, get_args
from zoneinfo import available_timezones

import holidays
from pydantic import AfterValidator, Field, field_validator

from app.fields import Input

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)
_TIME_OF_DAY = r"^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$"


def _time_of_day(text: str) -> str:
    if not re.fullmatch(_TIME_OF_DAY, text):
        raise ValueError("Must be a time from 00:00 to 24:00, such as 09:00")
    return text


TimeOfDay = Annotated[str, Field(json_schema_extra={"pattern": _TIME_OF_DAY}), AfterValidator(_time_of_day)]


class Calendar(Input):
    """Durations, the deadline and the history then count working time only."""

    timezone: str = Field(max_length=64, examples=["Europe/Berlin"])
    days: list[Day] = Field(min_length=1, max_length=7)
    hours: list[TimeOfDay] = Field(min_length=2, max_length=2, examples=[["09:00", "17:00"]])
    holidays: str | None = Field(
        None, max_length=64, description="A country's ISO code, such as DE, or a region's, such as DE-BY."
    )

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        if name not in time_zones():
            raise ValueError("Must name a time zone, such as Europe/Berlin or UTC")
        return name

    @field_validator("days")
    @classmethod
    def _differ(cls, days: list[Day]) -> list[Day]:
        if len(set(days)) < len(days):
            raise ValueError("Name each day once")
        return days

    @field_validator("hours")
    @classmethod
    def _end_after_they_begin(cls, hours: list[str]) -> list[str]:
        if hours[0] >= hours[1]:
            raise ValueError("Work must end after it begins, and by 24:00")
        return hours

    @field_validator("holidays")
    @classmethod
    def _are_known(cls, place: str | None) -> str | None:
        if place is not None:
            country, dash, region = place.partition("-")
            regions = holidays.list_supported_countries(include_aliases=False).get(country)
            if regions is None:
                raise ValueError("Must be a country's two capital letters, such as DE, or a region, such as DE-BY")
            if dash and region not in regions:
                known = ", ".join(f"{country}-{each}" for each in regions)
                raise ValueError(f"Must be {country}" + (f" or one of {known}" if known else ""))
        return place


@cache
def time_zones() -> frozenset[str]:
    """`localtime` is left out, because it differs from one node to the next."""
    return frozenset(available_timezones() - {"localtime"})
