"""What the learner is given of an experiment with open attributes."""

from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import select

from app.experience.codebook import Codebook
from app.experience.shares import drawn_shares
from app.experiments.context.attributes import unpacked_keys
from app.experiments.context.segments import Segment
from app.experiments.served_rules import batch_rules, rules_served_since
from app.learning.data.arrays import Floats, Ints
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from models import Experiment, Instance, db


def with_rules(setup: Setup, experiment: Experiment, codebook: Codebook, previous: list[Segment] | None) -> Setup:
    """Add the latest batch's rules, and those of the last proposal."""
    if not codebook.attributes:
        return setup
    rules = codebook.encode(batch_rules(experiment.id, experiment.batch))
    return replace(
        setup,
        shape=(len(rules),),
        policies={number: table for number, table in setup.policies.items() if number == experiment.batch},
        is_number=codebook.is_number,
        rules=rules,
        rules_since=rules_served_since(experiment),
        previous_rules=codebook.encode(previous),
    )


def with_attributes(rows: Experience, experiment_id: int, ids: Ints, codebook: Codebook, variants: int) -> Experience:
    """Add what the learner needs to sort these instances into any rules. Their `ids` rise."""
    if not codebook.attributes:
        return rows
    attributes = codebook.table(_keys(experiment_id, ids, len(codebook.attributes)), lambda rows: _values(ids[rows]))
    shares = drawn_shares(experiment_id, rows.batch, rows.segment, variants) if rows.shares is None else rows.shares
    return replace(rows, segment=0 * rows.segment, attributes=attributes, shares=shares)


def _keys(experiment_id: int, ids: Ints, attributes: int) -> Floats:
    stored = select(Instance.id, Instance.attribute_keys).where(
        Instance.experiment_id == experiment_id, Instance.id.between(int(ids[0]), int(ids[-1])), Instance.batch > 0
    )
    with db.engine.connect() as connection:
        packed = dict(connection.execute(stored).cursor.fetchall())
    deleted_meanwhile = np.full(attributes, np.nan, "<f8").tobytes()
    return unpacked_keys(b"".join([packed.get(each, deleted_meanwhile) for each in ids.tolist()]), attributes)


def _values(ids: Ints) -> list[list[Any]]:
    stored = select(Instance.attributes).where(Instance.id.in_(ids.tolist())).order_by(Instance.id)
    with db.engine.connect() as connection:
        return list(filter(None, connection.scalars(stored)))
