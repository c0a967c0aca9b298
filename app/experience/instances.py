"""What the learner is given, read from the database."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, ColumnElement, Engine, Select, case, cast, func, select, type_coerce

from app.calendars.counting import ELAPSED, Counting
from app.errors import Conflict
from app.experience.attributes import with_attributes
from app.experience.codebook import Codebook
from app.experience.later_steps import read_later
from app.experience.parameters import read_draws
from app.experience.units import unit_columns, with_units
from app.experience.windows import has_windows, read_windows
from app.experiments.design import Design
from app.experiments.metrics import awaited_reports, stored_value
from app.experiments.policies import first_holdout_batch
from app.experiments.store import policy_in_force
from app.learning.data.experience import Experience, Status
from app.learning.data.metric import Metric
from app.learning.data.setup import Setup, Verdict
from app.learning.later.step import LaterStep
from models import BatchPolicy, Experiment, Instance, db
from models.arrays import number_columns
from models.types import microseconds

CHUNK_ROWS = 50_000
POLICIES_CHECKED = 5  # How many of the latest batches the learner compares with the served counts.
# Reading costs by the column, so four small ones travel as one number: batch, segment, variant, whether it failed.
_PACKED = (2**31, 2**15, 2**8, 2)
_WHOLE = 2.0**62  # Probabilities travel as integers, in these parts. From 0.001 up, that loses nothing.


def learning_setup(experiment: Experiment, design: Design, previous: Verdict | None = None) -> Setup:
    if design.scale is None:
        raise Conflict("The experiment is still observing its history", "state")
    latest_policies = select(BatchPolicy.number, BatchPolicy.allocation).where(
        BatchPolicy.experiment_id == experiment.id, BatchPolicy.number > experiment.batch - POLICIES_CHECKED
    )
    policy = policy_in_force(experiment)
    return Setup(
        variants=design.variants,
        default=design.default,
        shape=design.segments.shape,
        scale=design.scale,
        goal=design.settings.goal,
        guardrails=design.settings.guardrails,
        working_time=design.has_calendar,
        deadline=design.deadline,
        automatic=design.automatic or bool(policy and policy.until_next),
        final=experiment.state != "running",
        batch_size=design.settings.batch_size,
        shared_capacity=design.settings.shared_capacity,
        metrics=design.metrics,
        previous=previous,
        added=design.added,
        retired=design.retired,
        holdout_since=first_holdout_batch(experiment),
        policies={number: np.array(design.fitted(table)) for number, table in db.session.execute(latest_policies)},
    )


def read_experience(
    experiment_id: int,
    as_of: datetime,
    variants: int,
    slots: int = 0,
    steps: tuple[LaterStep, ...] = (),
    metrics: Sequence[Metric] = (),
    codebook: Codebook | None = None,
    time: Counting = ELAPSED,
    *,
    in_windows: bool = False,
) -> Iterator[Experience]:
    """The batch instances as they stood at `as_of`, in chunks. No transaction stays open between chunks.

    With `in_windows` the other instances come too, as they take the same clerks' time.
    """
    present = microseconds(as_of)
    values = {f"metric{index}": stored_value(metric.name) for index, metric in enumerate(metrics)}
    query = _experience_query(experiment_id, present).add_columns(*(each.label(name) for name, each in values.items()))
    query = query if in_windows else query.where(Instance.batch > 0).add_columns(*unit_columns(experiment_id))
    with_windows = in_windows or has_windows(experiment_id)
    for columns in _chunks(db.engine, query):
        if len(columns["id"]):
            batch, segment, variant, failed = np.unravel_index(columns["packed"], _PACKED)
            started, ended = columns["started"], columns["started"] + columns["duration"]
            has_ended = (started <= ended) & (ended <= present)
            rows = Experience(
                segment=segment,
                variant=variant,
                probability=columns["probability"] / _WHOLE,
                batch=batch,
                age=time.between(started, present),
                duration=time.between(started, np.where(has_ended, ended, present)),
                status=np.where(has_ended, np.where(failed, Status.FAILED, Status.COMPLETED), Status.RUNNING),
                draws=read_draws(experiment_id, columns["id"], slots) if slots else None,
                metrics=np.column_stack([columns[name] for name in values]) if values else None,
                later=read_later(steps, experiment_id, columns["id"], as_of) if steps else None,
                window=read_windows(experiment_id, columns["started"]) if with_windows else None,
            )
            rows = with_units(rows, experiment_id, columns, variants)
            yield with_attributes(rows, experiment_id, columns["id"], codebook, variants) if codebook else rows


def _experience_query(experiment_id: int, present: int) -> Select[*tuple[Any, ...]]:
    started, ended = type_coerce(Instance.started_at, BigInteger), type_coerce(Instance.ended_at, BigInteger)
    packed: ColumnElement[int] = cast(Instance.batch, BigInteger)
    failed = case((Instance.outcome == "completed", 0), else_=1)
    for size, column in zip(_PACKED[1:], (func.coalesce(Instance.segment, 0), Instance.variant, failed), strict=True):
        packed = packed * size + column
    return select(
        Instance.id,
        packed.label("packed"),
        cast(Instance.probability * _WHOLE, BigInteger).label("probability"),
        started.label("started"),
        func.coalesce(ended - started, -1).label("duration"),
    ).where(
        Instance.experiment_id == experiment_id,
        started <= present,
        Instance.outcome.is_distinct_from("void"),
    )


def _chunks(engine: Engine, query: Select[*tuple[Any, ...]]) -> Iterator[dict[str, NDArray[Any]]]:
    """Yield the query's rows in chunks. A thread reads the next chunk while the caller works on this one."""

    def read(after: int) -> dict[str, NDArray[Any]]:
        with engine.connect() as connection:
            return number_columns(connection, query.where(Instance.id > after).order_by(Instance.id).limit(CHUNK_ROWS))

    columns = read(0)
    with ThreadPoolExecutor(1) as reader:
        while len(columns["id"]) == CHUNK_ROWS:
            following = reader.submit(read, int(columns["id"].max()))
            yield columns
            columns = following.result()
    yield columns


def awaited_instances(experiment_id: int, design: Design, as_of: datetime) -> int:
    """Count the batch instances that the final proposal waits for.

    These are the running ones that are younger than the history's longest duration or the deadline or, if there are
    none, those whose metrics are still expected.
    """
    if design.scale is None:
        return 0
    running = select(func.count()).where(
        Instance.experiment_id == experiment_id,
        Instance.ended_at.is_(None),
        Instance.started_at > design.time.before(as_of, max(design.scale.longest, design.deadline or 0)),
        Instance.batch > 0,
    )
    return db.session.scalar(running) or awaited_reports(experiment_id, design, as_of)
