"""An admin corrects instances: one, a list, or all that started in a span of time. A correction can be undone."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import batched
from typing import Annotated, Any, Literal, Self, TypedDict, cast

from pydantic import Field, model_validator
from sqlalchemy import Connection, Table, func, select

from app.errors import InvalidInput, NotFound, VariantryError
from app.experiments import audit, tallies
from app.experiments.design import design_of, settings_of
from app.experiments.store import find_experiment, is_live, schedule_learning_by
from app.fields import InstanceKey, Time
from app.proposals.approvals import Remark
from app.proposals.content import supersede_open_proposal
from app.routing.completions import COOL_OFF_PAUSE
from app.routing.corrections import Change, NewOutcome, as_json, corrected, course_of, following, restored
from app.routing.instances import InstanceView
from app.routing.later_steps import lock_later_rows
from app.routing.plans import Plan, lock_plan
from app.runtime import now
from models import AuditEntry, Correction, Experiment, Instance, db, writing
from models.bulk import insert_rows
from models.experiments import OPEN_STATES
from models.instance_rows import InstanceRow, stored_rows, update_corrected
from models.instances import NO_BATCH, Outcome

CHUNK_ROWS = 100  # One transaction corrects this many instances, and routing waits while it does.
MAX_KEYS = 10_000
CORRECTED_ONE, CORRECTED_MANY, UNDONE = ACTIONS = "instance_corrected", "instances_corrected", "correction_undone"

type Pair = tuple[InstanceRow, InstanceRow]  # An instance before and after.


class RemarkedChange(Change, Remark):
    """What is left out stays as it is."""


class KeyedChange(Change):
    key: InstanceKey


class Selection(Remark):
    """Gives one outcome to the instances with these keys, or to those that started in a span of time."""

    keys: Annotated[list[InstanceKey], Field(min_length=1, max_length=MAX_KEYS, fail_fast=True)] | None = None
    started_from: Time | None = None
    started_before: Time | None = None
    only: Literal["running", Outcome] | None = Field(None, description="Leaves alone those with another outcome.")
    outcome: NewOutcome
    dry_run: bool = Field(False, description="Only counts what would change.")

    @model_validator(mode="after")
    def _is_keys_or_a_span(self) -> Self:
        if [self.started_from, self.started_before].count(None) != (2 if self.keys else 0):
            raise ValueError("Give either keys, or both the beginning and the end of a span")
        if self.started_from and self.started_before and self.started_before <= self.started_from:
            raise ValueError("The span must end after it begins")
        return self


class Corrected(TypedDict):
    instances: int  # These changed. Their later steps are not counted.
    by_variant: dict[str, int]
    by_former_outcome: dict[str, int]
    audit_id: int | None


def correct_instance(process_key: str, key: str, change: RemarkedChange, actor: str) -> InstanceView:
    [result] = _correct_each(process_key, [(key, change)], _Trail(actor, CORRECTED_ONE, comment=change.comment))
    if isinstance(result, VariantryError):
        raise result
    return result


def correct_instances(
    process_key: str, changes: Sequence[KeyedChange], comment: str | None, actor: str
) -> list[InstanceView | VariantryError]:
    """Return a result for each change, in order."""
    return _correct_each(
        process_key, [(each.key, each) for each in changes], _Trail(actor, CORRECTED_MANY, comment=comment)
    )


def correct_selection(experiment_id: int, selection: Selection, actor: str) -> Corrected:
    """If this is cut short, what was done is on record, and repeating it does the rest."""
    if selection.keys:
        _require_stored(experiment_id, selection.keys)
    change, present = Change(outcome=selection.outcome), now()
    asked = selection.model_dump(mode="json", exclude={"keys", "dry_run"})

    def correct(rows: list[InstanceRow]) -> Iterable[Pair]:
        chosen = (row for row in rows if selection.only in (None, row["outcome"] or "running"))
        return ((row, corrected(row, change, present)) for row in chosen)

    trail = None if selection.dry_run else _Trail(actor, CORRECTED_MANY, **asked)
    return _in_chunks(experiment_id, _selected_keys(experiment_id, selection), correct, trail)


def undo_correction(experiment_id: int, audit_id: int, remark: Remark, actor: str) -> Corrected:
    """Put back the instances that one audit entry's correction changed, except those that have changed again."""
    entry = db.session.get(AuditEntry, audit_id)
    if entry is None or entry.experiment_id != experiment_id or entry.action not in ACTIONS:
        raise NotFound(f"The experiment's audit trail has no correction {audit_id}")

    def restore(rows: list[InstanceRow]) -> Iterable[Pair]:
        by_id = {row["id"]: row for row in rows}
        theirs = db.session.scalars(select(Correction).where(Correction.instance_id.in_(by_id)))
        undone = (each for each in theirs if each.audit_id == audit_id)
        return ((by_id[each.instance_id], restored(by_id[each.instance_id], each)) for each in undone)

    trail = _Trail(actor, UNDONE, undone=audit_id, comment=remark.comment)
    return _in_chunks(experiment_id, _corrected_keys(audit_id), restore, trail)


