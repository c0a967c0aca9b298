"""Warnings about cases that got the default and so teach nothing. The learner never sees those."""

from app.experiments import tallies
from app.proposals.content import content_of, latest_proposal
from models import Experiment
from models.experiments import OPEN_STATES

RECENT_BATCHES = 2  # The latest batch may only just have begun, so the one before it counts too.
FEW_CASES = 10
# For each reason: the share of cases from which it is worth a warning, and the warning's words.
_WARNINGS: dict[tallies.Miss, tuple[float, str]] = {
    "unknown_segment": (
        0.1,
        "fit no segment, so they got the default and teach nothing. Compare the context that the engine sends with"
        " the experiment’s attributes.",
    ),
    "no_batch": (
        0.25,
        "arrived while no batch was open, so they got the default and teach nothing. Approve shares until the"
        " next approval, or larger batches.",
    ),
}


def missed_case_warnings(experiment: Experiment) -> dict[tallies.Miss, str]:
    in_batches, missed = tallies.arrivals(experiment.id, first_batch=experiment.batch - RECENT_BATCHES + 1)
    total = in_batches + sum(missed.values())
    return {
        reason: f"{missed[reason]:,} of the latest {total:,} cases ({missed[reason] / total:.0%}) {words}"
        for reason, (share, words) in _WARNINGS.items()
        if missed[reason] >= max(FEW_CASES, share * total)
    }


def owes_warning(experiment: Experiment) -> bool:
    """Whether many cases fit no segment, and the latest proposal does not say so.

    That is worth a proposal of its own. If no case fits, the batch never fills and nothing else would bring one.
    """
    if experiment.state not in OPEN_STATES:
        return False
    if "unknown_segment" not in missed_case_warnings(experiment) or not (latest := latest_proposal(experiment.id)):
        return False
    _, words = _WARNINGS["unknown_segment"]
    return not any(warning.endswith(words) for warning in content_of(latest)["warnings"])
