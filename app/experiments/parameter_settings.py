"""A variant's parameter, as a process owner declares it."""

from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from app.engines.interface import VARIANT_VARIABLE
from app.fields import Input, Name

MAX_PARAMETERS = 10  # This limits one variant's parameters, and also one experiment's continuous ones.
# A range must be at least this share of its bounds, and a scale this share of its range. Anything finer would be lost
# to rounding.
FINEST = 1e-6

Bound = Annotated[float, Field(ge=-1e15, le=1e15)]


class ParameterRange(Input):
    """Equal `min` and `max` make a fixed value, which takes no noise."""

    min: Bound
    max: Bound
    initial: Bound = Field(description="The first mean, and the value to fall back on.")

    @field_validator("max")
    @classmethod
    def _leaves_room(cls, highest: float, info: ValidationInfo) -> float:
        lowest = info.data.get("min", highest)
        if highest < lowest:
            raise ValueError("Must not be below the lowest value")
        if 0 < highest - lowest < FINEST * max(abs(lowest), abs(highest), FINEST):
            raise ValueError("Is too close to the lowest value; make them equal for a fixed one")
        return highest

    @field_validator("initial")
    @classmethod
    def _lies_in_range(cls, initial: float, info: ValidationInfo) -> float:
        if not info.data.get("min", initial) <= initial <= info.data.get("max", initial):
            raise ValueError("Must lie between the lowest and the highest value")
        return initial

    @property
    def span(self) -> float:
        return self.max - self.min


def _not_reserved(name: str) -> str:
    if name == VARIANT_VARIABLE:
        raise ValueError("This is the name of the process variable that holds the variant")
    return name


ParameterName = Annotated[Name, AfterValidator(_not_reserved)]
