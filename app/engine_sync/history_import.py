"""Makes a history from an engine's own records."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from pydantic import Field

from app.engine_sync.connections import engine_slot, require_configured, tracked_client
from app.errors import InvalidInput, TooLarge
from app.experiments.histories import store_history
from app.fields import Input, Name
from app.history.report import PastCases, Remarks
from app.history.summary import table_report
from app.runtime import now
from models.types import microseconds

MAX_CASES = 200_000


class HistoryImport(Input):
    definition: Name = Field(description="The default variant's BPMN process id.")
    days: int = Field(365, ge=1, le=3650, description="Take the instances that began in this many past days.")


class _Case(NamedTuple):
    started_at: datetime
    ended_at: datetime | None = None
    outcome: str | None = None


def import_history(name: str, wanted: HistoryImport) -> int:
    """Store the history and return its id.

    Cases are chosen by when they started, and open ones count with their age. Taking only the finished cases would
    favour the quick ones.
    """
    require_configured(name)
    present, remarks = now(), Remarks()
    found = _read(name, wanted.definition, present - timedelta(days=wanted.days))
    cases = _without_survivorship_bias(found, remarks)
    unsuccessful = [id_ for id_, case in cases.items() if case.outcome not in (None, "completed")]
    remarks.skip("cases", len(unsuccessful), "were cancelled, failed or void", unsuccessful)
    kept = [case for case in cases.values() if case.outcome in (None, "completed")]
    finished = np.array([case.ended_at is not None for case in kept], np.bool_)
    if not finished.any():
        raise InvalidInput(f"The engine has no completed instance of it from the last {wanted.days} days", "definition")
    durations = np.array([((case.ended_at or present) - case.started_at).total_seconds() for case in kept]).clip(0)
    starts = [case.started_at.timestamp() for case in cases.values()]
    interarrival = (max(starts) - min(starts)) / max(1, len(starts) - 1) or None
    past = PastCases(durations, finished, np.array([microseconds(case.started_at) for case in kept]))
    report = table_report(past, f"{wanted.definition} in the engine {name}", len(found), interarrival, remarks)
    return store_history(past, report.model_dump(mode="json"))


def _read(name: str, definition: str, since: datetime) -> dict[str, _Case]:
    """Read the cases, by id.

    Running ones are read first, so that a case which ends meanwhile is seen twice rather than never.
    """
    cases: dict[str, _Case] = {}

    def add(instance_id: str, case: _Case) -> None:
        if case.started_at >= since:
            cases[instance_id] = case
        if len(cases) > MAX_CASES:
            raise TooLarge(f"A history takes at most {MAX_CASES:,} instances from an engine; choose fewer", "days")

    with engine_slot(name), tracked_client(name) as engine:
        for instance_id, started_at in engine.running(definition, since):
            add(instance_id, _Case(started_at))
        for page in engine.ended([definition], since):
            for ended in page:
                add(ended.id, _Case(ended.started_at, ended.ended_at, ended.outcome))
    return cases


def _without_survivorship_bias(cases: dict[str, _Case], remarks: Remarks) -> dict[str, _Case]:
    """Leave out the cases that began before the earliest end on record.

    Engines delete what ended long ago, so only the slow cases of that time are left.
    """
    first_end = min((case.ended_at for case in cases.values() if case.ended_at), default=None)
    early = {id_ for id_, case in cases.items() if first_end and case.started_at < first_end}
    if 2 * len(early) > len(cases):
        remarks.notes.append(
            "Most cases began before the earliest end on record. If the engine deletes old records, these durations "
            "are too long."
        )
        return cases
    remarks.skip(
        "cases", len(early), "began before the earliest end on record, so quicker ones may be deleted", sorted(early)
    )
    return {id_: case for id_, case in cases.items() if id_ not in early}
