"""An experiment's first proposal, which splits cases evenly because there is nothing to learn from yet."""

import numpy as np

from app.experience.instances import learning_setup
from app.experience.parameters import learner_parameters
from app.experiments.design import design_of
from app.learning.learner import advise
from app.proposals.approvals import approve_if_automatic
from app.proposals.content import add_proposal, proposal_content
from app.runtime import now
from app.webhooks.events import queue_messages
from models import Experiment, Proposal


def propose_even_split(experiment: Experiment) -> Proposal:
    design = design_of(experiment)
    setup, parameters = learning_setup(experiment, design), learner_parameters(experiment, design)
    advice = advise(setup, [], np.random.default_rng(experiment.seed), parameters)
    content = proposal_content(experiment.id, design, advice, "batch")
    proposal = add_proposal(experiment, "batch", content, now(), activity=0)
    approve_if_automatic(experiment, design, proposal)
    queue_messages(experiment, design, proposal)
    return proposal