class _Trail:
    """Writes one audit entry for each experiment that a correction touches, and keeps its counts up to date."""

    def __init__(self, actor: str, action: str, **details: object) -> None:
        self._actor, self._action, self._details = actor, action, details
        self.entry_ids: dict[int, int] = {}

    def add(self, experiment_id: int, pairs: list[Pair]) -> None:
        entry = self._entry(experiment_id)
        sides: dict[str, Any] = {}
        for side, rows in zip(("before", "after"), zip(*pairs, strict=True), strict=True):
            counts = Counter(entry.details.get(side)) + Counter(row["outcome"] or "running" for row in rows)
            sides[side] = as_json(rows[0]) if self._action == CORRECTED_ONE else counts
        entry.details = entry.details | sides | {"instances": entry.details["instances"] + len(pairs)}
        cause = {"experiment_id": experiment_id, "audit_id": entry.id}
        corrections = [
            cause | {"instance_id": before["id"], "before": as_json(before), "after": as_json(after)}
            for before, after in pairs
        ]
        insert_rows(db.session.connection(), cast(Table, Correction.__table__), corrections)

    def _entry(self, experiment_id: int) -> AuditEntry:
        if experiment_id not in self.entry_ids:
            entry = audit.record(
                find_experiment(experiment_id), self._actor, self._action, instances=0, **self._details
            )
            db.session.flush()
            self.entry_ids[experiment_id] = entry.id
        return db.session.get_one(AuditEntry, self.entry_ids[experiment_id])


def _correct_each(
    process_key: str, changes: Sequence[tuple[str, Change]], trail: _Trail
) -> list[InstanceView | VariantryError]:
    results: list[InstanceView | VariantryError] = []
    with writing() as session:
        plan, present = lock_plan(session.connection(), process_key), now()
        stored = stored_rows(session.connection(), plan.process_id, {key for key, _ in changes})
        rows = dict(stored)
        for key, change in changes:
            try:
                if key not in rows:
                    raise NotFound("No instance with this key is stored in this process", "key")
                rows[key] = corrected(rows[key], change, present)
                results.append(plan.view(rows[key]))
            except VariantryError as error:
                results.append(error)
        _store(session.connection(), plan, _changed((stored[key], rows[key]) for key in rows), trail)
    return results


def _in_chunks(
    experiment_id: int,
    chunks: Iterable[Sequence[str]],
    correct: Callable[[list[InstanceRow]], Iterable[Pair]],
    trail: _Trail | None,
) -> Corrected:
    """Correct each chunk of keys in a transaction of its own. Without a trail, only count."""
    experiment = find_experiment(experiment_id)
    process_id, process_key, variants = experiment.process_id, experiment.process.key, design_of(experiment).variants
    by_variant, by_outcome = Counter[str](), Counter[str]()

    def changes(keys: Sequence[str]) -> list[Pair]:
        pairs = _changed(correct(list(stored_rows(db.session.connection(), process_id, keys).values())))
        by_variant.update(variants[before["variant"]] for before, _ in pairs)
        by_outcome.update(before["outcome"] or "running" for before, _ in pairs)
        return pairs

    for chunk in chunks:
        if trail is None:
            changes(chunk)
            continue
        with writing() as session:
            plan, locked_at = lock_plan(session.connection(), process_key), time.monotonic()
            _store(session.connection(), plan, changes(chunk), trail)
        time.sleep(time.monotonic() - locked_at)  # Routing gets the lock for at least half of the time.
    return Corrected(
        instances=by_variant.total(),
        by_variant=dict(by_variant),
        by_former_outcome=dict(by_outcome),
        audit_id=trail.entry_ids.get(experiment_id) if trail else None,
    )


