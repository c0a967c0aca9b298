"""Finding an experiment's instances, and counting those that need attention. Every query here is bounded."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from pydantic import Field
from sqlalchemy import BigInteger, Select, func, literal, select, tuple_

from app.demo.live_demo import experiment_time
from app.errors import NotFound
from app.experiments.design import design_of
from app.experiments.served_rules import ServedRules
from app.fields import InstanceKey
from app.paging import Page, PageQuery, paged
from app.routing.instances import InstanceView, instance_view
from models import Experiment, Instance, db
from models.instance_rows import row_of, stored_rows

MOST_COUNTED = 10_000  # Past this, "10,000+" says enough.
UNPLACED_READ = 1000
RECENTLY = 100_000  # A part of a key is looked for in this many instances; a whole key is found in all.


class UnknownValue(NamedTuple):
    attribute: str
    value: str | None  # None means that the attribute was missing.
    instances: int


class InstanceSearch(PageQuery):
    limit: int = Field(50, ge=1, le=1000)
    key: InstanceKey | None = None
    show: Literal["all", "running", "overdue", "unplaced"] = "all"


class FoundInstance(InstanceView):
    duration: float  # For a running instance, this is its age.
    is_overdue: bool
    is_corrected: bool
    among: int  # How many segments there were when it was routed.
    unknown_context: dict[str, str | None] | None


def count_overdue(experiment: Experiment) -> int:
    """Count the instances that have run for longer than any case in the history, up to MOST_COUNTED."""
    overdue = _running(experiment, _overdue_cutoff(experiment)).with_only_columns(Instance.started_at)
    return db.session.scalar(select(func.count()).select_from(overdue.limit(MOST_COUNTED).subquery())) or 0


def unknown_values(experiment_id: int) -> list[UnknownValue]:
    """Count the context values that kept the latest instances out of every segment. The commonest comes first."""
    latest = _unplaced(experiment_id).with_only_columns(Instance.unknown_context).order_by(Instance.id.desc())
    found = Counter(item for each in db.session.scalars(latest.limit(UNPLACED_READ)) for item in (each or {}).items())
    return [UnknownValue(attribute, value, count) for (attribute, value), count in found.most_common()]


def search_instances(experiment: Experiment, search: InstanceSearch) -> Page[FoundInstance]:
    """Return a page of instances.

    Running ones come oldest first and others newest first, and a key overrides `show`. Its exact match leads.
    """
    design, present, line = design_of(experiment), experiment_time(experiment.id), _overdue_cutoff(experiment)
    rules = ServedRules()

    def view(instance: Instance) -> FoundInstance:
        return {
            **instance_view(row_of(instance), design, rules),
            "among": len(rules.around(row_of(instance))) if design.has_rules else design.segments.count,
            "duration": design.time.seconds(
                instance.started_at, instance.ended_at or max(present, instance.started_at)
            ),
            "is_overdue": instance.ended_at is None and instance.started_at <= line,
            "is_corrected": instance.corrected_at is not None,
            "unknown_context": instance.unknown_context,
        }

    if search.key:
        page = paged(_with_part_of_key(experiment, search.key), Instance.id, search, view)
        exact = select(Instance).filter_by(
            experiment_id=experiment.id, process_id=experiment.process_id, key=search.key
        )
        if search.cursor is None and (instance := db.session.scalar(exact)):
            page["items"].insert(0, view(instance))
        return page
    if search.show in ("all", "unplaced"):
        rows = select(Instance).filter_by(experiment_id=experiment.id)
        return paged(rows if search.show == "all" else _unplaced(experiment.id), Instance.id, search, view)
    rows = _running(experiment, line if search.show == "overdue" else None)
    if search.cursor is not None:
        last = select(Instance.started_at, Instance.id).where(Instance.id == literal(search.cursor, BigInteger))
        rows = rows.where(tuple_(Instance.started_at, Instance.id) > last.correlate(None).scalar_subquery())
    found = db.session.scalars(rows.order_by(Instance.started_at, Instance.id).limit(search.limit + 1)).all()
    shown = found[: search.limit]
    return {"items": [view(each) for each in shown], "next": str(shown[-1].id) if len(found) > len(shown) else None}


def find_instance(experiment: Experiment, key: str) -> InstanceView:
    row = stored_rows(db.session.connection(), experiment.process_id, [key]).get(key)
    if row is None or row["experiment_id"] != experiment.id:
        raise NotFound("This experiment has no instance with this key")
    return instance_view(row, design_of(experiment), ServedRules())


def _with_part_of_key(experiment: Experiment, key: str) -> Select[Any]:
    ours = Instance.experiment_id == experiment.id
    recent = select(Instance.id, Instance.key).where(ours).order_by(Instance.id.desc()).limit(RECENTLY).subquery()
    similar = select(recent.c.id).where(recent.c.key.icontains(key, autoescape=True), recent.c.key != key)
    return select(Instance).where(Instance.id.in_(similar))


def _running(experiment: Experiment, started_by: datetime | None) -> Select[Any]:
    rows = select(Instance).filter_by(experiment_id=experiment.id, ended_at=None)
    return rows if started_by is None else rows.where(Instance.started_at <= started_by)


def _unplaced(experiment_id: int) -> Select[Any]:
    return select(Instance).where(Instance.experiment_id == experiment_id, Instance.unknown_context.is_not(None))


def _overdue_cutoff(experiment: Experiment) -> datetime:
    """Return the start time up to which a running instance is overdue. Without a history, none is."""
    design, present = design_of(experiment), experiment_time(experiment.id)
    return design.time.before(present, design.scale.longest) if design.scale else present - timedelta(days=365 * 200)
