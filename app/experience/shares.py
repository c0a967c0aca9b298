"""The approved shares that instances were drawn from."""

import numpy as np
from sqlalchemy import select

from app.learning.data.arrays import Floats, Ints, order_by
from models import BatchPolicy, db


def drawn_shares(experiment_id: int, batch: Ints, segment: Ints, variants: int) -> Floats:
    """Instance by variant. Tables are read one at a time, as a returning unit may reach back to any batch."""
    order, (numbers, counts) = order_by(batch), np.unique(batch, return_counts=True)
    segments = dict(zip(numbers.tolist(), np.split(segment[order], counts.cumsum()[:-1]), strict=True))
    policies = select(BatchPolicy.number, BatchPolicy.allocation).filter_by(experiment_id=experiment_id)
    spanned = policies.where(BatchPolicy.number.between(min(segments), max(segments))).order_by(BatchPolicy.number)
    with db.engine.connect() as connection:
        found = connection.execute(spanned)
        parts = [np.array(table, np.float64)[segments[number]] for number, table in found if number in segments]
    # A variant that was added later had no share.
    padded = [np.pad(part[:, :variants], ((0, 0), (0, max(variants - part.shape[1], 0)))) for part in parts]
    return np.concatenate(padded)[order.argsort()]
