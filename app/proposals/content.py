"""Turns the learner's advice into a stored proposal, and reads it back."""

from dataclasses import asdict
from datetime import datetime
from typing import Any, NotRequired, TypedDict, cast

import numpy as np
from sqlalchemy import select, update

from app.experiments.allocations import AllocationTable
from app.experiments.context.segments import Segment
from app.experiments.design import Design, design_of, settings_of
from app.experiments.parameters import Gaussians, hardly_differ
from app.experiments.store import find_experiment
from app.learning.advice import Advice
from app.learning.data.setup import Verdict
from app.proposals.impact import Impact, impact_of
from app.proposals.metric_evidence import Trade, trade_of
from app.proposals.parameter_responses import TunedRow, tuned_row
from app.runtime import now
from models import Experiment, Proposal, db
from models.experiments import ProposalKind

NOTICEABLE_SHIFT = 0.02  # A smaller change in a probability is not worth a person's attention.


class VariantEvidence(Trade):
    """Durations are seconds, corrected for instances that still run. Null: not known yet."""

    started: int
    running: int
    failed: int
    mean_reward: float | None
    reward_low: float | None
    reward_high: float | None
    median_duration: float | None
    p90_duration: float | None
    time_saved: float | None
    time_saved_low: NotRequired[float | None]
    time_saved_high: NotRequired[float | None]
    changed: NotRequired[bool]  # The variant changed along the way, so only its cases since then count.
    late_share: NotRequired[float | None]  # With a deadline: the share of cases that are still running at it.
    flags: list[str]


class ProposalRow(TunedRow):
    segment: Segment
    probabilities: dict[str, float]
    winner: str | None
    recommended: str
    confidence: float
    explanation: str
    evidence: dict[str, VariantEvidence]


class ProposalContent(TypedDict):
    impact: Impact | None
    allocation: list[ProposalRow]
    warnings: list[str]
    progress: dict[str, Any]
    shared_capacity: NotRequired[bool]  # Only in a proposal that compares windows of time.


def proposal_content(experiment_id: int, design: Design, advice: Advice, kind: ProposalKind) -> ProposalContent:
    variants, verdict = design.variants, advice.verdict
    allocation = np.eye(len(variants))[verdict.recommended] if kind == "final" else advice.allocation
    figures = {name: table.tolist() for name, table in vars(advice.evidence).items() if table is not None}
    flags = {name: table.tolist() for name, table in advice.flags.items()}

    def evidence(segment: int, variant: int) -> VariantEvidence:
        found = {name: table[segment][variant] for name, table in figures.items()}
        found |= trade_of(design, advice, segment, variant)
        return cast(VariantEvidence, found | {"flags": [name for name in flags if flags[name][segment][variant]]})

    rows = [
        ProposalRow(
            segment=labels,
            probabilities=dict(zip(variants, allocation[segment].tolist(), strict=True)),
            winner=variants[verdict.winner[segment]] if verdict.winner[segment] >= 0 else None,
            recommended=variants[verdict.recommended[segment]],
            confidence=float(verdict.confidence[segment]),
            explanation=advice.explanations[segment],
            evidence={key: evidence(segment, variant) for variant, key in enumerate(variants)},
            **tuned_row(design, advice.tunings, segment),
        )
        for segment, labels in enumerate(design.segments.labels)
    ]
    progress = {name: np.asarray(value).tolist() for name, value in asdict(advice.progress).items()}
    impact = impact_of(experiment_id, design, advice)
    content = ProposalContent(impact=impact, allocation=rows, warnings=advice.warnings, progress=progress)
    if design.settings.shared_capacity:
        content["shared_capacity"] = True
    return content


def content_of(proposal: Proposal) -> ProposalContent:
    return cast(ProposalContent, {"impact": None} | proposal.content)  # The first release stored no impact.


def segments_of(content: ProposalContent) -> list[Segment]:
    return [row["segment"] for row in content["allocation"]]


