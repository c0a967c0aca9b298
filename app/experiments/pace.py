"""How many cases an experiment gets."""

import math
from datetime import timedelta

from sqlalchemy import select

from app.experiments import tallies
from models import Instance, db

WEEK = timedelta(weeks=1)
BUSY_WEEK = 1.25  # A suggested batch has room for a week with this many times the usual traffic.


def cases_per(period: timedelta, experiment_id: int, known_after: timedelta = timedelta()) -> float | None:
    """Cases between batches count too. The pace is unknown until the starts span more than `known_after`."""
    starts = select(Instance.started_at).filter_by(experiment_id=experiment_id).limit(1)
    first, last = (db.session.scalar(starts.order_by(order)) for order in (Instance.id, Instance.id.desc()))
    if first is None or last is None or last - first <= known_after:
        return None
    counts = tallies.counts(experiment_id)
    return (counts["started"] - counts["void"]) * (period / (last - first))


def suggested_batch_size(experiment_id: int) -> int | None:
    """Return a round size that lasts from one weekly approval to the next. It takes a day of traffic to tell."""
    weekly = cases_per(WEEK, experiment_id, known_after=timedelta(days=1))
    if not weekly:
        return None
    step: int = 10 ** max(int(math.log10(BUSY_WEEK * weekly)) - 1, 1)
    return math.ceil(BUSY_WEEK * weekly / step) * step
