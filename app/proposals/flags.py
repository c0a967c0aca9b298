"""What a proposal's flags mean for the shares and the decision that are being served."""

from app.experiments import audit
from app.experiments.design import Design, design_of
from app.experiments.policies import take_out
from app.experiments.store import policy_in_force
from app.proposals.content import ProposalContent, segments_of
from models import Experiment


def flags_by_segment(served: Design, content: ProposalContent) -> list[dict[int, set[str]]]:
    """For each of that design's segments, return the flags that the proposal gives a variant for some of its cases."""
    rows, found = content["allocation"], []
    for overlapping in served.segments.overlaps(served.with_rules(segments_of(content)).segments):
        flags: dict[int, set[str]] = {}
        for row in overlapping:
            for variant, evidence in enumerate(rows[row]["evidence"].values()):
                if evidence["flags"]:
                    flags.setdefault(variant, set()).update(evidence["flags"])
        found.append(flags)
    return found


def withdraw_flagged(experiment: Experiment, content: ProposalContent) -> list[str]:
    """Under an approval until the next, move flagged variants' shares to the default. Return those variants' keys."""
    policy, design = policy_in_force(experiment), design_of(experiment)
    if not (policy and policy.until_next and experiment.state == "running") or design.automatic:
        return []
    barred = flags_by_segment(design.with_rules(policy.rules), content)
    rows = zip(design.fitted(policy.allocation), barred, strict=True)
    keys = sorted({design.variants[variant] for shares, flags in rows for variant in flags if shares[variant]})
    if keys:
        batch = take_out(experiment, policy, barred, audit.GUARDRAIL)
        audit.record(experiment, audit.GUARDRAIL, "share_withdrawn", variants=keys, batch=batch)
    return keys


def doubts(experiment: Experiment, content: ProposalContent) -> list[tuple[str, str]]:
    """Return the decided winners that the proposal flags where they are served, each with its flag."""
    design = design_of(experiment)
    served = zip(experiment.winners or (), flags_by_segment(design, content), strict=True)
    return sorted({(design.variants[winner], flag) for winner, flags in served for flag in flags.get(winner, ())})
