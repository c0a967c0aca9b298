"""Instances as the API shows them."""

from datetime import datetime
from functools import cache
from typing import NotRequired, TypedDict

from sqlalchemy import select

from app.experiments.context.attributes import Value
from app.experiments.context.segments import Segment
from app.experiments.design import Design, design_of
from app.experiments.metrics import values_of
from app.experiments.served_rules import ServedRules
from app.experiments.store import find_experiment, find_process
from app.fields import InstanceKey
from app.learning.data.metric import completed_reward
from app.learning.parameters.noise import Draw
from app.paging import Page, PageQuery, paged
from models import Experiment, Instance, db
from models.engines import StartState
from models.instance_rows import (
    NewInstanceRow,
    row_of,
    served_number,
)
from models.instances import Outcome, Reason


class UnsettledStart(TypedDict):
    state: StartState
    detail: str


class InstanceView(TypedDict):
    key: str
    experiment_id: int
    variant: str
    counts_for: NotRequired[str]  # The default's key, if that stands for the last decision and `variant` is its winner.
    definition: NotRequired[str]  # The BPMN process id to run, if the variant has one.
    probability: float
    reason: Reason
    batch: int | None
    segment: Segment | None
    context: NotRequired[dict[str, Value | None]]  # Only with open attributes. Null means missing.
    parameters: dict[str, float]
    draws: dict[str, Draw]
    started_at: datetime
    ended_at: datetime | None
    outcome: Outcome | None
    reward: float | None
    metrics: dict[str, float]
    engine_instance_id: str | None
    engine_start: NotRequired[UnsettledStart]  # Only in the answer to a request to start it.


class InstanceQuery(PageQuery):
    key: InstanceKey | None = None


def instance_view(row: NewInstanceRow, design: Design, rules: ServedRules) -> InstanceView:
    served = design.servable[served_number(row)]
    view: InstanceView = {
        "key": row["key"],
        "experiment_id": row["experiment_id"],
        "variant": served.key,
        "probability": row["probability"],
        "reason": row["reason"],
        "batch": row["batch"] or None,
        "segment": _segment(row, design, rules),
        "parameters": row["parameters"] or {},
        "draws": row["draws"] or {},
        "started_at": row["started_at"],
        "ended_at": row["ended_at"],
        "outcome": row["outcome"],
        "reward": _reward(row, design),
        "metrics": row["metrics"] or {},
        "engine_instance_id": row["engine_instance_id"],
    }
    if served.definition:
        view["definition"] = served.definition
    if row["inherited"]:
        view["counts_for"] = design.settings.default_variant
    if row["attributes"] is not None:
        stored = zip(design.settings.context.items(), row["attributes"], strict=True)
        view["context"] = {name: attribute.shown(value) for (name, attribute), value in stored}
    return view


def list_instances(process_key: str, query: InstanceQuery) -> Page[InstanceView]:
    process_id = find_process(process_key).id
    design_for = cache(lambda experiment_id: design_of(find_experiment(experiment_id)))
    rules = ServedRules()

    def view(instance: Instance) -> InstanceView:
        return instance_view(row_of(instance), design_for(instance.experiment_id), rules)

    if query.key is not None:
        return paged(select(Instance).filter_by(process_id=process_id, key=query.key), Instance.id, query, view)
    return paged(select(Instance).where(Instance.id.in_(_newest_ids(process_id, query))), Instance.id, query, view)


def _newest_ids(process_id: int, query: PageQuery) -> list[int]:
    """Return the ids for one page, and one more to tell whether another page follows.

    There is no index on process and id. A process's experiments route one after another, so their index is used
    instead.
    """
    ids: list[int] = []
    older = select(Instance.id) if query.cursor is None else select(Instance.id).where(Instance.id < query.cursor)
    experiments = select(Experiment.id).filter_by(process_id=process_id).order_by(Experiment.id.desc())
    for experiment_id in db.session.scalars(experiments).all():
        if missing := query.limit + 1 - len(ids):
            newest = older.filter_by(experiment_id=experiment_id).order_by(Instance.id.desc())
            ids += db.session.scalars(newest.limit(missing))
    return ids


def _segment(row: NewInstanceRow, design: Design, rules: ServedRules) -> Segment | None:
    if row["segment"] is None:
        return None
    return rules.of(row) if design.has_rules else design.segments.labels[row["segment"]]


def _reward(row: NewInstanceRow, design: Design) -> float | None:
    if design.scale is None or row["ended_at"] is None or row["outcome"] == "void":
        return None
    if row["outcome"] != "completed":
        return 0.0
    reward = design.scale.reward(design.time.seconds(row["started_at"], row["ended_at"]))
    if design.metrics:
        reward = completed_reward(design.metrics, reward, values_of(design.metrics, row["metrics"]))
    return float(reward)
