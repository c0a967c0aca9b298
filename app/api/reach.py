"""What a token that is limited to named processes may reach.

A call is judged by the names of its inputs, before its view runs. One that names nothing which belongs to a process is
refused, so a new call is closed to such tokens unless it is known to be safe.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from sqlalchemy import ColumnElement, or_, select, true
from werkzeug.exceptions import Forbidden

from app.accounts.tokens import Caller
from app.experiments.histories import find_history
from app.experiments.settings import HistorySource
from app.experiments.store import find_experiment, find_proposal
from models import AuditEntry, Experiment, History, Process, db


def experiments_within(caller: Caller) -> ColumnElement[bool]:
    if caller.processes is None:
        return true()
    return Experiment.process_id.in_(select(Process.id).where(Process.key.in_(caller.processes)))


def histories_within(caller: Caller) -> ColumnElement[bool]:
    """A history belongs to the processes whose experiments use it, and to the token that uploaded it."""
    if caller.processes is None:
        return true()
    used = select(Experiment.history_id).where(experiments_within(caller))
    return or_(History.id.in_(used), History.uploaded_by == caller.actor)


def refusal(caller: Caller, subject: str = "this call, which concerns all processes") -> Forbidden:
    return Forbidden(f"The token is limited to {', '.join(caller.processes or ())}, so it cannot use {subject}")


def stays_within_a_process(path_names: Collection[str]) -> bool:
    """Tell whether a path names what it acts on, and has no id whose process is unknown."""
    return any(name in _OWNED for name in path_names) and all(
        name in _OWNED for name in path_names if name.endswith("_id")
    )


def require_reach(caller: Caller, inputs: Mapping[str, Any]) -> None:
    """Refuse the values of a path, query or body if one of them leads outside the caller's processes."""
    for name, value in inputs.items():
        if name in CHECKS and value is not None:
            CHECKS[name](caller, value)


def _process(caller: Caller, key: str) -> None:
    if key not in (caller.processes or ()):
        raise refusal(caller, f"the process {key}")


def _experiment(caller: Caller, experiment_id: int) -> None:
    find_experiment(experiment_id)
    _require(caller, f"experiment {experiment_id}", Experiment.id == experiment_id, experiments_within(caller))


def _proposal(caller: Caller, proposal_id: int) -> None:
    its_experiment = Experiment.id == find_proposal(proposal_id).experiment_id
    _require(caller, f"proposal {proposal_id}", its_experiment, experiments_within(caller))


def _audit_entry(caller: Caller, audit_id: int) -> None:
    its_experiment = select(AuditEntry.experiment_id).filter_by(id=audit_id).scalar_subquery()
    _require(caller, f"audit entry {audit_id}", Experiment.id == its_experiment, experiments_within(caller))


def _history(caller: Caller, history_id: int) -> None:
    find_history(history_id)
    _require(caller, f"history {history_id}", History.id == history_id, histories_within(caller))


def _history_source(caller: Caller, source: HistorySource) -> None:
    require_reach(caller, {"history_id": source.id})


def _engine(caller: Caller, name: str) -> None:
    raise refusal(caller, f"{name}. An engine and its definitions are shared by all processes")


def _require(caller: Caller, subject: str, *conditions: ColumnElement[bool]) -> None:
    is_within = db.session.scalar(select(true()).where(*conditions))
    db.session.rollback()  # A body that stalls must not hold a connection to the database.
    if not is_within:
        raise refusal(caller, subject)


type _Checks = dict[str, Callable[[Caller, Any], None]]
_OWNED: _Checks = {
    "process": _process,
    "experiment_id": _experiment,
    "proposal_id": _proposal,
    "history_id": _history,
    "audit_id": _audit_entry,
}
CHECKS: _Checks = _OWNED | {"follows": _process, "history": _history_source, "engine": _engine, "definition": _engine}
