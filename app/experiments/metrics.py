"""Reads the metrics that were reported for instances."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime

import numpy as np
from sqlalchemy import ColumnElement, Float, func, or_, select

from app.experiments.design import Design
from app.learning.data.arrays import Floats
from app.learning.data.metric import Metric
from models import Instance, db


def stored_value(name: str) -> ColumnElement[float]:
    """Return a SQL expression for an instance's value of this metric. It is null if none was reported."""
    if db.engine.dialect.name == "sqlite":
        # Before 3.45, SQLite matches a name as it is spelt in the stored text, where all but ASCII is escaped.
        # SQLAlchemy would escape those escapes again, so the path is written here.
        return func.json_extract(Instance.metrics, f"$.{json.dumps(name)}", type_=Float)
    value: ColumnElement[float] = Instance.metrics[name].as_float()
    return value


def values_of(metrics: Sequence[Metric], reported: Mapping[str, float] | None) -> Floats:
    return np.array([(reported or {}).get(metric.name, np.nan) for metric in metrics])


def awaited_reports(experiment_id: int, design: Design, as_of: datetime) -> int:
    """Count the completed batch instances for which a weighted or guardrail metric is still expected."""
    lacking = [
        (Instance.ended_at > design.time.before(as_of, metric.wait)) & stored_value(metric.name).is_(None)
        for metric in design.metrics
        if metric.wait and (metric.share or metric.guardrail)
    ]
    if not lacking:
        return 0
    completed = select(func.count()).where(Instance.experiment_id == experiment_id, Instance.outcome == "completed")
    return db.session.scalar(completed.where(Instance.batch > 0, Instance.started_at <= as_of, or_(*lacking))) or 0
