"""What the learner is given of an experiment's continuous parameters."""

import numpy as np
import orjson
from sqlalchemy import Text, cast, select

from app.experiments.design import Design
from app.experiments.parameters import approved_gaussians
from app.learning.data.arrays import Floats, Ints
from app.learning.parameters.parameter import Parameter
from models import Experiment, Instance, db


def learner_parameters(experiment: Experiment, design: Design) -> tuple[Parameter, ...]:
    table, parameters = approved_gaussians(experiment.id, design, experiment.batch), []
    for each in design.continuous:
        approved = [row[each.variant][each.name] for row in table]
        mean, scale = np.array([(gaussian["mean"], gaussian["scale"]) for gaussian in approved], np.float64).T
        variant = design.variants.index(each.variant)
        parameters.append(Parameter(variant, each.slot, each.range.min, each.range.max, mean, scale))
    return tuple(parameters)


def read_draws(experiment_id: int, ids: Ints, slots: int) -> Floats:
    """`Experience.draws` for these instances."""
    stored = select(Instance.id, cast(Instance.draws, Text)).where(
        Instance.experiment_id == experiment_id,
        Instance.id.between(int(ids.min()), int(ids.max())),
        Instance.draws.is_not(None),
    )
    with db.engine.connect() as connection:
        texts = dict(connection.execute(stored).cursor.fetchall())
    numbers: list[float] = []
    for instance_id in ids.tolist():
        own = orjson.loads(texts.get(instance_id, "{}")).values()
        for draw in own:
            numbers += draw["value"], draw["mean"], draw["scale"]
        numbers += (0.0, 0.0, 0.0) * (slots - len(own))
    return np.reshape(numbers, (len(ids), slots, 3))
