"""Finds the variant that each unit is bound to."""

from typing import NamedTuple

import orjson
from sqlalchemy import JSON, BigInteger, Connection, cast, func, literal, select
from sqlalchemy.orm import aliased

from models.instances import Instance


class Binding(NamedTuple):
    variant: int
    probability: float
    drawn_batch: int
    drawn_segment: int | None


def latest_bindings(connection: Connection, experiment_id: int, units: list[int]) -> dict[int, Binding]:
    """Each unit costs one look into an index, however many instances it has."""
    sent = literal(orjson.dumps(units).decode())
    is_sqlite = connection.dialect.name == "sqlite"
    wanted = (func.json_each(sent) if is_sqlite else func.json_array_elements_text(cast(sent, JSON))).table_valued(
        "value"
    )
    own = aliased(Instance)
    latest = select(func.max(own.id)).where(
        own.experiment_id == experiment_id, own.unit == cast(wanted.c.value, BigInteger), own.drawn_batch.is_not(None)
    )
    columns = select(Instance.unit, *(getattr(Instance, name) for name in Binding._fields))
    found = columns.select_from(wanted).join(Instance, Instance.id == latest.correlate(wanted).scalar_subquery())
    return {unit: Binding(*rest) for unit, *rest in connection.execute(found)}


def binds_units(connection: Connection, experiment_id: int) -> bool:
    bound = select(Instance.unit).where(Instance.experiment_id == experiment_id, Instance.drawn_batch.is_not(None))
    return connection.scalar(bound.order_by(Instance.unit).limit(1)) is not None  # The order picks the index.
