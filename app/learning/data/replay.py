"""Experience replay: the latest instances in a ring of columns, read uniformly or drawn by priority.

Schaul, Quan, Antonoglou and Silver, "Prioritized Experience Replay" (2016).
"""

import numpy as np

from app.learning.data.arrays import Floats, Ints
from app.learning.data.experience import Experience

CAPACITY = 2**16


class Replay:
    """Holds the latest `capacity` instances. A new one overwrites the oldest."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self.capacity, self._written = capacity, 0
        self._columns = Experience.empty().columns()

    def __len__(self) -> int:
        return min(self._written, self.capacity)

    def extend(self, rows: Experience) -> None:
        if not self._written:
            self._columns = {
                name: np.empty((self.capacity, *column.shape[1:]), column.dtype)
                for name, column in rows.columns().items()
            }
        self._written += len(rows)
        kept = rows[-self.capacity :]
        first = (self._written - len(kept)) % self.capacity
        until_seam = min(len(kept), self.capacity - first)
        for name, column in kept.columns().items():
            self._columns[name][first : first + until_seam] = column[:until_seam]
            self._columns[name][: len(kept) - until_seam] = column[until_seam:]

    def contents(self) -> Experience:
        """Oldest first, so that neighbours here were neighbours in routing, even across the ring's seam."""
        return Experience(**self._columns)[np.arange(self._written - len(self), self._written) % self.capacity]


def draw_by_priority(priorities: Floats, size: int, rng: np.random.Generator) -> Ints:
    """Positions in a replay's contents, each about as often as its share of the priorities."""
    tree = SumTree(priorities)
    # One draw from each of `size` equal slices of the total leaves less to chance than independent draws.
    return tree.find((rng.permutation(size) + rng.random(size)) * (tree.total / size))


class SumTree:
    """Each node holds the sum of its two children. All look-ups descend together, one level at a time."""

    def __init__(self, priorities: Floats) -> None:
        level = np.zeros(1 << (len(priorities) - 1).bit_length())
        level[: len(priorities)] = priorities
        self._levels: list[Floats] = []
        while len(level) > 1:
            self._levels.insert(0, level)
            level = level[::2] + level[1::2]
        self.total = float(level[0])

    def find(self, masses: Floats) -> Ints:
        """For each mass in [0, total), the leaf in which the running sum of priorities passes it."""
        node = np.zeros(len(masses), np.int64)
        for level in self._levels:
            left = level[2 * node]
            # Rounding must not lead into a branch that holds nothing.
            go_right = (masses >= left) & (level[2 * node + 1] > 0)
            masses, node = masses - left * go_right, 2 * node + go_right
        return node
