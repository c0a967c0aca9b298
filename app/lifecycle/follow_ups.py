"""Copies a process's last decision into a new experiment that `inherits`, so that it outlives the old experiment."""

from sqlalchemy import or_, select

from app.diagrams.store import queue_first_fetch
from app.errors import Conflict, InvalidInput
from app.experiments.design import Design, design_of, settings_of
from app.experiments.inheritance import CopiedDecision, CopiedWinner, Served, StoredInheritance, is_uniform
from app.experiments.later_steps import PREVIOUS_VARIANT
from app.experiments.parameters import Values, values_without_noise
from app.experiments.settings import ExperimentSettings, Variant
from app.experiments.store import latest_experiment
from models import Experiment, PinnedVersion, db
from models.experiments import OPEN_STATES


def last_decision(process_id: int) -> Experiment | None:
    """Return the experiment that holds the process's last decision. A stopped follow-up holds the one it inherited."""
    has_one = or_(Experiment.state == "decided", (Experiment.state == "stopped") & Experiment.inherited.is_not(None))
    newest_first = select(Experiment).where(Experiment.process_id == process_id, has_one).order_by(Experiment.id.desc())
    return db.session.scalar(newest_first.limit(1))


def can_be_followed_up(experiment: Experiment) -> bool:
    """Whether it holds the last decision, and no experiment is open on its process."""
    latest = latest_experiment(experiment.process_id)
    return bool(latest and latest.state not in OPEN_STATES) and last_decision(experiment.process_id) is experiment


def require_last_decision(experiment: Experiment) -> None:
    if last_decision(experiment.process_id) is not experiment:
        raise Conflict(f"Experiment {experiment.id} does not hold its process's last decision", "state")


def inherit(heir: Experiment) -> None:
    """Copy the decision and its winners' pinned versions. The caller must hold the process's lock."""
    if (source := last_decision(heir.process_id)) is None:
        raise Conflict("This process has no decided experiment, so there is nothing to inherit", "inherits")
    design, settings = design_of(source), settings_of(heir)
    decisions = _chain(source, design)
    _require_same_step(decisions, design.settings, settings)
    used = dict.fromkeys(served["winner"] for each in decisions for served in _answers(each) if served)
    numbers = {old: -place for place, old in enumerate(used, start=1)}
    heir.inherited = dict(
        StoredInheritance(
            winners=[_winner(new, design.servable[old], settings) for old, new in numbers.items()],
            decisions=[_renumbered(each, numbers) for each in decisions],
        )
    )
    if settings.engine and (inheritance := design_of(heir).inheritance) and inheritance.sole_winner:
        queue_first_fetch(heir, settings.default_variant)
    if settings.engine == design.settings.engine:  # A version's id means nothing to another engine.
        for old, new in numbers.items():
            if pin := db.session.get(PinnedVersion, (source.id, old)):
                db.session.add(
                    PinnedVersion(experiment_id=heir.id, variant=new, version_id=pin.version_id, number=pin.number)
                )


def _chain(source: Experiment, design: Design) -> list[CopiedDecision]:
    """Return the decisions that can still answer for a case, with the winners as the source numbers them."""
    earlier = design.inheritance.stored["decisions"] if design.inheritance else []
    if source.state != "decided":
        return earlier
    answers = _answers(own := _own_decision(source, design))
    if all(answers):
        return [own]
    return [own, *earlier] if any(answers) else earlier


def _own_decision(source: Experiment, design: Design) -> CopiedDecision:
    def serving(variant: int, values: Values) -> Served | None:
        return Served(winner=variant, parameters=values) if variant in design.servable else None

    assert source.winners is not None
    values = source.decided_values or [{} for _ in source.winners]
    served = list(map(serving, source.winners, values, strict=True))
    # Every case fits a segment unless an attribute declares its values.
    default = serving(design.default, values_without_noise(design, design.default, {}))
    otherwise = default if design.segments.declared else served[-1]
    rules, needed = design.rules, {*design.segments.declared, *(name for rule in design.rules or () for name in rule)}
    if is_uniform([*served, otherwise]):
        served, rules, needed = [otherwise], None, set()
    return CopiedDecision(
        experiment_id=source.id,
        name=design.settings.name,
        context={
            name: each.model_dump(mode="json") for name, each in design.settings.context.items() if name in needed
        },
        rules=rules,
        served=served,
        otherwise=otherwise,
    )


def _answers(decision: CopiedDecision) -> list[Served | None]:
    return [*decision["served"], decision["otherwise"]]


def _renumbered(decision: CopiedDecision, numbers: dict[int, int]) -> CopiedDecision:
    *served, otherwise = (
        Served(winner=numbers[each["winner"]], parameters=each["parameters"]) if each else None
        for each in _answers(decision)
    )
    return decision | {"served": served, "otherwise": otherwise}


def _winner(number: int, variant: Variant, settings: ExperimentSettings) -> CopiedWinner:
    """A winner from an experiment without an engine may lack a definition. A variant with its key then lends one."""
    namesakes = (each.definition for each in settings.variants if each.key == variant.key)
    definition = variant.definition or next(namesakes, None)
    if settings.engine and not definition:
        raise InvalidInput(
            f"The last decision serves {variant.key!r}, which has no BPMN process id for the engine to start. Leave the"
            " engine out, or list a variant with that key and its process id",
            "engine",
        )
    return CopiedWinner(number=number, key=variant.key, definition=definition)


def _require_same_step(decisions: list[CopiedDecision], old: ExperimentSettings, new: ExperimentSettings) -> None:
    if old.follows != new.follows and any(PREVIOUS_VARIANT in each["context"] for each in decisions):
        needed = f"follow {old.follows!r} too" if old.follows else "follow no process"
        raise InvalidInput(
            f"The last decision depends on {PREVIOUS_VARIANT}, so its follow-up must {needed}", "follows"
        )
