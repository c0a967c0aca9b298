"""The figures about all experiments that Prometheus scrapes. None of the queries reads the instances."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import func, select

from app.experiments import tallies
from app.experiments.design import settings_of
from app.runtime import now
from models import Experiment, LearningRun, Process, Proposal, db
from models.experiments import KEEPS_LEARNING, OPEN_STATES


class Gauge(NamedTuple):
    meaning: str
    labels: tuple[str, ...]
    rows: Sequence[Sequence[Any]]  # Each row has the labels' values, and then the figure.


def read() -> dict[str, Gauge]:
    by_state = select(Experiment.state, func.count()).group_by(Experiment.state)
    waiting = select(func.count()).where(Proposal.status == "open")
    last_ended = (
        select(LearningRun.status)
        .where(LearningRun.experiment_id == Experiment.id, LearningRun.status != "running")
        .order_by(LearningRun.id.desc())
        .limit(1)
    )
    failing = select(func.count()).where(KEEPS_LEARNING, last_ended.scalar_subquery() == "failed")
    due_at = db.session.scalar(select(func.min(Experiment.learning_due_at)))
    delay = max(0, (now() - due_at).total_seconds()) if due_at else 0
    return {
        "experiments": Gauge("Experiments in each state.", ("state",), db.session.execute(by_state).all()),
        "open_proposals": Gauge("Proposals that wait for a person.", (), db.session.execute(waiting).all()),
        "failing_experiments": Gauge(
            "Open or watched ones whose last run failed.", (), db.session.execute(failing).all()
        ),
        "learning_delay_seconds": Gauge("How long the most overdue experiment has waited.", (), [(delay,)]),
        "instances": Gauge(
            "Instances of open experiments.", ("process", "experiment", "variant", "status"), list(_instances())
        ),
    }


def _instances() -> Iterator[tuple[str, int, str, str, object]]:
    is_open = Experiment.state.in_(OPEN_STATES)
    counts = tallies.counts_by_variant(select(Experiment.id).where(is_open))
    named = select(Process.key, Experiment).join(Experiment.process).where(is_open)
    for process, experiment in db.session.execute(named):
        for position, variant in enumerate(settings_of(experiment).variants):
            for status, count in counts.get((experiment.id, position), tallies.NO_COUNTS).items():
                if status != "started":
                    yield process, experiment.id, variant.key, status, count
