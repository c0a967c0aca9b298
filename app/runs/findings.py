"""Asks the learner for advice on the stored instances. It writes nothing."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from app.calendars.counting import counted_share
from app.experience.attributes import with_rules
from app.experience.codebook import Codebook
from app.experience.instances import awaited_instances, learning_setup, read_experience
from app.experience.later_steps import learner_steps
from app.experience.parameters import learner_parameters
from app.experiments.design import Design
from app.experiments.store import find_experiment, open_proposal
from app.learning.learner import advise, advise_in_cool_off
from app.proposals.content import ProposalContent, previous_content, proposal_content, segments_of, verdict_of
from app.proposals.impact import Realised, realised_of
from app.runs.missed_cases import missed_case_warnings
from models import Experiment, db
from models.experiments import OPEN_STATES, ProposalKind


class Findings(NamedTuple):
    as_of: datetime
    design: Design  # With the rules that were found.
    kind: ProposalKind
    content: ProposalContent
    realised: Realised | None
    awaited: int  # In cool-off, the instances that could still change the final proposal.
    final_expected_at: datetime | None


def find(experiment: Experiment, design: Design, as_of: datetime, seed: int) -> Findings:
    experiment_id, state = experiment.id, experiment.state
    is_waiting = state == "cool_off" and not open_proposal(experiment_id)
    awaited = awaited_instances(experiment_id, design, as_of) if is_waiting else 0
    previous, codebook = previous_content(experiment_id, design, as_of), Codebook(design)
    setup = learning_setup(experiment, design, verdict_of(previous, design) if previous else None)
    setup = with_rules(setup, experiment, codebook, segments_of(previous) if previous else None)
    parameters, steps = learner_parameters(experiment, design), learner_steps(experiment)
    db.session.rollback()  # Hold no transaction while training.
    experience = read_experience(
        experiment_id,
        as_of,
        len(design.variants),
        design.slots,
        steps,
        setup.metrics,
        codebook,
        design.time,
        in_windows=setup.shared_capacity,
    )
    given = setup, experience, np.random.default_rng(seed), parameters, steps
    advice, wait = advise_in_cool_off(*given) if awaited else (advise(*given), 0.0)
    design = design.with_rules(codebook.decode(advice.rules))
    kind: ProposalKind = "batch" if state == "running" else "final"
    content = proposal_content(experiment_id, design, advice, kind)
    content["warnings"] += codebook.warnings()
    if state in OPEN_STATES:
        content["warnings"] += missed_case_warnings(find_experiment(experiment_id)).values()
    realised = None
    if advice.realised and setup.holdout_since:
        realised = realised_of(experiment_id, design, advice.realised, setup.holdout_since, as_of)
    expected_at = as_of + timedelta(seconds=wait / counted_share(design.time)) if state == "cool_off" else None
    return Findings(as_of, design, kind, content, realised, awaited if wait else 0, expected_at)
