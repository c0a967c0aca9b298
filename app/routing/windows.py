"""With shared capacity, a case gets the variant of the window of time in which it started."""

from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import func, select

from app.calendars.counting import counted_share
from app.learning.capacity.rota import DAY, PACE_CASES, draw_variant, serving_variant, window_length
from app.routing.plans import Plan
from models import Instance, Window, db
from models.types import EPOCH


class Rota:
    """It serves one transaction, which holds the process's lock and has a batch in force."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._windows = plan, select(Window).filter_by(experiment_id=plan.experiment_id).limit(1)
        self._last_used: Window | None = None
        self._unstored_starts: list[datetime] = []

    def choose(self, started_at: datetime, segment: int) -> tuple[int, float]:
        """Return the variant and the probability that it was served with."""
        assert self._plan.batch is not None
        window = self._last_used
        if window is None or not window.starts_at <= started_at < window.ends_at:
            window = self._last_used = self._window_at(started_at)
        self._unstored_starts.append(started_at)
        variant = serving_variant(window.variant, window.probability, self._plan.batch.allocation[segment])
        return variant, window.probability if variant == window.variant else 1.0

    def _window_at(self, moment: datetime) -> Window:
        before = db.session.scalar(self._windows.where(Window.starts_at <= moment).order_by(Window.starts_at.desc()))
        return before if before and moment < before.ends_at else self._open(moment, before)

    def _open(self, moment: datetime, before: Window | None) -> Window:
        plan, length = self._plan, self._length()
        assert plan.batch is not None
        after = db.session.scalar(self._windows.where(Window.starts_at > moment).order_by(Window.starts_at))
        # Windows follow on from their neighbour, even across a pause. The first begins at a full hour or day.
        first = moment - (moment - EPOCH) % min(length, timedelta(seconds=DAY))
        starts_at = moment - (moment - (before.ends_at if before else after.starts_at if after else first)) % length
        number = db.session.scalar(select(func.count()).where(Window.experiment_id == plan.experiment_id)) or 0
        shares = np.mean(plan.batch.allocation, axis=0).tolist()
        variant = draw_variant(plan.seed, number, shares)
        window = Window(
            experiment_id=plan.experiment_id,
            starts_at=starts_at,
            ends_at=min(starts_at + length, after.starts_at) if after else starts_at + length,
            number=number,
            variant=variant,
            probability=shares[variant],
        )
        db.session.add(window)
        db.session.flush()
        return window

    def _length(self) -> timedelta:
        design = self._plan.design
        assert design.scale is not None
        stored = select(Instance.started_at).filter_by(experiment_id=self._plan.experiment_id)
        starts = [*db.session.scalars(stored.order_by(Instance.id.desc()).limit(PACE_CASES)), *self._unstored_starts]
        seconds = np.array([start.timestamp() for start in starts])
        return timedelta(seconds=window_length(design.scale, seconds, counted_share(design.time)))
