"""One learning run: it reads the stored instances, asks the learner for advice, and writes a proposal."""

from datetime import datetime

import numpy as np

from app.engine_sync.collection import known_until
from app.experience.attributes import with_rules
from app.experience.codebook import Codebook
from app.experience.instances import awaited_instances, learning_setup, read_experience
from app.experience.later_steps import learner_steps, learning_activity
from app.experience.parameters import learner_parameters
from app.experiments import audit, tallies
from app.experiments.design import Design, design_of, settings_of
from app.experiments.histories import observed_quantiles
from app.experiments.store import find_experiment, locked_experiment, require_state
from app.learning.learner import advise
from app.proposals.approvals import approve_if_automatic
from app.proposals.content import (
    ProposalContent,
    add_proposal,
    content_of,
    latest_proposal,
    previous_content,
    proposal_content,
    says_the_same,
    segments_of,
    verdict_of,
)
from app.runs.first_proposal import propose_even_split
from app.runs.lease import finish_run, leased_run
from app.runs.missed_cases import missed_case_warnings, owes_warning
from app.webhooks.events import queue_messages
from models import Experiment, db, writing
from models.experiments import ProposalKind


def learn(experiment_id: int, as_of: datetime, actor: str, *, may_repeat: bool) -> int:
    """Do a run and return its id. Without `may_repeat`, no proposal is written if it would say the same as the last."""
    require_state(find_experiment(experiment_id), "running", "cool_off")
    as_of = known_until(experiment_id, as_of)
    with leased_run(experiment_id, as_of, actor) as run_id:
        experiment = find_experiment(experiment_id)
        design = design_of(experiment)
        if design.scale is None:
            _observe(run_id, experiment, design, as_of, actor)
        elif experiment.state == "cool_off" and (awaited := awaited_instances(experiment_id, design, as_of)):
            which = "instances that run or have yet to report metrics" if design.metrics else "running instances"
            with writing():
                finish_run(run_id, note=f"The final proposal waits for {which}: {awaited:,}")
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
    experiment_id, read_as = experiment.id, (experiment.state, settings_of(experiment))
    kind: ProposalKind = "final" if experiment.state == "cool_off" else "batch"
    activity = learning_activity(experiment)
    seed = experiment.seed + activity  # The same instances get the same seed, so chance alone is never news.
    previous, codebook = previous_content(experiment_id, design, as_of), Codebook(design)
    setup = learning_setup(experiment, design, verdict_of(previous, design) if previous else None)
    setup = with_rules(setup, experiment, codebook, segments_of(previous) if previous else None)
    parameters, steps = learner_parameters(experiment, design), learner_steps(experiment)
    db.session.rollback()  # Hold no transaction while training.
    experience = read_experience(
        experiment_id,
        as_of,
        design.slots,
        steps,
        setup.metrics,
        codebook,
        design.time,
        in_windows=setup.shared_capacity,
    )
    advice = advise(setup, experience, np.random.default_rng(seed), parameters, steps)
    design = design.with_rules(codebook.decode(advice.rules))
    content = proposal_content(experiment_id, design, advice, kind)
    content["warnings"] += [*codebook.warnings(), *missed_case_warnings(find_experiment(experiment_id)).values()]
    is_repeat = not may_repeat and _is_repeat(find_experiment(experiment_id), as_of, activity, content)

    with locked_experiment(experiment_id) as experiment:
        if (experiment.state, settings_of(experiment)) != read_as:
            finish_run(run_id, note="The experiment changed during the run")
        elif is_repeat:
            finish_run(run_id, seed=seed, activity=activity, note="Nothing has changed since the last proposal")
        else:
            proposal = add_proposal(experiment, kind, content, as_of, activity)
            approve_if_automatic(experiment, design, proposal)
            queue_messages(experiment, design, proposal)
            finish_run(run_id, seed=seed, activity=activity, proposal_id=proposal.id)


def _is_repeat(experiment: Experiment, as_of: datetime, activity: int, content: ProposalContent) -> bool:
    latest = latest_proposal(experiment.id)
    if latest is None or latest.activity != activity or needs_proposal(experiment) or owes_warning(experiment):
        return False
    if tallies.changed_between(experiment.id, latest.as_of, as_of, in_batches=True):
        return False
    return says_the_same(content_of(latest), content)


def needs_proposal(experiment: Experiment) -> bool:
    """Whether a change of state or settings has left the experiment with nothing to answer and nothing to serve."""
    latest = latest_proposal(experiment.id)
    if latest is None:
        return False
    if latest.status == "superseded" or (latest.kind == "final") != (experiment.state == "cool_off"):
        return True
    is_idle = experiment.state == "running" and not experiment.batch_in_force
    return is_idle and (latest.status == "approved" or settings_of(experiment).approval == "automatic")
