"""What a process serves now, and what it would serve after a stop or a deletion, in words for every page."""

from app.console.shared.formats import counted, percent
from app.errors import Conflict
from app.experiments import audit, tallies
from app.experiments.design import settings_of
from app.experiments.later_steps import require_no_dependants
from app.experiments.policies import holdout_of
from app.experiments.store import latest_experiment
from app.lifecycle.deletion import require_deletable
from app.reporting.adjacent_steps import steps_around
from models import Experiment


def newer_experiment(experiment: Experiment) -> Experiment | None:
    """Return the experiment that routes this one's process in its place, if there is one."""
    latest = latest_experiment(experiment.process_id)
    return None if latest is experiment else latest


def default_text(experiment: Experiment) -> str:
    settings = settings_of(experiment)
    return "the earlier decision’s winner" if settings.inherits else f"“{settings.default_variant}”"


def is_rolled_back(experiment: Experiment) -> bool:
    decision = audit.latest_entry(experiment.id, "decided")
    return bool(decision and decision.details.get("rolled_back"))


def served_now(experiment: Experiment) -> str:
    """Say what new cases of the experiment's process get, whichever experiment routes them."""
    if newer := newer_experiment(experiment):
        return f"The newer experiment “{settings_of(newer).name}” routes this process. {served_now(newer)}"
    follows, default = settings_of(experiment).follows, default_text(experiment)
    if follows and steps_around(experiment).before is None:
        return f"Every case gets {default}, because the step before, {follows}, has no experiment."
    match experiment.state:
        case "decided" if is_rolled_back(experiment):
            return f"Every case gets {default}, until you decide again or start this process’s next experiment."
        case "decided":
            held = f" A holdout of {percent(share)} stays on {default}." if (share := holdout_of(experiment)) else ""
            return f"Each segment gets its winner, until this process’s next experiment.{held}"
        case "stopped":
            return f"Every case gets {default}, until this process’s next experiment."
        case "cool_off":
            return f"New cases get {default} during its cool-off."
    return f"Cases in a batch get the approved shares, and others get {default}."


def after_stop(experiment: Experiment) -> list[str]:
    """Say what a stop changes, for the experiment that routes its process."""
    default = default_text(experiment)
    instead = ", in place of its segment’s winner" if experiment.state == "decided" else ""
    return [
        f"From now on, every new case gets {default}{instead}.",
        "Cases that are already running keep their variant.",
        *(
            f"The later step {later.process.key} is not stopped, but new cases reach it only from {default}."
            for later in steps_around(experiment).after
            if settings_of(later).follows == experiment.process.key and later.state != "stopped"
        ),
    ]


def after_deletion(experiment: Experiment) -> list[str]:
    process, running = experiment.process.key, tallies.counts(experiment.id)["running"]
    if is_replaced := newer_experiment(experiment) is not None:
        effects = [f"New cases are not affected. {served_now(experiment)}"]
    else:
        effects = [f"No experiment is left on {process}, so your engine gets an error when it asks for a variant."]
    if running:
        effects.append(f"Your engine gets an error when it reports the end of the {counted(running, 'running case')}.")
    if running or not is_replaced:
        effects += [
            f"The later step {later.process.key} changes too: {'those cases get' if is_replaced else 'every case gets'}"
            f" {default_text(later)} there, since the variant of this step is no longer known."
            for later in steps_around(experiment).after
            if settings_of(later).follows == process and later.state != "stopped"
        ]
    return effects


def obstacle_to_deletion(experiment: Experiment) -> str | None:
    try:
        require_deletable(experiment)
        require_no_dependants(experiment)
    except Conflict as error:
        return error.message
    return None
