"""What the learner is given of an experiment that has, or once had, shared capacity."""

import numpy as np
from sqlalchemy import BigInteger, select, type_coerce

from app.learning.data.arrays import Ints
from app.learning.data.experience import NO_WINDOW
from models import Window, db


def has_windows(experiment_id: int) -> bool:
    with db.engine.connect() as connection:
        return connection.scalar(select(Window.number).filter_by(experiment_id=experiment_id).limit(1)) is not None


def read_windows(experiment_id: int, started: Ints) -> Ints:
    """For each start, in microseconds, the number of the window that it lies in."""
    columns = select(type_coerce(Window.starts_at, BigInteger), type_coerce(Window.ends_at, BigInteger), Window.number)
    with db.engine.connect() as connection:
        windows = connection.execute(columns.where(Window.experiment_id == experiment_id).order_by(Window.starts_at))
        starts, ends, numbers = np.array(list(map(tuple, windows)), np.int64).reshape(-1, 3).T
    # Between two edges lie in turn a window and a gap, which is mostly empty.
    edges, gaps = np.column_stack([starts, ends]).ravel(), np.full(len(numbers), NO_WINDOW)
    between_edges: Ints = np.append(NO_WINDOW, np.column_stack([numbers, gaps]))
    return between_edges[np.searchsorted(edges, started, side="right")]
