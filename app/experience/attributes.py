"""What the learner is given of an experiment with open attributes."""

from dataclasses import replace

import numpy as np
import orjson
from sqlalchemy import Text, cast, func, select

from app.experience.codebook import Codebook
from app.experiments.context.segments import Segment
from app.experiments.served_rules import batch_rules, rules_served_since
from app.learning.data.arrays import Floats, Ints
from app.learning.data.experience import Experience
from app.learning.data.setup import Setup
from models import BatchPolicy, Experiment, Instance, db

PART_ROWS = 2000  # As Python objects, attributes take many times the room of the learner's table.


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


def with_attributes(rows: Experience, experiment_id: int, ids: Ints, codebook: Codebook) -> Experience:
    """Add what the learner needs to sort these instances into any rules. Their `ids` rise."""
    if not codebook.attributes:
        return rows
    attributes = np.concatenate(
        [_attributes(experiment_id, part, codebook) for part in np.split(ids, range(PART_ROWS, len(ids), PART_ROWS))]
    )
    return replace(rows, segment=0 * rows.segment, attributes=attributes, shares=_shares(experiment_id, rows))


def _attributes(experiment_id: int, ids: Ints, codebook: Codebook) -> Floats:
    """The database joins all ids and values into one JSON list, so Python never handles a row."""
    line = cast(Instance.id, Text) + "," + func.trim(cast(Instance.attributes, Text), "[]", type_=Text)
    lines = select(line.label("line")).where(
        Instance.experiment_id == experiment_id, Instance.id.between(int(ids[0]), int(ids[-1])), Instance.batch > 0
    )
    joined = select(func.aggregate_strings(lines.order_by(Instance.id).subquery().c.line, ","))
    with db.engine.connect() as connection:
        cells = orjson.loads(f"[{connection.scalar(joined) or ''}]")
    width = 1 + len(codebook.attributes)
    found, *columns = (cells[column::width] for column in range(width))
    table = np.full((len(ids), len(columns)), np.nan)  # An instance may have been deleted since it was read.
    _, ours, theirs = np.intersect1d(ids, found, assume_unique=True, return_indices=True)
    table[ours] = codebook.table(columns)[theirs]
    return table


def _shares(experiment_id: int, rows: Experience) -> Floats:
    first, last = int(rows.batch.min()), int(rows.batch.max())
    policies = select(BatchPolicy.allocation).filter_by(experiment_id=experiment_id).order_by(BatchPolicy.number)
    with db.engine.connect() as connection:
        tables = connection.scalars(policies.where(BatchPolicy.number.between(first, last))).all()
    offsets = np.cumsum([0, *map(len, tables)])
    shares: Floats = np.concatenate(tables)[offsets[rows.batch - first] + rows.segment]
    return shares
