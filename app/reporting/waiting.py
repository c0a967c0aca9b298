"""Whether an experiment needs a person, and for what."""

from typing import Literal

from app.experiments.design import Design, design_of
from app.experiments.policies import serving_policy
from app.experiments.store import is_live
from app.proposals.content import content_of, latest_proposal
from app.proposals.flags import doubts
from app.proposals.shifts import starves_the_default
from models import BatchPolicy, Experiment, Proposal

# `next_step` follows a rejection, or means that no variant is left to try: change the design, decide or stop.
# `review` means that a winner has turned bad.
type WaitingFor = Literal["approval", "decision", "next_step", "review"]


def waiting_for(experiment: Experiment) -> WaitingFor | None:
    latest = latest_proposal(experiment.id) if is_live(experiment) else None
    if latest is None or latest.status == "superseded":
        return None
    if experiment.state == "decided":
        return "review" if latest.status == "open" and doubts(experiment, content_of(latest)) else None
    if (latest.kind == "final") != (experiment.state == "cool_off"):
        return None
    if latest.kind == "final":
        return "decision" if latest.status == "open" else "next_step"
    design, policy = design_of(experiment), serving_policy(experiment)
    if len(design.variants) - len(design.retired) == 1:
        return "next_step"
    if policy and not tries_a_variant(design, policy):
        return "approval" if latest.status == "open" and _offers_a_variant(design, latest) else "next_step"
    if policy and latest.status == "open" and starves_the_default(design, latest, policy):
        return "approval"
    if latest.status == "approved" or (policy and not _lacks_an_added_variant(design, policy)):
        return None
    return "approval" if latest.status == "open" else "next_step"


def tries_a_variant(design: Design, policy: BatchPolicy) -> bool:
    """Whether any case gets something other than the default."""
    return any(share for row in policy.allocation for variant, share in enumerate(row) if variant != design.default)


def _offers_a_variant(design: Design, proposal: Proposal) -> bool:
    return any(
        share and key != design.variants[design.default] and not row["evidence"][key]["flags"]
        for row in content_of(proposal)["allocation"]
        for key, share in row["probabilities"].items()
    )


def _lacks_an_added_variant(design: Design, policy: BatchPolicy) -> bool:
    return any(variant >= len(policy.allocation[0]) for variant in set(design.added) - set(design.retired))
