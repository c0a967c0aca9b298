"""Makes a follow-up's history from the cases that got what the last decision serves."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from sqlalchemy import Row, func, select

from app.engine_sync.collection import collect_now, known_until
from app.errors import Conflict
from app.experiments.design import design_of
from app.experiments.histories import store_history
from app.experiments.store import find_experiment
from app.history.report import PastCases, Remarks
from app.history.summary import has_enough_ends, table_report
from app.lifecycle.follow_ups import require_last_decision
from app.runtime import now
from models import Experiment, Instance, db
from models.instances import NO_BATCH
from models.types import microseconds

LOOKS_BACK = timedelta(days=365)  # From the latest case's start, so that every season is in.
MOST_READ = 20_000  # Beyond this, cases are taken at even steps. The newest alone would mostly still be running.
FEWEST_ENDS, ROUGH_BELOW = 50, 200
_INSTEAD = "Let the follow-up watch its first cases instead, or upload a history"

type Case = Row[Any]


def fresh_history(experiment_id: int) -> int:
    """Store the history and return its id. A running case counts with its age, and a calendar can be applied later."""
    experiment = find_experiment(experiment_id)
    require_last_decision(experiment)
    collect_now(experiment_id)
    present, remarks = known_until(experiment_id, now()), Remarks()
    cases, step = _read(experiment_id)
    alike = _as_decided(experiment, cases)
    remarks.skip("cases", len(cases) - len(alike), "got another variant, or would have tilted the mix of cases", ())
    kept = [case for case in alike if case.outcome in (None, "completed")]
    remarks.skip("cases", len(alike) - len(kept), "were cancelled, failed or void", ())
    past = PastCases(
        np.array([((case.ended_at or present) - case.started_at).total_seconds() for case in kept]).clip(0),
        np.array([case.ended_at is not None for case in kept], np.bool_),
        np.array([microseconds(case.started_at) for case in kept], np.int64),
    )
    if (ends := int(past.finished.sum())) < FEWEST_ENDS:
        raise Conflict(
            f"A history needs {FEWEST_ENDS} ended cases of what the decision serves, and has {ends}. {_INSTEAD}"
        )
    if not has_enough_ends(past.durations, past.finished):
        raise Conflict(f"Too many cases of what the decision serves are still running. {_INSTEAD}")
    if ends < ROUGH_BELOW:
        remarks.notes.append(
            f"Only {ends} of these cases have ended, so the history is a rough yardstick. The variants are still"
            " compared fairly, since they run side by side."
        )
    if any(case.reason == "batch" and case.has_draws for case in kept):
        remarks.notes.append("Some cases ran while parameters were being tuned, so not with the decided values.")
    gap = (cases[-1].started_at - cases[0].started_at).total_seconds() / ((len(cases) - 1) * step)
    source = f"The decision of experiment {experiment_id}"
    report = table_report(past, source, len(cases), gap if gap > 0 else None, remarks)
    return store_history(past, report.model_dump(mode="json"))


def _read(experiment_id: int) -> tuple[Sequence[Case], int]:
    """Return the cases in the order in which they were routed, and for how many each one stands."""
    ours = Instance.experiment_id == experiment_id
    if (latest := db.session.scalar(select(func.max(Instance.started_at)).where(ours))) is None:
        return [], 1
    recent = ours & (Instance.started_at > latest - LOOKS_BACK)
    step = math.ceil((db.session.scalar(select(func.count()).where(recent)) or 1) / MOST_READ)
    numbered = select(Instance.id, func.row_number().over(order_by=Instance.id).label("place")).where(recent).subquery()
    cases = (
        select(Instance.batch, Instance.reason, Instance.segment, Instance.attributes, Instance.variant)
        .add_columns(Instance.probability, Instance.started_at, Instance.ended_at, Instance.outcome)
        .add_columns(Instance.draws.is_not(None).label("has_draws"))
        .where(Instance.id.in_(select(numbered.c.id).where(numbered.c.place % step == 0)))
    )
    return db.session.execute(cases.order_by(Instance.id)).all(), step


def _as_decided(experiment: Experiment, cases: Sequence[Case]) -> list[Case]:
    """Return cases that got their segment's winner, in the mix of segments in which cases arrive.

    Segments differ far more in duration than variants do, and their winners had different chances. So within a batch,
    cases are thinned out until all had the lowest of these chances. Where one segment's winner had none at all, as
    between batches, no case of any segment counts.
    """
    winner_of, random = _winners(experiment), np.random.default_rng(experiment.seed)
    periods: defaultdict[int | str, list[Case]] = defaultdict(list)
    for case in cases:
        period = periods[case.reason if case.batch == NO_BATCH else case.batch]
        if case.variant == winner_of(case):
            period.append(case)
        elif case.probability == 1:
            period.clear()
    kept = []
    for period in filter(None, periods.values()):
        lowest = min(case.probability for case in period)
        kept += [case for case in period if random.random() * case.probability < lowest]
    return kept


def _winners(experiment: Experiment) -> Callable[[Case], int]:
    design = design_of(experiment)
    winners = experiment.winners if experiment.state == "decided" else None

    def winner_of(case: Case) -> int:
        segment = case.segment
        if design.has_rules:  # The case's own rule may be one of an earlier list.
            stored = zip(design.settings.context.items(), case.attributes, strict=True)
            segment = design.segments.find({name: attribute.shown(value) for (name, attribute), value in stored})
        return design.default if segment is None or winners is None else winners[segment]

    return winner_of
