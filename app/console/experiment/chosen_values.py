"""The parameter values that go with each segment's chosen variant."""

from collections.abc import Sequence

from app.experiments.design import Design
from app.experiments.parameters import Values, values_without_noise
from app.proposals.content import ProposalRow
from app.reporting.experiments import WinnerView


def with_chosen_values(
    design: Design, rows: Sequence[ProposalRow], winners: Sequence[WinnerView] | None
) -> list[dict[str, object]]:
    """Add `chosen_values` and `advised_instead` to each row.

    The chosen values are the decided ones, or before a decision the proposed ones.
    """
    if winners:
        values = [winner.get("parameters", {}) for winner in winners]
    else:
        values = [
            values_without_noise(design, design.variants.index(row["recommended"]), row.get("parameters", {}))
            for row in rows
        ]
    advised = [_advised_instead(*pair) for pair in zip(rows, winners, strict=True)] if winners else [{}] * len(rows)
    return [
        {**row, "chosen_values": chosen, "advised_instead": instead}
        for row, chosen, instead in zip(rows, values, advised, strict=True)
    ]


def _advised_instead(row: ProposalRow, winner: WinnerView) -> Values:
    """Return the proposed value of each parameter whose decided value lies far from where the best probably is.

    The variant's figures do not hold for such a value, so the report shows the proposed one in their place.
    """
    advised = {}
    for name, response in row.get("responses", {}).get(winner["variant"], {}).items():
        low, high = response["best_low"], response["best_high"]
        proposed = row["parameters"][winner["variant"]][name]["mean"]
        if low is None or high is None:
            continue
        if not min(low, proposed) <= winner["parameters"][name] <= max(high, proposed):
            advised[name] = proposed
    return advised
