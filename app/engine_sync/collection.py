"""Polls an experiment's engine for instances that have ended, so that the engine needs no callback."""

from datetime import datetime, timedelta
from typing import Any, cast

from sqlalchemy import ColumnElement, func, select, update

from app.engine_sync.connections import client, tracked_client
from app.engine_sync.versions import engine_and_definitions, engine_name, pin_versions
from app.engines.errors import EngineError, EngineUnavailable
from app.engines.interface import EndedInstance
from app.engines.wrappers.outline import wrapper_definition
from app.errors import VariantryError
from app.experiments.later_steps import earlier_experiments
from app.experiments.store import find_experiment, is_live, locked_experiment
from app.routing.completions import Completion, complete
from app.routing.corrections import has_corrected_end, is_near_withdrawn_end
from app.routing.start_outbox import change_outcome, lock_processes, record_started
from app.runtime import now
from models import Collection, Instance, db, writing
from models.instance_rows import (
    InstanceRow,
    served_number,
    stored_rows,
)
from models.instances import Outcome

OVERLAP = timedelta(hours=1)  # Each collection reads this far back again, because an engine may write its history late.
# This often, it reads back to the oldest running instance, for rows that came later still.
SWEEP_EVERY = timedelta(days=1)
CLOCK_MARGIN = timedelta(days=1)  # An engine's clock may be off by a time zone.
SHOWN_WITHIN = timedelta(minutes=5)  # By then, an instance that has started must be in the engine's history.


def collect(experiment_id: int) -> None:
    """Record the ends that the engine has seen.

    If the engine fails, the error is stored rather than raised, and the ends that were read before it are kept.
    """
    if is_live(experiment := find_experiment(experiment_id)) or experiment.learning_due_at:
        collect_now(experiment_id)


def collect_now(experiment_id: int) -> None:
    """Collect even for an experiment that no longer learns."""
    for source in _sources(experiment_id):
        _collect(source)


def engine_to_collect_from(experiment_id: int) -> str | None:
    return next(map(engine_name, _sources(experiment_id)), None)


def _sources(experiment_id: int) -> list[int]:
    """Return the experiments whose engines must be polled for this one.

    Besides itself, these are the experiments of earlier steps that still have running cases, even closed ones. The end
    of such a case also ends this experiment's instance.
    """
    running = Instance.ended_at.is_(None)
    earlier = [each for each in earlier_experiments(find_experiment(experiment_id)) if _oldest_start(each, running)]
    return [each for each in (experiment_id, *earlier) if engine_name(each)]


def _collect(experiment_id: int) -> None:
    began_at = now()
    if db.session.get(Collection, experiment_id) is None:
        with locked_experiment(experiment_id):
            db.session.merge(Collection(experiment_id=experiment_id))
    newest = db.session.scalar(select(func.max(Instance.id)).filter_by(experiment_id=experiment_id)) or 0
    try:
        if since := _first_end_to_read(experiment_id, began_at):
            _read(experiment_id, since, began_at)
        _store(experiment_id, collected_at=began_at, last_instance_id=newest, error=None)
    except EngineError as error:
        _store(experiment_id, error=str(error))


def known_until(experiment_id: int, as_of: datetime) -> datetime:
    """Return the time up to which ends are known, which learning takes for the present.

    While collection fails, that is the time of the last good one. Otherwise instances that ended unseen would look ever
    slower.
    """
    return min((_known_until(source, as_of) for source in _sources(experiment_id)), default=as_of)


def _known_until(experiment_id: int, as_of: datetime) -> datetime:
    collection = db.session.get(Collection, experiment_id)
    if collection is None or collection.error is None:
        return as_of
    if _oldest_start(experiment_id, Instance.ended_at.is_(None)) is None:  # Callbacks have reported every end.
        return as_of
    return min(as_of, collection.collected_at or find_experiment(experiment_id).created_at)


def _oldest_start(experiment_id: int, condition: ColumnElement[bool]) -> datetime | None:
    return db.session.scalar(
        select(func.min(Instance.started_at)).filter_by(experiment_id=experiment_id).where(condition)
    )


def _first_end_to_read(experiment_id: int, present: datetime) -> datetime | None:
    """Return the end time from which to read the engine's history, or None if the experiment has no instance yet."""
    collection = db.session.get_one(Collection, experiment_id)
    # An instance may be routed with a start, and so an end, in the past.
    bounds = [collection.read_until, _oldest_start(experiment_id, Instance.id > collection.last_instance_id)]
    if not any(bounds):
        return None
    if collection.swept_at and collection.swept_at > present - SWEEP_EVERY:
        return min(filter(None, bounds)) - OVERLAP
    bounds.append(_oldest_start(experiment_id, Instance.ended_at.is_(None)))
    since = min(filter(None, bounds)) - CLOCK_MARGIN
    _store(experiment_id, read_until=since, swept_at=present)
    return since


