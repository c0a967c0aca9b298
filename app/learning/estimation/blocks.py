"""Which cases ran side by side: neighbours in one segment that were routed with the same shares."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.learning.data.arrays import Floats, Ints, order_by, ratio, sum_by
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.estimation.units import case_weights

BLOCK = 24  # Cases. A block's level costs the information of one case, and a longer block follows the calendar less.
SAME_SHARES = 0.1  # The square root of a variant's probability may move this far within a stretch.


@dataclass(frozen=True)
class Blocks:
    stretch: Ints  # Per case: its stretch, which lasts while its segment's shares stay much the same.
    block: Ints  # Per case. A stretch is cut into blocks, which are numbered segment by segment.
    segment: Ints  # Per block.
    weight: Floats  # Per case: how much it counts. That is 1 except in the largest units.

    @classmethod
    def of(cls, setup: Setup, rows: Experience) -> Blocks:
        stretch = _stretches(setup, rows)
        order = order_by(stretch)
        segment, stretch = rows.segment[order], stretch[order]
        weight = np.ones(len(rows)) if rows.unit is None else case_weights(rows.unit)
        sizes = np.bincount(stretch, weight[order])
        pieces = np.ceil(sizes / BLOCK).astype(np.int64)
        place = np.cumsum(weight[order]) - weight[order] - (np.cumsum(sizes) - sizes)[stretch]
        block = (np.cumsum(pieces) - pieces)[stretch] + (place * pieces[stretch] / sizes[stretch]).astype(np.int64)
        back = np.empty_like(order)
        back[order] = np.arange(len(rows))
        return cls(stretch[back], block[back], segment[np.diff(block, prepend=-1) != 0], weight)

    def by_segment(self) -> Iterator[tuple[int, slice]]:
        """Each segment that has cases, with the numbers of its blocks."""
        segments, firsts, counts = np.unique(self.segment, return_index=True, return_counts=True)
        return zip(segments.tolist(), map(slice, firsts, firsts + counts, strict=True), strict=True)

    def mean(self, values: Floats) -> Floats:
        """Per case, the mean of `values` over its block."""
        shape = (len(self.segment),)
        return ratio(sum_by(self.block, self.weight * values, shape), sum_by(self.block, self.weight, shape))[
            self.block
        ]

    def own_share(self, setup: Setup, rows: Experience) -> Floats:
        """Per case, its variant's share of its block."""
        group = self.block * len(setup.variants) + rows.variant
        return ratio(np.bincount(group, self.weight)[group], np.bincount(self.block, self.weight)[self.block])

    def matching_weights(self, setup: Setup, rows: Experience) -> Floats:
        """Per case, a weight under which every variant has as many cases as the others in each stretch."""
        shape = (int(self.stretch.max(initial=0)) + 1, len(setup.variants))
        cases, segment = sum_by(self.stretch * shape[1] + rows.variant, None, shape), np.zeros(shape[0], np.int64)
        segment[self.stretch] = rows.segment
        fewest = np.where((setup.total(rows)[segment] > 0) & ~setup.is_retired, cases, np.inf).min(axis=1)
        # A stretch that lacks a variant counts only if all do.
        return ratio(np.nan_to_num(fewest, posinf=0)[self.stretch] + 1e-6, cases[self.stretch, rows.variant])


def _stretches(setup: Setup, rows: Experience) -> Ints:
    """Per case, numbered segment by segment."""
    if rows.shares is not None:
        # Within one batch and segment, earlier rules and returning units bring cases that were drawn from other shares.
        rounded = np.rint(np.sqrt(rows.shares) * 5 / SAME_SHARES)
        code = (rounded * np.random.default_rng(0).random(rounded.shape[1:])).sum(axis=1)
        return np.asarray(np.unique(rows.segment + 1j * code, return_inverse=True)[1], np.int64)
    order = order_by(rows.segment)
    new_segment = np.diff(rows.segment[order], prepend=-1) != 0
    new_batch = new_segment | (np.diff(rows.batch[order], prepend=0) != 0)
    run = np.cumsum(new_batch) - 1
    has_moved = np.bincount(run, _share_moves(setup, rows)[order] > SAME_SHARES)[run] > 0
    if setup.added:
        has_moved |= np.diff(np.searchsorted(np.sort(setup.joined(rows)), rows.batch[order], "right"), prepend=0) > 0
    stretch = np.empty_like(order)
    stretch[order] = np.cumsum(new_segment | (new_batch & has_moved)) - 1
    return stretch


def _share_moves(setup: Setup, rows: Experience) -> Floats:
    """Per case, how far its variant's probability has moved since the last case of its cell."""
    cell = setup.cell(rows)
    order = order_by(cell)
    root, moves = np.sqrt(rows.probability[order]), np.empty(len(rows))
    before = np.where(np.diff(cell[order], prepend=-1) == 0, np.roll(root, 1), len(setup.variants) ** -0.5)
    moves[order] = np.abs(root - before)
    return moves