def proposed_design(proposal: Proposal) -> Design:
    """The experiment's design, with the segments and variants that this proposal has."""
    design = design_of(find_experiment(proposal.experiment_id))
    if design.added:
        design = design.with_variants(len(content_of(proposal)["allocation"][0]["probabilities"]))
    return design.with_rules(segments_of(content_of(proposal))) if design.has_rules else design


def latest_design(experiment: Experiment) -> Design:
    latest = latest_proposal(experiment.id)
    return proposed_design(latest) if latest else design_of(experiment)


def is_proven(content: ProposalContent) -> bool:
    return content["impact"] is not None and content["impact"]["proven"]


def predates_correction(proposal: Proposal) -> bool:
    corrected_at = find_experiment(proposal.experiment_id).corrected_at
    return corrected_at is not None and corrected_at > proposal.created_at


def previous_content(experiment_id: int, design: Design, as_of: datetime) -> ProposalContent | None:
    """What the latest proposal concluded, unless it saw beyond `as_of` or comes from the first release's learner."""
    latest = latest_proposal(experiment_id)
    if latest is None or latest.as_of > as_of or "impact" not in latest.content:
        return None
    if predates_correction(latest):  # A proof that rests on wrong data must not stand.
        return None
    # What was proven of single cases says nothing of the whole office, nor the other way round.
    return content_of(latest) if ("shared_capacity" in latest.content) == design.settings.shared_capacity else None


def verdict_of(content: ProposalContent, design: Design) -> Verdict:
    rows = content["allocation"]
    # No winner has beaten a variant that was added since.
    met_all = len(rows[0]["probabilities"]) == len(design.variants)
    return Verdict(
        recommended=np.array([design.variants.index(row["recommended"]) for row in rows]),
        confidence=np.array([row["confidence"] for row in rows]),
        winner=np.array([design.variants.index(row["winner"]) if row["winner"] and met_all else -1 for row in rows]),
        proven=is_proven(content),
        changes=sum(evidence["changed"] for row in rows for evidence in row["evidence"].values()),
    )


def proposed_table(content: ProposalContent) -> AllocationTable:
    return [list(row["probabilities"].values()) for row in content["allocation"]]


def proposed_gaussians(content: ProposalContent) -> list[Gaussians]:
    return [row.get("parameters", {}) for row in content["allocation"]]


def add_proposal(
    experiment: Experiment, kind: ProposalKind, content: ProposalContent, as_of: datetime, activity: int
) -> Proposal:
    supersede_open_proposal(experiment)
    proposal = Proposal(
        experiment_id=experiment.id,
        kind=kind,
        status="open",
        created_at=now(),
        as_of=as_of,
        after_batch=experiment.batch,
        activity=activity,
        batch_size=settings_of(experiment).batch_size,
        content=content,
    )
    db.session.add(proposal)
    db.session.flush()
    return proposal


def supersede_open_proposal(experiment: Experiment) -> None:
    still_open = update(Proposal).filter_by(experiment_id=experiment.id, status="open")
    db.session.execute(still_open.values(status="superseded"))


def latest_proposal(experiment_id: int) -> Proposal | None:
    newest_first = select(Proposal).filter_by(experiment_id=experiment_id).order_by(Proposal.id.desc())
    return db.session.scalar(newest_first.limit(1))


def says_the_same(first: ProposalContent, second: ProposalContent) -> bool:
    def verdicts(content: ProposalContent) -> list[object]:
        return [
            (row["winner"], row["recommended"], [each["flags"] for each in row["evidence"].values()])
            for row in content["allocation"]
        ] + [is_proven(content)]

    if segments_of(first) != segments_of(second) or verdicts(first) != verdicts(second):
        return False
    shift = np.abs(np.subtract(proposed_table(first), proposed_table(second))).max()
    moved = not hardly_differ(proposed_gaussians(first), proposed_gaussians(second))
    return bool(shift < NOTICEABLE_SHIFT) and not moved


def is_flagged(row: ProposalRow) -> bool:
    return any(evidence["flags"] for evidence in row["evidence"].values())
