"""The inputs for continuous parameters on a proposal's sheet."""

from collections.abc import Iterator, Sequence

from app.console.proposal.sheet import Sheet
from app.console.shared.typed_text import input_text, read_number
from app.errors import InvalidInput
from app.experiments.allocations import GaussianEdit
from app.experiments.design import ContinuousParameter, Design
from app.experiments.parameters import Values, checked_scale, checked_value
from app.proposals.content import ProposalRow

PLAIN_NAMES = {"mean": "value", "scale": "spread"}


def inputs(design: Design, deciding: bool) -> Iterator[tuple[int, ContinuousParameter, str]]:
    """Yield each parameter input's position in its segment, its parameter, and whether it is the mean or the scale.

    These inputs come after those for the shares or, when deciding, after the one for the chosen variant.
    """
    numbers = ("mean",) if deciding else ("mean", "scale")
    pairs = ((each, number) for each in design.continuous for number in numbers)
    for place, (each, number) in enumerate(pairs, 1 if deciding else len(design.variants)):
        yield place, each, number


def proposed_texts(design: Design, row: ProposalRow, deciding: bool) -> list[str]:
    return [input_text(_proposed(row, each, number)) for _, each, number in inputs(design, deciding)]


def typed_edits(design: Design, sheet: Sheet) -> list[dict[str, dict[str, GaussianEdit]]]:
    """Return the means and scales that were typed in each segment, keyed by variant and parameter name."""
    return [
        {key: {name: GaussianEdit(**numbers) for name, numbers in own.items()} for key, own in row.items()}
        for row in _typed(design, sheet, None)
    ]


def typed_values(design: Design, sheet: Sheet, choices: Sequence[int]) -> list[Values]:
    """Return the parameter values that were typed for each segment's chosen variant."""
    return [
        {name: numbers["mean"] for own in row.values() for name, numbers in own.items()}
        for row in _typed(design, sheet, choices)
    ]


def _typed(design: Design, sheet: Sheet, choices: Sequence[int] | None) -> list[dict[str, dict[str, dict[str, float]]]]:
    """Read the parameter inputs, and put mistakes in the sheet's `errors`.

    An input that was left alone keeps the proposal's exact number, not the rounded one on the page.
    """
    table: list[dict[str, dict[str, dict[str, float]]]] = [{} for _ in sheet.rows]
    for place, each, number in inputs(design, deciding=choices is not None):
        check = checked_value if number == "mean" else checked_scale
        for segment, row in enumerate(sheet.rows):
            if choices and design.variants[choices[segment]] != each.variant:
                continue
            text, value = sheet.typed(segment)[place], _proposed(row, each, number)
            try:
                if text != sheet.proposed[segment][place]:
                    largest = max(abs(each.range.min), abs(each.range.max), each.range.span)
                    value = check(each.range, read_number(text, largest), "")
            except InvalidInput as error:
                what = f"The {PLAIN_NAMES[number]} of {each.name}"
                sheet.errors[segment], sheet.wrong_input[segment] = (
                    f"{error.message.replace('Must', f'{what} must')}.",
                    place,
                )
            table[segment].setdefault(each.variant, {}).setdefault(each.name, {})[number] = value
    if sheet.errors:
        raise InvalidInput("Nothing was saved: the parameters in the segments shown below need correcting")
    return table


def _proposed(row: ProposalRow, each: ContinuousParameter, number: str) -> float:
    gaussian = row["parameters"][each.variant][each.name]
    return gaussian["mean"] if number == "mean" else gaussian["scale"]
