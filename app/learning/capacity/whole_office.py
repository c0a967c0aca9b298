"""With shared capacity one segment's gain can be another's wait, so the learner sees them all as one."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from app.learning.advice import Advice
from app.learning.capacity.ledger import Ledger, windows_of
from app.learning.capacity.windows import WindowSetup
from app.learning.data.arrays import ratio
from app.learning.data.experience import NO_WINDOW, Experience
from app.learning.data.sample import FairSample
from app.learning.data.setup import Setup
from app.learning.estimation.kaplan_meier import KaplanMeier
from app.learning.report.evidence import Evidence

type Learner = Callable[[Setup, Iterable[Experience]], Advice]


def advise_on_windows(declared: Setup, experience: Iterable[Experience], learn: Learner) -> Advice:
    """The same advice for every segment. `experience` includes the cases that no batch routed."""
    setup = replace(
        declared,
        shared_capacity=False,
        shape=(),
        previous=declared.previous and _by_segment(declared.previous, 1),
        goal="decide_soonest",  # A few windows mislead easily, and a variant that is starved of them cannot catch up.
        automatic=True,  # Even the least share could give a flagged variant a whole window.
        policies={},  # Windows do not serve a batch's shares case by case.
    )
    everyone, in_batches = FairSample(setup), FairSample(declared)
    for chunk in experience:
        everyone.extend(replace(chunk, segment=np.zeros_like(chunk.segment)))
        in_batches.extend(chunk[chunk.batch > 0])
    office = everyone.rows
    ledger, served = Ledger.of(setup, office), office[(office.batch > 0) & (windows_of(office) != NO_WINDOW)]
    advice = learn(WindowSetup(**vars(setup), ledger=ledger), [served])
    remark = (
        " The variants take turns in windows of time, which are compared over all cases together."
        f" Windows that count so far: {ledger.is_complete.sum():,}."
    )
    segments, thinned_by = declared.segments, float(ratio(everyone.started.sum(), len(office)))
    return replace(
        advice,
        allocation=advice.allocation.repeat(segments, axis=0),
        verdict=_by_segment(advice.verdict, segments),
        explanations=[advice.explanations[0] + remark] * segments,
        evidence=_with_own_cases(declared, in_batches, _by_segment(advice.evidence, segments)),
        flags={name: flag.repeat(segments, axis=0) for name, flag in advice.flags.items()},
        progress=replace(advice.progress, time_saved=advice.progress.time_saved * thinned_by),
        metrics=tuple(_by_segment(each, segments) for each in advice.metrics),
        trades=list(advice.trades) * segments,
    )


def _with_own_cases(setup: Setup, sample: FairSample, evidence: Evidence) -> Evidence:
    """Counts and durations describe each segment. The effects are those of the whole office."""
    rows = sample.rows
    curves = KaplanMeier.fit(setup.cell(rows), sample.started.size, rows.duration, ~rows.running)
    return replace(
        evidence,
        started=sample.started.astype(np.int64),
        running=sample.running.astype(np.int64),
        failed=sample.failed.astype(np.int64),
        median_duration=curves.quantile(0.5, rows.completed).reshape(setup.table),
        p90_duration=curves.quantile(0.9, rows.completed).reshape(setup.table),
    )


def _by_segment[Record: Any](record: Record, segments: int) -> Record:
    """The record with the first segment's row of each array, once for each of that many segments."""
    tables = {name: value for name, value in vars(record).items() if isinstance(value, np.ndarray)}
    return replace(record, **{name: table[:1].repeat(segments, axis=0) for name, table in tables.items()})
