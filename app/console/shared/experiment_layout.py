"""The values for experiment/layout.html, which puts the name, state, tabs and stop button around a page."""

from typing import Any

from app.console.shared.charts import variant_looks
from app.console.shared.serving import newer_experiment
from app.demo.live_demo import demo_clock
from app.diagrams.views import Gallery
from app.experiments.design import design_of
from app.lifecycle.follow_ups import can_be_followed_up
from app.proposals.content import latest_design, latest_proposal
from app.reporting.adjacent_steps import steps_around
from app.reporting.experiments import experiment_view
from app.simulation import loan_demo
from models import Experiment
from models.experiments import OPEN_STATES


def layout_context(experiment: Experiment) -> dict[str, Any]:
    design = design_of(experiment).with_rules(latest_design(experiment).rules)  # It has variants that were added since.
    return {
        "experiment": experiment_view(experiment),
        "is_open": experiment.state in OPEN_STATES,
        "newer": newer_experiment(experiment),
        "can_follow_up": can_be_followed_up(experiment),
        "design": design,
        "working": design.has_calendar,
        "looks": variant_looks(design),
        "latest": latest_proposal(experiment.id),
        "steps": steps_around(experiment),
        "diagrams": Gallery(experiment),
        "demo": demo_clock(experiment.id),
        "demo_story": loan_demo.STORY,
    }
