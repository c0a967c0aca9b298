"""Adding a variant to a running experiment, and retiring one. A variant keeps its position for good."""

from sqlalchemy import select

from app.engine_sync.versions import pin_at_once, require_usable_engine
from app.errors import Conflict, NotFound
from app.experiments import audit
from app.experiments.design import design_of, settings_of
from app.experiments.policies import take_out
from app.experiments.settings import StoredSettings, Variant
from app.experiments.store import locked_experiment, policy_in_force, require_state
from app.fields import parse
from app.lifecycle.transitions import ask_for_new_advice
from app.proposals.approvals import Remark
from app.proposals.content import latest_proposal
from models import Experiment, StepLink, db
from models.experiments import OPEN_STATES


def add_variant(experiment_id: int, variant: Variant, actor: str) -> Experiment:
    with locked_experiment(experiment_id) as experiment:
        require_state(experiment, "running")
        before = settings_of(experiment)
        if variant.key in design_of(experiment).variants:
            again = ", though it is retired. Give its new version a new key" * (variant.key in before.retired_variants)
            raise Conflict(f"The experiment already has this variant{again}", "key")
        _require_no_open_later_step(experiment)
        stored, added = before.model_dump(mode="json"), variant.model_dump(mode="json")
        stored |= {"variants": [*stored["variants"], added], "added_variants": [*before.added_variants, variant.key]}
        require_usable_engine(parse(StoredSettings, stored))
        experiment.settings = stored
        _record(experiment, actor, "variant_added", variant=added)
    pin_at_once(experiment_id)
    return experiment


def retire_variant(experiment_id: int, key: str, remark: Remark, actor: str) -> Experiment:
    """Its share of the batch in force moves to the default at once. Its running cases still count."""
    with locked_experiment(experiment_id) as experiment:
        design = design_of(experiment)
        if key not in design.variants:
            raise NotFound(f"Must be one of the variants: {', '.join(design.variants)}", "key")
        if (variant := design.variants.index(key)) in design.retired:
            return experiment
        require_state(experiment, *OPEN_STATES)
        if variant == design.default:
            raise Conflict("The default cannot be retired, since every other variant is compared with it", "key")
        retired = [*design.settings.retired_variants, key]
        experiment.settings = design.settings.model_dump(mode="json") | {"retired_variants": retired}
        policy = policy_in_force(experiment)
        batch = take_out(experiment, policy, [[variant]] * len(policy.allocation), actor) if policy else None
        _record(experiment, actor, "variant_retired", key=key, batch=batch, comment=remark.comment)
    return experiment


def _record(experiment: Experiment, actor: str, action: str, **details: object) -> None:
    """The entry names the latest proposal, which tells the scheduler that it is out of date."""
    latest = latest_proposal(experiment.id)
    audit.record(experiment, actor, action, proposal_id=latest.id if latest else None, **details)
    ask_for_new_advice(experiment)


def _require_no_open_later_step(experiment: Experiment) -> None:
    links = select(StepLink.experiment_id).filter_by(follows_id=experiment.process_id)
    later = select(Experiment.id).where(Experiment.id.in_(links), Experiment.state.in_(OPEN_STATES))
    if found := db.session.scalar(later.limit(1)):
        raise Conflict(
            f"Experiment {found} is a later step, with a segment for each variant here; decide or stop it first"
        )
