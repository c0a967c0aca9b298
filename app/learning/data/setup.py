"""The experiment, as far as learning needs to know it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from app.learning.data.arrays import Bools, Floats, Ints, normalised, sum_by
from app.learning.data.experience import Experience
from app.learning.data.metric import Metric
from app.learning.data.rules import ONE_RULE, Rules
from app.learning.data.scale import RewardScale

Goal = Literal["lose_least", "decide_soonest"]


@dataclass(frozen=True)
class Verdict:
    """What a run concludes. Arrays are per segment."""

    recommended: Ints  # If one had to decide now; the default when there is nothing to choose.
    confidence: Floats  # The probability that the recommended variant is the right choice.
    winner: Ints  # -1 until a variant is proven to beat all others.
    proven: bool  # Whether following the recommendations is proven to gain over the default.
    changes: int  # The number of cells whose variant was found to have changed.


@dataclass(frozen=True)
class Setup:
    variants: tuple[str, ...]  # Only for sentences.
    default: int
    shape: tuple[int, ...]  # Values per attribute; a segment is a row-major index into it. Empty: one segment.
    scale: RewardScale
    goal: Goal = "lose_least"
    guardrails: bool = True
    working_time: bool = False  # Only for sentences: all seconds count working time.
    deadline: float | None = None  # Seconds within which a case is promised to end.
    batch_size: int = 100
    # The tables (segment by variant) of the latest batches, by batch number. The highest is the one in force.
    policies: Mapping[int, Floats] = field(default_factory=dict)
    automatic: bool = False  # Shares serve on without anybody's approval, so a flagged variant gets no traffic.
    final: bool = False  # No batch follows, so the sentences recommend a variant and speak of no shares.
    shared_capacity: bool = False  # Variants are assigned to windows of time, not to single cases.
    metrics: tuple[Metric, ...] = ()
    previous: Verdict | None = None  # The last proposal's, whose proofs still stand.
    added: tuple[int, ...] = ()  # The variants that joined along the way.
    retired: tuple[int, ...] = ()  # These get no traffic and cannot win. Their cases still count.
    chained: bool = False  # Whether an added variant may also be linked to the default through a third one.
    holdout_since: int | None = None  # The first batch that served a decision beside the default.
    # With open attributes the segments are rules, which each run finds anew. The shape is then (len(rules),), and
    # `policies` has only the latest batch.
    is_number: tuple[bool, ...] = ()  # Per attribute; the others are categories. Empty without open attributes.
    rules: Rules = ONE_RULE  # Those of the latest batch.
    rules_since: int = 1  # The batch from which on exactly those rules have been served.
    previous_rules: Rules = ONE_RULE  # Those of the last proposal, and so of `previous`.

    @property
    def segments(self) -> int:
        return math.prod(self.shape)

    @property
    def table(self) -> tuple[int, int]:
        """The shape of a table of segment by variant, whose entries are called cells."""
        return self.segments, len(self.variants)

    @property
    def challengers(self) -> Bools:
        """Per variant: whether it is not the default."""
        return np.not_equal(np.arange(len(self.variants)), self.default)

    @property
    def is_added(self) -> Bools:
        return np.isin(np.arange(len(self.variants)), self.added)

    @property
    def is_retired(self) -> Bools:
        return np.isin(np.arange(len(self.variants)), self.retired)

    @property
    def in_force(self) -> Floats:
        """The latest batch's table; an even split before the first."""
        return (
            self.policies[max(self.policies)] if self.policies else normalised(np.ones(self.table) * ~self.is_retired)
        )

    def joined(self, rows: Experience) -> Ints:
        """Per variant, the batch of its first case if it was added after the first of these cases, and otherwise 0."""
        first = np.zeros(len(self.variants), np.int64)
        for variant in self.added:
            if len(own := rows.drawn_in[rows.variant == variant]) and own.min() > rows.drawn_in.min():
                first[variant] = own.min()
        return first

    def cell(self, rows: Experience) -> Ints:
        return rows.segment * len(self.variants) + rows.variant

    def total(self, rows: Experience, values: Floats | Bools | None = None) -> Floats:
        """The sum of `values` in each cell, or the number of instances."""
        return sum_by(self.cell(rows), values, self.table)
