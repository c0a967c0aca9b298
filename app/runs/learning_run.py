"""One learning run: it reads the stored instances, asks the learner for advice, and writes a proposal."""

from datetime import datetime

from app.engine_sync.collection import known_until
from app.experience.later_steps import learning_activity
from app.experiments import audit, tallies
from app.experiments.design import Design, design_of, settings_of
from app.experiments.histories import observed_quantiles
from app.experiments.store import find_experiment, is_live, locked_experiment
from app.proposals.content import ProposalContent, content_of, latest_proposal, says_the_same
from app.runs.findings import find
from app.runs.first_proposal import propose_even_split
from app.runs.lease import finish_run, leased_run
from app.runs.missed_cases import owes_warning
from app.runs.outcomes import after_decision, interim_figures, offer
from models import Experiment
from models.experiments import OPEN_STATES


def learn(experiment_id: int, as_of: datetime, actor: str, *, may_repeat: bool) -> int:
    """Do a run and return its id. Without `may_repeat`, no proposal is written unless it has something new to say."""
    as_of = known_until(experiment_id, as_of)
    with leased_run(experiment_id, as_of, actor) as run_id:
        experiment = find_experiment(experiment_id)
        design = design_of(experiment)
        if design.scale is None:
            _observe(run_id, experiment, design, as_of, actor)
        else:
            _propose(run_id, experiment, design, as_of, may_repeat)
    return run_id


def _observe(run_id: int, experiment: Experiment, design: Design, as_of: datetime, actor: str) -> None:
    activity = tallies.activity(experiment.id, in_batches=False)
    quantiles = observed_quantiles(experiment, design.settings.reward.steps, as_of, design.time)
    with locked_experiment(experiment.id) as experiment:
        if quantiles is None or experiment.state != "running":
            counts = tallies.counts(experiment.id)
            note = (
                f"Still watching the first {experiment.observe:,} instances. So far {counts['completed']:,} completed"
                f" and {counts['running']:,} are running; report any that will never end as cancelled"
            )
            finish_run(run_id, activity=activity, note=note)
            return
        experiment.quantiles = quantiles
        audit.record(experiment, actor, "history_observed", quantiles=quantiles)
        finish_run(run_id, activity=0, seed=experiment.seed, proposal_id=propose_even_split(experiment).id)


def _propose(run_id: int, experiment: Experiment, design: Design, as_of: datetime, may_repeat: bool) -> None:
    experiment_id, read_as = experiment.id, _circumstances(experiment)
    activity = learning_activity(experiment)
    seed = experiment.seed + activity  # The same instances get the same seed, so chance alone is never news.
    findings = find(experiment, design, as_of, seed)
    is_repeat = not may_repeat and _is_repeat(find_experiment(experiment_id), as_of, activity, findings.content)

    with locked_experiment(experiment_id) as experiment:
        if _circumstances(experiment) != read_as:
            finish_run(run_id, note="The experiment changed during the run")
            return
        if findings.realised:
            experiment.realised = {**findings.realised, "as_of": as_of.isoformat()}
        experiment.final_expected_at = findings.final_expected_at
        if experiment.state == "decided":
            outcome = after_decision(experiment, findings, activity, on_request=may_repeat)
        elif findings.awaited or experiment.state == "stopped":
            outcome = interim_figures(experiment, findings, activity, is_repeat=is_repeat)
        elif is_repeat and not needs_proposal(experiment):
            outcome = "Nothing has changed since the last proposal"
        else:
            outcome = offer(experiment, findings, activity)
        if isinstance(outcome, str):  # It says why no proposal is offered.
            finish_run(run_id, seed=seed, activity=activity, note=outcome)
        else:
            finish_run(run_id, seed=seed, activity=activity, proposal_id=outcome.id)


def _circumstances(experiment: Experiment) -> object:
    return experiment.state, settings_of(experiment), is_live(experiment), experiment.corrected_at


def _is_repeat(experiment: Experiment, as_of: datetime, activity: int, content: ProposalContent) -> bool:
    latest = latest_proposal(experiment.id)
    if latest is None or latest.activity != activity or owes_warning(experiment):
        return False
    if tallies.changed_between(experiment.id, latest.as_of, as_of, in_batches=True):
        return False
    return says_the_same(content_of(latest), content)


def needs_proposal(experiment: Experiment) -> bool:
    """Whether a change of state, settings or variants has left an open experiment without a proposal that fits."""
    latest = latest_proposal(experiment.id)
    if latest is None or experiment.state not in OPEN_STATES:
        return False
    if latest.status == "superseded" or (latest.kind == "final") != (experiment.state == "cool_off"):
        return True
    if any(audit.latest_entry(experiment.id, action, latest.id) for action in ("variant_added", "variant_retired")):
        return True
    is_idle = experiment.state == "running" and not experiment.batch_in_force
    return is_idle and (latest.status == "approved" or settings_of(experiment).approval == "automatic")
