"""Assigns a variant to each new case, and stores it as an instance."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import Field
from sqlalchemy import Connection

from app.errors import Conflict, InvalidInput, VariantryError
from app.experiments import tallies
from app.experiments.store import schedule_learning_by
from app.fields import Input, InstanceKey, Time, parse
from app.routing.clocks import CLOCK_TOLERANCE, require_past
from app.routing.group_commit import GroupCommit
from app.routing.instances import InstanceView
from app.routing.later_steps import CASE_OVER, previous_variants, with_previous
from app.routing.parameters import choose_values
from app.routing.plans import Plan, lock_plan
from app.routing.start_outbox import Variables, queue_starts, require_engine, was_refused
from app.routing.units import Choice, Units
from app.routing.windows import Rota
from app.runtime import now, per_app
from models import writing
from models.instance_rows import (
    NewInstanceRow,
    insert_instances,
    served_number,
    stored_rows,
)
from models.instances import NO_BATCH


class Start(Input):
    key: InstanceKey
    context: dict[str, Any] | None = None
    unit: InstanceKey | None = Field(None, description="Such as a customer's number. A unit's cases get one variant.")
    started_at: Time | None = Field(None, description="Default: now.")
    start: bool = Field(False, description="Also start the chosen variant in the experiment's engine.")
    variables: Variables | None = Field(None, description="The process variables to start it with.")


class Routed(NamedTuple):
    instance: InstanceView
    is_new: bool
    served: int  # See `Design.servable`.


def route(process_key: str, starts: Sequence[Start]) -> list[Routed | VariantryError]:
    """Return a result for each start, in order. A key that is already stored gets the same answer as before."""
    return per_app(GroupCommit).run(("starts", process_key), starts, lambda gather: _commit(process_key, gather))


def _commit(process_key: str, gather: Callable[[], list[Start]]) -> list[Routed | VariantryError]:
    with writing() as session:
        connection = session.connection()
        plan = lock_plan(connection, process_key)
        starts, present = gather(), now()
        rows = dict[str, NewInstanceRow](stored_rows(connection, plan.process_id, {start.key for start in starts}))
        previous = previous_variants(connection, plan, {start.key for start in starts} - rows.keys())
        admitted = before = tallies.admitted(connection, plan.experiment_id, plan.batch.number) if plan.batch else 0
        rota = Rota(plan) if plan.design.settings.shared_capacity else None
        units = Units(connection, plan, (_unit_of(plan, start) for start in starts))
        new_rows: list[NewInstanceRow] = []
        results: list[tuple[NewInstanceRow, bool] | VariantryError] = []
        to_start: dict[str, Variables] = {}
        for start in starts:
            is_new = start.key not in rows
            try:
                if is_new:
                    row = _new_row(plan, start, previous.get(start.key), admitted, present, rota, units)
                else:
                    _require_same_case(connection, start, row := rows[start.key])
                if start.start:
                    require_engine(plan.design_for(row["experiment_id"]))
                    to_start.setdefault(start.key, start.variables or {})
            except VariantryError as error:
                results.append(error)
                continue
            if is_new:
                rows[start.key] = row
                new_rows.append(row)
                units.remember(row)
                admitted += row["batch"] != NO_BATCH
            results.append((row, is_new))
        insert_instances(connection, new_rows)
        latest = max((row["started_at"] for row in new_rows), default=present)
        tallies.count_events(connection, _events(plan, new_rows), latest)
        if to_start:
            queue_starts(connection, plan, to_start, {row["key"] for row in new_rows}, present)
        if plan.batch and plan.state == "running" and before // plan.batch.size < admitted // plan.batch.size:
            schedule_learning_by(connection, plan.experiment_id, present)
    return [
        each if isinstance(each, VariantryError) else Routed(plan.view(each[0]), each[1], served_number(each[0]))
        for each in results
    ]


def _events(plan: Plan, new_rows: list[NewInstanceRow]) -> Iterator[tallies.Event]:
    for row in new_rows:
        yield plan.experiment_id, row["batch"], row["variant"], "started"
        if row["outcome"]:
            yield plan.experiment_id, row["batch"], row["variant"], row["outcome"]
        elif row["reason"] in tallies.MISSES:
            yield plan.experiment_id, plan.latest_batch, row["variant"], row["reason"]


def _require_same_case(connection: Connection, start: Start, row: NewInstanceRow) -> None:
    """Refuse a stored key if it comes with a start after its case's end, since that cannot be a retry."""
    if not (start.started_at and row["ended_at"]) or start.started_at <= row["ended_at"] + CLOCK_TOLERANCE:
        return
    if not (start.start and was_refused(connection, row["process_id"], start.key)):  # Such a case has yet to begin.
        raise Conflict(
            f"The case with this key ended at {row['ended_at'].isoformat()}, before this one started."
            " Give each case a key of its own",
            "key",
        )


def _unit_of(plan: Plan, start: Start) -> str | InvalidInput | None:
    attribute = plan.design.settings.unit_attribute
    if start.unit is not None or attribute is None or (value := (start.context or {}).get(attribute)) in (None, ""):
        return start.unit
    try:
        return parse(Start, {"key": start.key, "unit": value}).unit
    except InvalidInput as error:
        return InvalidInput(error.message, f"context.{attribute}")


def _new_row(
    plan: Plan, start: Start, previous: str | None, admitted: int, present: datetime, rota: Rota | None, units: Units
) -> NewInstanceRow:
    require_past(start.started_at, "started_at", present)
    context, segments = with_previous(plan, start.context or {}, previous), plan.design.segments
    segments.require_readable(context)
    started_at = min(start.started_at or present, present)
    # A step that starts after its case has ended would never get a completion, so it is void at once. The exception is
    # a step that the engine is asked to start.
    is_void = previous == CASE_OVER and not start.start
    segment = segments.find(context)
    if isinstance(unit := _unit_of(plan, start), InvalidInput):
        raise unit
    usual = Choice(*plan.choose(start.key, unit, segment, admitted))
    if rota and segment is not None and plan.is_drawn(usual.reason):
        variant, probability = rota.choose(started_at, segment)
        usual = Choice(variant, probability, plan.drawn_reason(variant, segment))
    variant, probability, reason, drawn_batch, drawn_segment = units.choose(unit, segment, usual)
    attributes, attribute_keys = plan.stored_attributes(context)
    values, draws = choose_values(plan, start.key, segment, variant, reason)
    batch = plan.latest_batch if plan.is_drawn(reason) else NO_BATCH
    if segment is not None and reason == "decided" and batch == NO_BATCH:
        segment += plan.past_rules
    inherited = None
    if plan.design.inheritance and variant == plan.design.default:
        served = plan.design.inheritance.serve(context)
        inherited, values = served["winner"], served["parameters"] or None
    return {
        "process_id": plan.process_id,
        "key": start.key,
        "experiment_id": plan.experiment_id,
        "batch": batch,
        "segment": segment,
        "variant": variant,
        "inherited": inherited,
        "probability": probability,
        "reason": reason,
        "unknown_context": segments.unknown_values(context) if segment is None else None,
        "attributes": attributes,
        "attribute_keys": attribute_keys,
        "parameters": values,
        "draws": draws,
        "unit": units.hashes[unit] if unit else None,
        "drawn_batch": drawn_batch,
        "drawn_segment": drawn_segment,
        "started_at": started_at,
        "future_start": None if start.started_at == started_at else start.started_at,
        "ended_at": started_at if is_void else None,
        "outcome": "void" if is_void else None,
        "metrics": None,
        "engine_instance_id": None,
    }
