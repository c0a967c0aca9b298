"""What to believe of each effect, given all segments: the posterior that shares, advice and figures are read from."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from app.learning.data.arrays import Bools, Floats, ratio
from app.learning.data.setup import Setup
from app.learning.estimation.contrasts import Contrasts
from app.learning.estimation.pooling import pool

DOUBT = 0.3  # The standard deviation that unseen ages add to a lead, as a share of what is at stake in them.


@dataclass(frozen=True)
class Posterior:
    """Tables are segment by variant, and those of pairs add an axis of rivals."""

    no_effect: Floats  # The probability that the variant makes no difference. The rest supposes that it does.
    mean: Floats  # Its effect against the default.
    shared: Floats  # The part of that effect's standard deviation that all segments have in common.
    variance: Floats  # Of pairs: that of the variant's lead, from chance.
    eventual_variance: Floats  # The same, once the cases that have started are all known.
    doubt: Floats  # Of pairs: a further standard deviation, from the ages that are still unseen.

    @classmethod
    def of(cls, setup: Setup, contrasts: Contrasts) -> Posterior:
        """An effect is taken to go on at unseen ages as it did at the seen ones."""
        unit, error = contrasts.deviation[:, None], np.sqrt(contrasts.variance[:, :, setup.default])
        noise = np.where(setup.challengers, error / contrasts.revealed / unit, 1) ** 2
        unit = unit * np.sqrt(contrasts.unexplained)[:, None]
        pooled = pool(setup, contrasts.effect / contrasts.revealed / unit, noise)
        unit = unit * setup.challengers
        # Two challengers' errors stay as correlated as they were measured, since both are relative to the default.
        deviation, ours, theirs = np.sqrt(pooled.variance) * unit, np.s_[:, :, None], np.s_[:, None, :]
        correlation = ratio(error[ours] ** 2 + error[theirs] ** 2 - contrasts.variance, 2 * error[ours] * error[theirs])
        variance = deviation[ours] ** 2 + deviation[theirs] ** 2 - 2 * correlation * deviation[ours] * deviation[theirs]
        return cls(
            no_effect=pooled.no_effect * setup.challengers,
            mean=pooled.mean * unit,
            shared=pooled.shared * unit,
            variance=variance.clip(0),
            eventual_variance=np.minimum(variance.clip(0), contrasts.eventual_variance),
            doubt=DOUBT * contrasts.at_stake / np.minimum(contrasts.revealed[ours], contrasts.revealed[theirs]),
        )

    @property
    def lead(self) -> Floats:
        """Of pairs: how much more the variant is worth than the rival."""
        return self.mean[:, :, None] - self.mean[:, None, :]

    @property
    def deviation(self) -> Floats:
        """Of pairs: the whole standard deviation of that lead."""
        return np.hypot(np.sqrt(self.variance), self.doubt)

    def ahead_if_different(self, setup: Setup) -> Floats:
        """The probability that the variant's effect is for the better, supposing that it has one."""
        ahead: Floats = ndtr(ratio(self.mean, self.deviation[:, :, setup.default]))
        return ahead * setup.challengers

    def beats_default(self, setup: Setup) -> Floats:
        """The probability that the variant makes a difference, and one for the better."""
        return self.ahead_if_different(setup) * (1 - self.no_effect)

    def chance_of_best(self, setup: Setup, eligible: Bools) -> Floats:
        """The probability that the variant is the right choice among the eligible. A tie goes to the default.

        Multiplying the chances against each rival errs on the modest side, as they tend to hold together.
        """
        beats = ndtr(ratio(self.lead, self.deviation))
        beats[:, setup.default] = 1 - self.beats_default(setup)
        is_rival = eligible[:, None, :] & ~np.eye(len(setup.variants), dtype=np.bool_)
        chance: Floats = beats.prod(axis=2, where=is_rival) * (1 - self.no_effect) * eligible
        return chance

    def raised(self, setup: Setup, gain: Floats, deviation: Floats) -> Posterior:
        """With a gain that the variants have not shown yet but can expect, give or take `deviation`."""
        added = (deviation[:, :, None] ** 2 + deviation[:, None, :] ** 2) * (1 - np.eye(len(setup.variants)))
        return replace(
            self,
            no_effect=self.no_effect * np.exp(-(ratio(gain, deviation) ** 2) / 2),
            mean=self.mean + gain - gain[:, [setup.default]],
            variance=self.variance + added,
            eventual_variance=self.eventual_variance + added,
        )