def _changed(pairs: Iterable[Pair]) -> list[Pair]:
    return [(before, after) for before, after in pairs if course_of(before) != course_of(after)]


def _store(connection: Connection, plan: Plan, pairs: list[Pair], trail: _Trail) -> None:
    """Write the corrected instances, and their later steps. The caller must hold the process's lock."""
    cases = {before["key"]: (before, after) for before, after in pairs}
    steps = lock_later_rows(connection, plan.followers, list(cases))
    pairs, present = pairs + _changed((step, following(step, *cases[step["key"]])) for step in steps), now()
    update_corrected(connection, [after | {"corrected_at": present} for _, after in pairs])
    tallies.count_changed_outcomes(
        connection,
        ((old["experiment_id"], old["batch"], old["variant"], old["outcome"], new["outcome"]) for old, new in pairs),
    )
    by_experiment: defaultdict[int, list[Pair]] = defaultdict(list)
    for pair in pairs:
        by_experiment[pair[0]["experiment_id"]].append(pair)
    for experiment_id, own in by_experiment.items():
        trail.add(experiment_id, own)
        experiment = find_experiment(experiment_id)
        if settings_of(experiment).shared_capacity or any(before["batch"] != NO_BATCH for before, _ in own):
            _outdate_proposals(experiment, present)
        schedule_learning_by(connection, experiment_id, present + COOL_OFF_PAUSE)


def _outdate_proposals(experiment: Experiment, present: datetime) -> None:
    """After a decision, an open proposal warns of a winner. It stays until a run has checked that warning."""
    experiment.corrected_at = present
    if experiment.state in OPEN_STATES:
        supersede_open_proposal(experiment)
    elif experiment.state == "stopped" or is_live(experiment):  # The scheduler may have finished with it.
        experiment.learning_due_at = present + COOL_OFF_PAUSE


def _require_stored(experiment_id: int, keys: list[str]) -> None:
    rows = stored_rows(db.session.connection(), find_experiment(experiment_id).process_id, keys)
    if missing := [key for key in keys if key not in rows or rows[key]["experiment_id"] != experiment_id]:
        others = f", nor with {len(missing) - 1:,} more of these" if len(missing) > 1 else ""
        raise InvalidInput(f"This experiment has no instance with the key “{missing[0]}”{others}", "keys")


def _selected_keys(experiment_id: int, selection: Selection) -> Iterator[Sequence[str]]:
    """Yield the keys in chunks. They are looked for while no lock is held."""
    if selection.keys:
        yield from batched(dict.fromkeys(selection.keys), CHUNK_ROWS, strict=False)
        return
    ours = Instance.experiment_id == experiment_id
    # Without this bound, a span that reaches into the future would chase the new cases for ever.
    last = db.session.scalar(select(func.max(Instance.id)).where(ours)) or 0
    in_span = Instance.started_at >= selection.started_from, Instance.started_at < selection.started_before
    chunk = select(Instance.id, Instance.key).where(ours, *in_span).order_by(Instance.id).limit(CHUNK_ROWS)
    after = 0
    while found := db.session.execute(chunk.where(Instance.id.between(after + 1, last))).all():
        after = found[-1].id
        yield [each.key for each in found]


def _corrected_keys(audit_id: int) -> Iterator[Sequence[str]]:
    chunk = select(Correction.id, Instance.key).join(Instance).where(Correction.audit_id == audit_id)
    after = 0
    while found := db.session.execute(
        chunk.where(Correction.id > after).order_by(Correction.id).limit(CHUNK_ROWS)
    ).all():
        after = found[-1].id
        yield [each.key for each in found]
