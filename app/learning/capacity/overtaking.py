"""Notices shared capacity that nobody has declared, by one variant's cases overtaking another's.

Where clerks are shared, a case takes longer the more open cases it meets, unless it jumps the queue. A variant that
simply needs less work is quicker by about the same factor whatever the backlog, so it does not look like that.
"""

from dataclasses import dataclass

import numpy as np

from app.learning.data.arrays import Bools, Floats, Ints, ratio, sum_by
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from app.learning.estimation.contrasts import GroupedSetup

PERIOD = 400  # Cases. Backlogs are compared only within so many, which leaves out seasons and changes of a variant.
STEEP = 0.2  # The least slope of log duration on log backlog that counts as waiting in a queue.
SPARED = 0.6  # The most that the overtaking variant's slope may be, as a share of that.
SUSPECTED, NOTICED = (2.0, 1.0), (4.0, 3.5)  # Standard errors of the slope, and of the difference between the slopes.
QUIETEST = 0.1  # The share of the cases that shows how long a case takes without waiting.


@dataclass(frozen=True)
class Overtaking:
    """If none is noticed, its methods change nothing."""

    setup: Setup
    latest: Experience  # An unbroken run of cases, as the backlog cannot be counted in a sample.
    is_suspected: bool = False  # It takes more cases side by side to tell.
    pair: tuple[int, int] | None = None  # Once it is noticed: the variant that overtakes, and the one that waits.

    def fair(self, rows: Experience) -> Bools | slice:
        """Selects the cases that found the office so quiet that they had nobody to overtake."""
        if self.pair is None:
            return slice(None)
        latest, backlog = self.latest, _backlog(self.setup, self.latest, self.latest)
        quietest = (backlog <= np.quantile(backlog, QUIETEST)) & ~latest.failed
        # By Little's law, this many cases would be open on average if nobody ever waited.
        usual = latest.duration[quietest].clip(max=self.setup.scale.far_tail).sum() * ratio(
            len(latest), np.ptp(latest.age) * quietest.sum()
        )
        is_quiet: Bools = _backlog(self.setup, latest, rows) <= max(float(usual - np.sqrt(usual)), 0)
        return is_quiet & (rows.age <= float(latest.age.max()))

    @property
    def allows_proof(self) -> bool:
        """A mere suspicion holds up a new proof, and leaves one that stands."""
        has_proof = self.setup.previous is not None and self.setup.previous.proven
        return self.pair is None and (has_proof or not self.is_suspected)

    def remark(self) -> str:
        return "" if self.pair is None else " Only cases that met no queue count, as the variants seem to share one."

    def warnings(self) -> list[str]:
        if self.pair is None:
            return []
        quick, slow = (self.setup.variants[variant] for variant in self.pair)
        remedy = "an experiment with shared capacity" if self.setup.final else "shared capacity in the settings"
        return [
            f"{quick} seems to jump a queue that it shares with {slow}: the more cases are open, the longer those of "
            f"{slow} take, while those of {quick} hardly wait. Time that is saved at the expense of other cases is no "
            "gain, so only cases that met no queue are compared, and no gain counts as proven. To learn what would "
            f"happen with everyone on one variant, choose {remedy}. The variants then take turns in windows of time."
        ]


def find_overtaking(setup: Setup, latest: Experience) -> Overtaking:
    if isinstance(setup, GroupedSetup):
        return Overtaking(setup, latest)
    rows = latest[latest.mature(setup.scale.far_tail) & ~latest.failed]
    backlog, duration = _logs_within_periods(setup, latest, rows)
    # A variant that has the office to itself waits for its own cases, so it counts as far as it ran beside others.
    slope, error = _slopes(backlog, duration, 1 - rows.probability, rows.variant, len(setup.variants))
    # Tables of the variant that may overtake by the one that may wait.
    waits, spared = ratio(slope, error), ratio(slope - slope[:, None], np.hypot(error, error[:, None]))
    spared *= (slope >= STEEP) & (slope[:, None] <= SPARED * slope)
    suspected, noticed = ((waits >= least) & (spared >= apart) for least, apart in (SUSPECTED, NOTICED))
    quick, slow = divmod(int((spared * noticed).argmax()), len(slope))

    # Where there plainly is a queue, the variant with the most traffic must show that it waits as the default does.
    (overall,), (overall_error,) = _slopes(backlog, duration, np.ones(len(rows)), np.zeros_like(rows.variant), 1)
    leader, default = (setup.in_force.sum(axis=0) * setup.challengers).argmax(), setup.default
    waits_too = slope[leader] - SPARED * slope[default] > np.hypot(error[leader], SPARED * error[default])
    is_in_doubt = overall >= max(STEEP, NOTICED[0] * overall_error) and not waits_too
    return Overtaking(setup, latest, bool(suspected.any() or is_in_doubt), (quick, slow) if noticed.any() else None)


def _logs_within_periods(setup: Setup, latest: Experience, rows: Experience) -> tuple[Floats, Floats]:
    """Each case's log backlog and log duration, less their means in its cell and period."""
    group = np.unique(np.arange(len(rows)) // PERIOD * np.prod(setup.table) + setup.cell(rows), return_inverse=True)[1]
    # Without an offset, the few cases that end at once would decide the slope.
    duration = rows.duration.clip(max=setup.scale.far_tail) + setup.scale.duration_at(0.25) + 1e-3
    backlog, duration = (
        values - (np.bincount(group, values) / np.bincount(group))[group]
        for values in (np.log1p(_backlog(setup, latest, rows)), np.log(duration))
    )
    return backlog, duration


def _slopes(backlog: Floats, duration: Floats, weight: Floats, group: Ints, groups: int) -> tuple[Floats, Floats]:
    """Per group, the slope and its standard error."""
    spread, product = sum_by(group, weight * backlog**2, (groups,)).round(9), weight * backlog * duration
    # With the observed squares in the variance, k freak cases are worth at most √k standard errors.
    error = ratio(np.sqrt(sum_by(group, product**2, (groups,))), spread, np.inf)
    return ratio(sum_by(group, product, (groups,)), spread), error


def _backlog(setup: Setup, office: Experience, rows: Experience) -> Ints:
    """How many of the office's cases were open when each of `rows` started. Those that are stuck drop out."""
    ends = np.where(office.running, np.inf, office.duration).clip(max=setup.scale.overdue) - office.age
    return (np.searchsorted(np.sort(-office.age), -rows.age) - np.searchsorted(np.sort(ends), -rows.age)).clip(0)