def _read(experiment_id: int, since: datetime, began_at: datetime) -> None:
    pin_versions(experiment_id)
    name, definitions = engine_and_definitions(find_experiment(experiment_id))
    with tracked_client(name) as engine:
        for page in engine.ended(sorted(set(definitions.values())), since):
            record_ends(experiment_id, page)
            # The cursor never passes our own time. If the engine's clock is ahead, later rows would be skipped.
            _store(experiment_id, read_until=min(page[-1].ended_at, began_at))
    _require_visible(experiment_id, name, definitions)


def _require_visible(experiment_id: int, name: str, definitions: dict[int, str]) -> None:
    """A history that is switched off, or that we may not read, looks as if nothing had ended."""
    wrapper = wrapper_definition(find_experiment(experiment_id).process.key)
    served = func.coalesce(Instance.inherited, Instance.variant)
    overdue = select(served, func.count(Instance.engine_instance_id)).where(
        Instance.experiment_id == experiment_id, Instance.ended_at.is_(None), Instance.started_at < now() - SHOWN_WITHIN
    )
    variants = db.session.execute(overdue.group_by(served)).all()
    engine = client(name)
    for variant, confirmed in variants:
        # A case that was only routed may never have begun, so it takes a confirmed start or an unrecorded wrapper.
        if not engine.shows_any(definitions[variant]) and (confirmed or engine.history_depth(wrapper) == "nothing"):
            raise EngineUnavailable(
                f"The engine's history shows no instance of {definitions[variant]}, though cases have started. "
                "Check its history level, and the permission to read it."
            )


def record_ends(experiment_id: int, page: list[EndedInstance]) -> list[VariantryError]:
    """Store the ends of those instances that are the experiment's, and return the reasons for any that were refused."""
    experiment = find_experiment(experiment_id)
    _, definitions = engine_and_definitions(experiment)
    return _record(experiment.process.key, _ours(page, experiment_id, experiment.process_id, definitions))


def _ours(
    page: list[EndedInstance], experiment_id: int, process_id: int, definitions: dict[int, str]
) -> list[tuple[InstanceRow, EndedInstance]]:
    """Pair the engine's ended instances with this experiment's rows.

    Wrappers and sub-processes share an instance's key, so the variant's definition must match too.
    """
    keys = {ended.key for ended in page if ended.key and "\x00" not in ended.key}
    rows = stored_rows(db.session.connection(), process_id, keys)
    ours: dict[int, tuple[InstanceRow, EndedInstance]] = {}
    for ended in page:
        row = rows.get(ended.key or "")
        if (
            row
            and row["experiment_id"] == experiment_id
            and definitions[served_number(row)] == ended.definition
            and row["engine_instance_id"] in (None, ended.id)
        ):
            ours.setdefault(row["id"], (row, ended))
    return list(ours.values())


def _record(process_key: str, ours: list[tuple[InstanceRow, EndedInstance]]) -> list[VariantryError]:
    """Store the collected ends.

    An end that a callback reported earlier is kept, unless it says `completed` and the engine says otherwise. That
    happens because a wrapper model cannot see that its variant was cut short. An admin's correction is always kept.
    """
    identified = {row["id"]: ended.id for row, ended in ours if row["engine_instance_id"] is None}
    overruled = {
        row["id"]: ended.outcome
        for row, ended in ours
        if row["outcome"] == "completed" != ended.outcome and not has_corrected_end(row)
    }
    if identified or overruled:
        with writing() as session:
            lock_processes(session, identified | overruled)
            record_started(session, identified)
            for instance_id, outcome in overruled.items():
                change_outcome(session.connection(), instance_id, "completed", outcome)
    completions = [
        _completion(ended)
        for row, ended in ours
        if row["outcome"] is None and not is_near_withdrawn_end(row, ended.ended_at, ended.outcome)
    ]
    results = complete(process_key, completions) if completions else []
    return [result for result in results if isinstance(result, VariantryError)]


def _completion(ended: EndedInstance) -> Completion:
    return Completion(
        key=ended.key or "",
        started_at=ended.started_at,
        ended_at=max(ended.ended_at, ended.started_at),  # A cluster's nodes may differ by a few milliseconds.
        outcome=cast(Outcome, ended.outcome),
    )


def _store(experiment_id: int, **values: Any) -> None:
    with writing() as session:
        session.execute(update(Collection).filter_by(experiment_id=experiment_id).values(values))
