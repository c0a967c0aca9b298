"""Instances in Vowpal Wabbit's text format. It has no escaping, so only indices go in, never users' text."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from app.learning.data.arrays import Floats
from app.learning.data.experience import Experience
from app.learning.data.metric import completed_reward
from app.learning.data.setup import Setup
from app.learning.objective.metrics import filled

INTERACTIONS = "-q CV"  # Namespaces are matched by their first letter: Context with Variant.


def examples(setup: Setup, experience: Experience) -> Iterator[str]:
    """One `--cb_explore_adf` example per settled instance, each ending in the blank line that closes it.

    An instance that has ended is left out for as long as the reward of an earlier one is still open.
    """
    rows = experience[experience.mature(setup.scale.longest)]
    values, fill = rows.reports(len(setup.metrics)), partial(filled, setup, rows, spread=False)
    costs = 1 - rows.completed * completed_reward(setup.metrics, setup.scale.reward(rows.duration), values, fill)
    writer = ExampleWriter(setup, rows.attributes)
    context = rows.segment if rows.attributes is None else np.arange(len(rows))
    for row in zip(*(column.tolist() for column in (context, rows.variant, costs, rows.probability)), strict=True):
        yield "\n".join(writer.labelled(*row)) + "\n\n"


def _open_context(setup: Setup, values: list[float]) -> str:
    """A number is a feature's weight and a category's code is part of its name. A missing value is left out."""
    features = (
        f" a{attribute}:{value:.7g}" if is_number else f" a{attribute}={value:.0f}"
        for attribute, (is_number, value) in enumerate(zip(setup.is_number, values, strict=True))
        if not math.isnan(value)
    )
    return "shared |Context s0" + "".join(features)


class ExampleWriter:
    """A context is a segment or, with open attributes, a row of `attributes`."""

    def __init__(self, setup: Setup, attributes: Floats | None = None) -> None:
        self._actions = [f"|Variant v{variant}" for variant in range(len(setup.variants))]
        if attributes is not None:
            self._contexts = [_open_context(setup, row) for row in attributes.tolist()]
            return
        # A lone attribute says no more than the segment does.
        values = np.ndindex(setup.shape) if len(setup.shape) > 1 else [()] * setup.segments
        self._contexts = [
            f"shared |Context s{segment}" + "".join(f" a{attribute}={value}" for attribute, value in enumerate(row))
            for segment, row in enumerate(values)
        ]

    def unlabelled(self, context: int) -> list[str]:
        return [self._contexts[context], *self._actions]

    def labelled(self, context: int, variant: int, cost: float, probability: float) -> list[str]:
        lines = self.unlabelled(context)
        lines[variant + 1] = self.served_only(context, variant, cost, probability)[1]
        return lines

    def served_only(self, context: int, variant: int, cost: float, probability: float) -> list[str]:
        """Training regresses on the labelled action alone; leaving out the others saves parsing and scoring them."""
        return [self._contexts[context], f"0:{cost:.6g}:{probability:.6g} {self._actions[variant]}"]
