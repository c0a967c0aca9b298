"""Whether one variant reports a metric less often than another."""

import numpy as np

from app.learning.comparison import Blocks, Sums
from app.learning.inputs import Bools, Experience, Setup, ratio
from app.learning.reward import Floats

NOTICED_OVERALL, NOTICED_IN_SEGMENT = 2.5, 3.5  # Standard errors. A smaller gap is taken for chance.
NOTABLE_GAP, SURER = 0.1, 1.0  # People are told of this shortfall, and only at this many standard errors more.


class Coverage:
    """Compares neighbours only: a variant whose instances are mostly recent must not seem to report less."""

    def __init__(self, setup: Setup) -> None:
        self._gap, self._rival = (Sums(*np.zeros((3, *setup.table, len(setup.variants)))) for _ in range(2))

    @classmethod
    def among(cls, setup: Setup, rows: Experience, due: Bools, reported: Bools) -> Coverage:
        coverage = cls(setup)
        if (due & ~reported).any():
            blocks = Blocks(rows, len(setup.variants))
            blocks.keep(due)
            coverage.add(blocks, reported)
        return coverage

    def add(self, blocks: Blocks, reported: Bools) -> None:
        blocks.add_to(self._gap, reported, reported, slice(None))
        blocks.add_to(self._rival, np.zeros_like(reported), reported, slice(None))

    def shortfall(self, stricter: float = 0.0) -> Floats:
        """Segment by variant by rival: the part of the rival's rate of reports that the variant lacks."""
        lack, variance, rival = -self._gap.lead, self._gap.variance, -self._rival.lead
        overall = _noticed(lack.sum(axis=0), variance.sum(axis=0), rival.sum(axis=0), NOTICED_OVERALL + stricter)
        return np.maximum(overall, _noticed(lack, variance, rival, NOTICED_IN_SEGMENT + stricter))

    def notable(self) -> Floats:
        shortfall = self.shortfall(SURER)
        return np.where(shortfall >= NOTABLE_GAP, shortfall, 0)


def _noticed(lack: Floats, variance: Floats, rival: Floats, errors: float) -> Floats:
    return ratio(lack * (lack > errors * np.sqrt(variance) + 1e-9), rival).clip(0, 1)
