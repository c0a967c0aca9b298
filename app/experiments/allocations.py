"""Checks the allocations and winners that people send, with a row for each segment, against the experiment."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from app.errors import InvalidInput
from app.experiments.context.segments import MAX_SEGMENTS
from app.experiments.context.wording import segment_text
from app.experiments.design import Design
from app.fields import Input, Name

type AllocationTable = list[list[float]]  # The probabilities have a row for each segment and a column for each variant.
SUM_TOLERANCE = 1e-6


class SegmentRow(Input):
    segment: dict[str, Any] = Field(description="As in the proposal. A rule's conditions and place cannot be edited.")


class GaussianEdit(Input):
    mean: float | None = None
    scale: float | None = Field(None, description="The standard deviation of the noise; 0 for none.")


class AllocationRow(SegmentRow):
    model_config = ConfigDict(extra="ignore")  # A proposal's row can be sent back with its evidence.

    probabilities: dict[str, Annotated[float, Field(ge=0, le=1)]]
    parameters: dict[Name, dict[Name, GaussianEdit]] | None = Field(
        None, description="By variant and name. What is left out is taken from the proposal."
    )


class WinnerRow(SegmentRow):
    variant: str
    parameters: dict[Name, float] | None = Field(None, description="By name. What is left out is as proposed.")


Allocation = Annotated[list[AllocationRow], Field(max_length=MAX_SEGMENTS, fail_fast=True)]


def allocation_table(design: Design, rows: Sequence[AllocationRow]) -> AllocationTable:
    table: dict[int, list[float]] = {}
    for segment, row, path in by_segment(design, rows, "allocation"):
        field = f"{path}.probabilities"
        for key, share in row.probabilities.items():
            (_active_index if share else variant_index)(design, key, field)
        given = dict.fromkeys(design.settings.retired_variants, 0.0) | row.probabilities
        if missing := [key for key in design.variants if key not in given]:
            raise InvalidInput(f"The variant {missing[0]!r} has no probability", field)
        if abs((total := math.fsum(row.probabilities.values())) - 1) > SUM_TOLERANCE:
            raise InvalidInput(f"Must sum to 1, not {total:.7g}", field)
        table[segment] = [given[key] for key in design.variants]
    require_every_segment(design, table, "allocation")
    return [table[segment] for segment in range(design.segments.count)]


def chosen_winners(design: Design, rows: Sequence[WinnerRow]) -> dict[int, int]:
    return {
        segment: _active_index(design, row.variant, f"{path}.variant")
        for segment, row, path in by_segment(design, rows, "winners")
    }


def require_every_segment(design: Design, given: dict[int, Any], field: str) -> None:
    segments = design.segments
    for segment, labels in enumerate(segments.labels):
        if segment not in given:
            raise InvalidInput(f"The {segments.noun} ({segment_text(labels, segments.count)}) is missing", field)


def by_segment[Row: SegmentRow](design: Design, rows: Sequence[Row], field: str) -> Iterator[tuple[int, Row, str]]:
    """Yield each row with its segment's index and its path for error messages.

    Unknown and repeated segments are refused.
    """
    seen, noun = set(), design.segments.noun
    for position, row in enumerate(rows):
        path, segment = f"{field}.{position}", design.segments.index_of(row.segment)
        if segment is None:
            raise InvalidInput(
                f"The {'proposal' if design.has_rules else 'experiment'} has no such {noun}", f"{path}.segment"
            )
        if segment in seen:
            raise InvalidInput(f"This {noun} is listed twice", f"{path}.segment")
        seen.add(segment)
        yield segment, row, path


def variant_index(design: Design, key: str, field: str) -> int:
    if key not in design.variants:
        raise InvalidInput(f"{key[:200]!r} is not one of the variants: {', '.join(design.variants)}", field)
    return design.variants.index(key)


def _active_index(design: Design, key: str, field: str) -> int:
    if key in design.settings.retired_variants:
        raise InvalidInput(f"The variant {key!r} is retired", field)
    return variant_index(design, key, field)
