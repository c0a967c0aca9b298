"""Whether an experiment needs a person, and for what."""

from typing import Literal

from app.experiments.design import design_of
from app.experiments.policies import serving_policy
from app.experiments.store import is_live
from app.proposals.content import content_of, latest_proposal
from app.proposals.flags import doubts
from models import Experiment

# `next_step` follows a rejection: ask for a new proposal, change the design, decide or stop.
# `review` means that a winner has turned bad.
type WaitingFor = Literal["approval", "decision", "next_step", "review"]


def waiting_for(experiment: Experiment) -> WaitingFor | None:
    latest = latest_proposal(experiment.id) if is_live(experiment) else None
    if latest is None or latest.status not in ("open", "rejected"):
        return None
    if experiment.state == "decided":
        return "review" if latest.status == "open" and doubts(experiment, content_of(latest)) else None
    if (latest.kind == "final") != (experiment.state == "cool_off") or _runs_by_itself(experiment):
        return None
    if latest.status == "rejected":
        return "next_step"
    return "decision" if latest.kind == "final" else "approval"


def _runs_by_itself(experiment: Experiment) -> bool:
    """Whether cases go on being compared, and no added variant waits for its first share."""
    policy, design = serving_policy(experiment), design_of(experiment)
    awaiting = set(design.added) - set(design.retired)
    return policy is not None and not (awaiting and max(awaiting) >= len(policy.allocation[0]))
