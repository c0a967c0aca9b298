"""The approved and decided values of an experiment's parameters, and people's edits to them."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select

from app.errors import InvalidInput
from app.experiments.allocations import AllocationRow, GaussianEdit, WinnerRow, by_segment, variant_index
from app.experiments.design import Design
from app.experiments.parameter_settings import FINEST, ParameterRange
from app.learning.parameters.noise import Gaussian
from app.learning.parameters.parameter import first_scale
from app.wording import number_text
from models import BatchPolicy, db

# These are one segment's means and scales, by variant and parameter name. Fixed parameters have none.
type Gaussians = dict[str, dict[str, Gaussian]]
type Values = dict[str, float]  # These are one variant's values, by parameter name.

NOTICEABLE_MOVE = 0.25  # A change in a mean or a scale is worth a person's attention from this share of the scale on.


def approved_gaussians(experiment_id: int, design: Design, batch: int) -> list[Gaussians]:
    """Return each segment's means and scales as approved for that batch, or the initial ones before the first."""
    first: Gaussians = {}
    for each in design.continuous:
        scale = first_scale(each.range.initial, each.range.min, each.range.max)
        first.setdefault(each.variant, {})[each.name] = Gaussian(mean=each.range.initial, scale=scale)
    stored = select(BatchPolicy.parameters).filter_by(experiment_id=experiment_id, number=batch)
    approved = db.session.scalar(stored) if first else None
    return [first | own for own in approved] if approved else [first] * design.segments.count


def values_without_noise(design: Design, variant: int, gaussians: Gaussians) -> Values:
    """Return a variant's parameter values: the mean where there is one, and otherwise the initial value."""
    declared = design.settings.variants[variant]
    own = gaussians.get(declared.key, {})
    return {name: own[name]["mean"] if name in own else each.initial for name, each in declared.parameters.items()}


def edited_gaussians(design: Design, proposed: list[Gaussians], rows: Sequence[AllocationRow]) -> list[Gaussians]:
    table = list(proposed)
    for segment, row, path in by_segment(design, rows, "allocation"):
        table[segment] = {key: dict(own) for key, own in proposed[segment].items()}
        for key, edits in (row.parameters or {}).items():
            variant = variant_index(design, key, f"{path}.parameters")
            for name, edit in edits.items():
                field = f"{path}.parameters.{key}.{name}"
                declared = _declared(design, variant, name, field)
                if not declared.span:
                    raise InvalidInput("This parameter is fixed, so it has no mean or scale", field)
                table[segment][key][name] = _edited(declared, table[segment][key][name], edit, field)
    return table


def _edited(declared: ParameterRange, proposed: Gaussian, edit: GaussianEdit, field: str) -> Gaussian:
    return Gaussian(
        mean=proposed["mean"] if edit.mean is None else checked_value(declared, edit.mean, f"{field}.mean"),
        scale=proposed["scale"] if edit.scale is None else checked_scale(declared, edit.scale, f"{field}.scale"),
    )


def checked_value(declared: ParameterRange, value: float, field: str) -> float:
    if not declared.min <= value <= declared.max:
        raise InvalidInput(f"Must lie between {number_text(declared.min)} and {number_text(declared.max)}", field)
    return value


def checked_scale(declared: ParameterRange, scale: float, field: str) -> float:
    if not 0 <= scale <= declared.span * (1 + FINEST):
        raise InvalidInput(f"Must lie between 0 and the width of the range, {number_text(declared.span)}", field)
    if 0 < scale < FINEST * declared.span:
        raise InvalidInput("Must be 0 for no noise, or at least a millionth of the range", field)
    return scale


def decided_values(
    design: Design, winners: Sequence[int], suggested: Sequence[Values], rows: Sequence[WinnerRow]
) -> list[Values]:
    """Return the parameter values of each segment's winner: the suggested ones, with the edits in these rows."""
    decided = [dict(values) for values in suggested]
    for segment, row, path in by_segment(design, rows, "winners"):
        for name, value in (row.parameters or {}).items():
            field = f"{path}.parameters.{name}"
            decided[segment][name] = checked_value(_declared(design, winners[segment], name, field), value, field)
    return decided


def hardly_differ(first: Sequence[Gaussians], second: Sequence[Gaussians]) -> bool:
    return all(
        max(abs(a["mean"] - b["mean"]), abs(a["scale"] - b["scale"])) <= NOTICEABLE_MOVE * a["scale"]
        for a, b in zip(_flat(first), _flat(second), strict=True)
    )


def largest_move(design: Design, first: Sequence[Gaussians], second: Sequence[Gaussians]) -> float:
    """Return the largest change in any parameter's mean, as a share of that parameter's range."""
    moves = (
        abs(a[each.variant][each.name]["mean"] - b[each.variant][each.name]["mean"]) / each.range.span
        for each in design.continuous
        for a, b in zip(first, second, strict=True)
    )
    return max(moves, default=0.0)


def _flat(table: Sequence[Gaussians]) -> list[Gaussian]:
    return [gaussian for row in table for own in row.values() for gaussian in own.values()]


def _declared(design: Design, variant: int, name: str, field: str) -> ParameterRange:
    declared: Mapping[str, ParameterRange] = design.settings.variants[variant].parameters
    if name not in declared:
        known = f"; it has {', '.join(declared)}" if declared else ""
        raise InvalidInput(f"The variant {design.variants[variant]!r} has no such parameter{known}", field)
    return declared[name]
