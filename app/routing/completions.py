"""Records how and when cases ended."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import Connection

from app.errors import Conflict, InvalidInput, NotFound, VariantryError
from app.experiments import tallies
from app.experiments.store import schedule_learning_by
from app.fields import Input, InstanceKey, Time
from app.routing.clocks import CLOCK_TOLERANCE, with_end
from app.routing.corrections import as_json, corrections_of, repeats_withdrawn_end
from app.routing.group_commit import GroupCommit
from app.routing.instances import InstanceView
from app.routing.later_steps import ended_with, hurry_cool_offs, lock_later_rows
from app.routing.plans import Plan, lock_plan
from app.routing.reports import MAX_METRICS, ReportedMetrics, ReportedOutcome
from app.runtime import now, per_app
from models import writing
from models.instance_rows import (
    InstanceRow,
    stored_rows,
    update_ends,
)

COOL_OFF_PAUSE = timedelta(seconds=5)  # Learning waits this long, so that a burst of completions causes one run.


class Completion(Input):
    key: InstanceKey
    ended_at: Time | None = Field(None, description="Default: now.")
    started_at: Time | None = Field(None, description="The engine's own start time, in place of the routing's.")
    outcome: ReportedOutcome | None = Field(None, description="Default: completed.")
    metrics: ReportedMetrics | None = Field(
        None, description="True counts as 1 and false as 0. Null means that the metric is not known yet."
    )


def complete(process_key: str, completions: Sequence[Completion]) -> list[InstanceView | VariantryError]:
    """Return a result for each completion, in order. Repeating a completion changes nothing."""
    return per_app(GroupCommit).run(("ends", process_key), completions, lambda gather: _commit(process_key, gather))


def _commit(process_key: str, gather: Callable[[], list[Completion]]) -> list[InstanceView | VariantryError]:
    with writing() as session:
        connection = session.connection()
        plan = lock_plan(connection, process_key)
        completions, present = gather(), now()
        stored = stored_rows(connection, plan.process_id, {completion.key for completion in completions})
        rows = dict(stored)
        results: list[InstanceRow | VariantryError] = []
        for completion in completions:
            try:
                row = rows[completion.key] = _apply(completion, rows.get(completion.key), present)
                results.append(row)
            except VariantryError as error:
                results.append(error)
        changed = [key for key, row in rows.items() if row != stored[key]]
        _store(connection, plan, [(stored[key], rows[key]) for key in changed])
        if steps := lock_later_rows(connection, plan.followers, changed):
            _store(connection, plan, [(step, ended_with(step, rows[step["key"]])) for step in steps])
            hurry_cool_offs(connection, steps, present + COOL_OFF_PAUSE)
        if changed and plan.state == "cool_off":  # These may be the last that the final proposal waits for.
            schedule_learning_by(connection, plan.experiment_id, present + COOL_OFF_PAUSE)
    return [each if isinstance(each, VariantryError) else plan.view(each) for each in results]


def _store(connection: Connection, plan: Plan, changes: list[tuple[InstanceRow, InstanceRow]]) -> None:
    """Write the changed instances and their tallies. Each change is an instance's row before and after."""
    changes = [(before, after) for before, after in changes if before != after]
    update_ends(connection, [after for _, after in changes])
    if ends := [after["ended_at"] for _, after in changes if after["ended_at"]]:
        tallies.count_events(connection, (event for change in changes for event in _news(plan, *change)), max(ends))


def _news(plan: Plan, before: InstanceRow, after: InstanceRow) -> Iterator[tallies.Event]:
    """Yield what a change adds to the tallies: an end, or late metrics if the experiment declares any."""
    cell = after["experiment_id"], after["batch"], after["variant"]
    if before["outcome"] is None and after["outcome"] is not None:
        yield *cell, after["outcome"]
    elif plan.design_for(after["experiment_id"]).metrics:
        yield *cell, "changes"


def _apply(completion: Completion, row: InstanceRow | None, present: datetime) -> InstanceRow:
    if row is None:
        raise NotFound("No instance with this key was routed in this process", "key")
    return _apply_to_corrected(completion, row, present) if row["corrected_at"] else _record(completion, row, present)


def _apply_to_corrected(completion: Completion, row: InstanceRow, present: datetime) -> InstanceRow:
    """The correction prevails. The engine knows nothing of it, so a report that differs is no error."""
    corrections = corrections_of(row)
    if repeats_withdrawn_end(corrections, completion.ended_at, completion.outcome or "completed"):
        return row
    if any(each.before["started_at"] != each.after["started_at"] for each in corrections):
        completion = completion.model_copy(update={"started_at": None})
    if row["outcome"] is None:
        return _record(completion, row, present)
    for each in corrections:
        if each.after["outcome"] and not (each.before["outcome"] or each.reported):  # An undo will need this end.
            each.reported = as_json(_record(completion, row | {"outcome": None, "metrics": None}, present))
    latest = corrections[-1]
    settled = {*(row["metrics"] or ()), *(latest.before["metrics"] or () if latest.after["outcome"] else ())}
    late = {name: value for name, value in _known_metrics(completion).items() if name not in settled}
    return row | {"metrics": _merged_metrics(row["metrics"], late)}


def _known_metrics(completion: Completion) -> dict[str, float]:
    return {name: value for name, value in (completion.metrics or {}).items() if value is not None}


def _record(completion: Completion, row: InstanceRow, present: datetime) -> InstanceRow:
    metrics = _merged_metrics(row["metrics"], _known_metrics(completion))
    if row["outcome"] is not None:
        _require_agreement(completion, row)
        return row | {"metrics": metrics}
    ended = with_end(row, completion.started_at, completion.ended_at, present)
    return ended | {"outcome": completion.outcome or "completed", "metrics": metrics}


def _require_agreement(repeat: Completion, row: InstanceRow) -> None:
    # Metrics that arrive after the end say nothing about how it ended.
    outcome = repeat.outcome or (None if repeat.metrics else "completed")
    # The first report's times may have been moved to suit our clock, so the repeat's are moved in the same way.
    started_at = None if repeat.started_at == row["future_start"] else repeat.started_at
    ended_at = repeat.ended_at
    if ended_at and ended_at >= row["started_at"] - CLOCK_TOLERANCE:
        ended_at = max(ended_at, row["started_at"])
    for field, given, stored in (
        ("outcome", outcome, row["outcome"]),
        ("ended_at", ended_at, row["ended_at"]),
        ("started_at", started_at, row["started_at"]),
    ):
        if given is not None and given != stored:
            raise Conflict(f"The instance has already ended, with {field} {stored}", field)


def _merged_metrics(stored: dict[str, float] | None, given: dict[str, float] | None) -> dict[str, float] | None:
    if not (stored and given):
        return stored or given or None
    for name in stored.keys() & given.keys():
        if stored[name] != given[name]:
            raise Conflict(f"Was already reported as {stored[name]}", f"metrics.{name}")
    if len(merged := stored | given) > MAX_METRICS:
        raise InvalidInput(f"An instance has at most {MAX_METRICS} metrics", "metrics")
    return merged
