"""Each case's attributes as levels: a number's bin, or a category's value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from app.learning.data.arrays import Floats, Ints
from app.learning.data.rules import Between, Rules


@dataclass(frozen=True)
class Levels:
    """Level 0 of each attribute is the missing value. A category's level is its code plus 1."""

    of_case: Ints  # Case by attribute.
    sizes: Ints  # Per attribute: its number of levels.
    cuts: list[Floats | None]  # Per attribute: where the levels from 2 on begin, or None for a category.

    @classmethod
    def of(cls, attributes: Floats, is_number: tuple[bool, ...], bins: int, earlier: Rules = ()) -> Levels:
        """The thresholds of the `earlier` rules are among the cuts, so that those rules can stay as they are."""
        used = [each for rule in earlier for each in rule if isinstance(each, Between)]
        of_case, cuts = np.zeros(attributes.shape, np.int64), list[Floats | None]()
        for index, values in enumerate(attributes.T):
            known = ~np.isnan(values)
            if is_number[index]:
                ends = np.array([end for each in used if each.attribute == index for end in (each.low, each.high)])
                cuts.append(own := np.union1d(_round_cuts(values[known], bins), ends[np.isfinite(ends)]))
                of_case[known, index] = np.searchsorted(own, values[known], side="right") + 1
            else:
                cuts.append(None)
                of_case[known, index] = values[known] + 1
        sizes = [own.max(initial=1) + 1 if at is None else len(at) + 2 for own, at in zip(of_case.T, cuts, strict=True)]
        return cls(of_case, np.array(sizes), cuts)

    @cached_property
    def starts(self) -> Ints:
        """Per attribute: where its levels begin when those of all attributes are numbered through."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def attribute(self) -> Ints:
        """Per level, numbered through: whose it is."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def totals(self, cases: Ints, values: Floats) -> Floats:
        """Level by column: the sums of `values`, which has a row for each of these cases."""
        columns = (self.of_case[cases] + self.starts).ravel()
        firsts = np.arange(len(cases) + 1) * len(self.sizes)
        has_level = csr_array((np.ones(len(columns)), columns, firsts), (len(cases), self.sizes.sum()))
        return np.asarray(has_level.T @ values, np.float64)


def _round_cuts(values: Floats, bins: int) -> Floats:
    """Between each two quantiles, a number with few digits, since people will read it."""
    if not len(values):
        return values
    quantiles = np.unique(np.quantile(values, np.linspace(0, 1, bins + 1), method="higher"))
    step = 10 ** np.floor(np.log10(np.diff(quantiles / 2).clip(1e-290)) + np.log10(2) + 1e-9)
    return np.array([float(f"{cut:.15g}") for cut in np.floor(quantiles[1:] / step + 1e-9) * step])
