"""What the learner is given of an experiment whose cases have units."""

from dataclasses import replace
from typing import Any

from numpy.typing import NDArray
from sqlalchemy import ColumnElement, func

from app.experience.shares import drawn_shares
from app.learning.data.experience import Experience
from models import Instance, db
from models.units import binds_units


def unit_columns(experiment_id: int) -> list[ColumnElement[Any]]:
    """Return what else to read of each instance, which is nothing while no unit is bound."""
    with db.engine.connect() as connection:
        if not binds_units(connection, experiment_id):
            return []
    return [
        func.coalesce(Instance.unit, -Instance.id).label("unit"),  # A case without a unit is a unit of its own.
        func.coalesce(Instance.drawn_batch, Instance.batch).label("drawn_batch"),
        func.coalesce(Instance.drawn_segment, Instance.segment).label("drawn_segment"),
    ]


def with_units(rows: Experience, experiment_id: int, columns: dict[str, NDArray[Any]], variants: int) -> Experience:
    if "unit" not in columns:
        return rows
    shares = drawn_shares(experiment_id, columns["drawn_batch"], columns["drawn_segment"], variants)
    return replace(rows, unit=columns["unit"], unit_batch=columns["drawn_batch"], shares=shares)
