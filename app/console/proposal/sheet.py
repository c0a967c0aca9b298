"""A proposal's segments as a sheet that can be filtered, paged and edited.

Only one page has inputs. Edits to other pages travel in one hidden field, so the form stays small and none is lost.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import orjson
from pydantic import Field, Json

from app.console.shared.forms import Form
from app.console.shared.typed_text import read_number
from app.errors import InvalidInput
from app.experiments.allocations import AllocationTable
from app.experiments.context.attributes import MAX_SENT_LENGTH, canonical
from app.experiments.context.wording import segment_text
from app.fields import Input
from app.proposals.content import ProposalRow, is_flagged

CELLS_PER_PAGE = 40
ROUNDING = 0.051  # The sum may be off by this many percentage points per variant, so that three times 33.3 is accepted.


class View(Input):
    """The filter and page that the form asks for, and the edits that were made on other pages."""

    find: str = ""
    show: Literal["all", "flagged", "proven", "edited"] = "all"
    page: int = Field(1, ge=1)
    turn_to: int | None = Field(None, ge=1)
    listing: str = ""  # The filter that `page` belongs to.
    edits: Json[dict[int, list[str]]] = Field(default_factory=dict)


class VariantTotal(NamedTuple):
    started: int
    current: float
    proposed: float
    recommended: int  # The number of segments in which it is recommended.
    flags: Counter[str]  # For each guardrail, the number of segments in which it tripped.


class Sheet:
    """A proposal's rows with a person's edits. `proposed` holds the text of each segment's inputs before any edit.

    `before` has the shares that each segment's cases had until now. Rows that must be read `in_order` fill one page.
    """

    def __init__(
        self,
        form: Form,
        rows: Sequence[ProposalRow],
        before: list[AllocationTable],
        proposed: list[list[str]],
        *,
        in_order: bool,
    ) -> None:
        self.rows, self.before, self.proposed, self.view = rows, before, proposed, form.parse(View)
        self.errors: dict[int, str] = {}
        self.wrong_input: dict[int, int] = {}  # By segment, the position of the input that is at fault.
        self.edits: dict[int, list[str]] = {}
        for segment, original in enumerate(proposed):
            typed = form.values.getlist(f"edit-{segment}") or self.view.edits.get(segment, original)
            if len(typed) != len(original):
                raise InvalidInput("The form does not fit this proposal; open the proposal again")
            if any(new != old and _share(new) != _share(old) for new, old in zip(typed, original, strict=True)):
                self.edits[segment] = typed
        self.variants = len(rows[0]["probabilities"])
        self.page_size = len(rows) if in_order else max(5, CELLS_PER_PAGE // max(self.variants, len(proposed[0])))

    @property
    def current(self) -> AllocationTable:
        """Only rules can have had several rows of shares, and only a long sheet of declared segments needs this."""
        return [shares for [shares] in self.before]

    def typed(self, segment: int) -> list[str]:
        return self.edits.get(segment, self.proposed[segment])

    def allocation(self) -> AllocationTable:
        """Return the typed shares as probabilities, and put mistakes in `errors`.

        A segment that was left alone keeps the proposal's exact numbers.
        """
        table = [list(row["probabilities"].values()) for row in self.rows]
        for segment, typed in self.edits.items():
            shares = [_share(text) for text in typed[: len(table[segment])]]
            if shares == [_share(text) for text in self.proposed[segment][: len(shares)]]:
                continue  # Only a parameter was edited.
            if not all(0 <= share <= 100 for share in shares):
                self.errors[segment] = "Give each variant a share from 0 to 100."
            elif abs((total := math.fsum(shares)) - 100) > ROUNDING * min(len(shares), 3):
                self.errors[segment] = f"The shares add up to {total:g}%. They must add up to 100%."
            else:
                table[segment] = [share / total for share in shares]
        if self.errors:
            raise InvalidInput("Nothing was approved: the shares in the segments shown below need correcting")
        return table

    def choices(self) -> list[int]:
        """Return the index of the variant that is chosen in each segment, when the sheet is used to decide."""
        variants = [str(index) for index in range(self.variants)]
        if any(typed[0] not in variants for typed in self.edits.values()):
            raise InvalidInput("Choose one of the variants in each segment")
        return [int(self.typed(segment)[0]) for segment in range(len(self.rows))]

    def groups(self) -> dict[str, list[int]]:
        order = most_notable_first(self.rows, self.current) if self.is_long else range(len(self.rows))
        return {
            "all": list(order),
            "flagged": [segment for segment in order if is_flagged(self.rows[segment])],
            "proven": [segment for segment in order if self.rows[segment]["winner"]],
            "edited": [segment for segment in order if segment in self.edits],
        }

    def totals(self) -> dict[str, VariantTotal]:
        """Sum the sheet up in one line per variant.

        Segments are weighted by their instances, or equally if there are none yet.
        """
        evidence = [list(row["evidence"].values()) for row in self.rows]
        started = np.array([[each["started"] for each in row] for row in evidence])
        weights = started.sum(axis=1) if started.any() else None
        current = np.average(self.current, 0, weights)
        proposed = np.average([list(row["probabilities"].values()) for row in self.rows], 0, weights)
        return {
            key: VariantTotal(
                started=int(started[:, index].sum()),
                current=float(current[index]),
                proposed=float(proposed[index]),
                recommended=sum(row["recommended"] == key for row in self.rows),
                flags=Counter(flag for row in evidence for flag in row[index]["flags"]),
            )
            for index, key in enumerate(self.rows[0]["evidence"])
        }

    @property
    def is_long(self) -> bool:
        return len(self.rows) > self.page_size


class SheetPage:
    """The segments on the current page. If some have mistakes, the page shows those."""

    def __init__(self, sheet: Sheet) -> None:
        view, groups = sheet.view, sheet.groups()
        self.sizes = {name: len(segments) for name, segments in groups.items()}
        self.listing = "" if sheet.errors else f"{view.show}:{view.find}"
        words = [word.strip(",:") for word in canonical(view.find[:MAX_SENT_LENGTH]).split()]
        matching = [
            segment
            for segment in groups[view.show]
            if all(word in segment_text(sheet.rows[segment]["segment"]).casefold() for word in words)
        ]
        matching = list(sheet.errors) if sheet.errors and sheet.is_long else matching
        self.total, self.last = len(matching), max(1, math.ceil(len(matching) / sheet.page_size))
        self.number = min(view.turn_to or view.page, self.last) if view.listing == self.listing else 1
        self.segments = matching[(self.number - 1) * sheet.page_size :][: sheet.page_size]
        elsewhere = {str(segment): typed for segment, typed in sheet.edits.items() if segment not in self.segments}
        self.carried, self.edited_elsewhere = orjson.dumps(elsewhere).decode(), len(elsewhere)


def percentages(probabilities: Sequence[float]) -> list[str]:
    """Round to percentages that add up to exactly 100.

    They have one decimal, or two if a small share would otherwise read as 0.
    """
    whole = 10_000 if any(0 < probability < 0.001 for probability in probabilities) else 1000
    parts = [math.floor(whole * probability) for probability in probabilities]
    by_remainder = sorted(range(len(parts)), key=lambda variant: parts[variant] - whole * probabilities[variant])
    for variant in by_remainder[: whole - sum(parts)]:
        parts[variant] += 1
    return [f"{100 * part / whole:g}" for part in parts]


def most_notable_first(rows: Sequence[ProposalRow], current: AllocationTable) -> list[int]:
    """Order the segments with the flagged ones first, and then by how much their shares would change."""
    shift = np.abs(np.subtract([list(row["probabilities"].values()) for row in rows], current)).sum(axis=1).tolist()
    return sorted(range(len(rows)), key=lambda segment: (not is_flagged(rows[segment]), -shift[segment]))


def _share(text: str) -> float:
    try:
        return read_number(text, at_most=100)
    except InvalidInput:
        return math.nan
