"""Gets the model of each variant's pinned version from the engine, as the variant's diagram."""

from datetime import datetime

from sqlalchemy import delete, select, update

from app.diagrams.store import put_diagram, queue_fetch, reading_for
from app.engine_sync.connections import engine_slot, tracked_client
from app.engine_sync.versions import engine_and_definitions, pin_versions, require_version
from app.errors import InvalidInput, NotFound, TooLarge, Unavailable
from app.experiments import audit
from app.experiments.design import Design, design_of
from app.experiments.store import find_experiment, locked_experiment
from models import DiagramFetch, PinnedVersion, db, writing


def fetch_diagram(experiment_id: int, variant: str, actor: str) -> None:
    """Fetch a diagram now, for a caller who wants to wait for the outcome."""
    with engine_slot(_engine_for(experiment_id, variant)):
        found = _download(experiment_id, variant)
    with locked_experiment(experiment_id) as experiment:
        put_diagram(experiment, variant, *found, actor)


def ask_for_diagram(experiment_id: int, variant: str, actor: str) -> None:
    """Leave the fetching to the scheduler, so that no page waits for an engine."""
    with locked_experiment(experiment_id) as experiment:
        _engine_for(experiment_id, variant)
        queue_fetch(experiment, variant)
        audit.record(experiment, actor, "diagram_requested", variant=variant)


def engines_with_queued_fetches() -> list[str]:
    return list(db.session.scalars(select(DiagramFetch.engine).filter_by(error=None).distinct()))


def fetch_next(engine: str) -> None:
    """Do the oldest fetch that is queued for an engine. If it fails, the cause is kept for the page to show."""
    columns = DiagramFetch.experiment_id, DiagramFetch.variant, DiagramFetch.asked_at
    queued = select(*columns).filter_by(engine=engine, error=None).order_by(DiagramFetch.asked_at)
    if row := db.session.execute(queued.limit(1)).first():
        _fetch_queued(*row)


def _fetch_queued(experiment_id: int, variant: str, asked_at: datetime) -> None:
    # The row is gone or newer if another node was quicker, or if someone uploaded or deployed a file meanwhile.
    request = {"experiment_id": experiment_id, "variant": variant, "asked_at": asked_at}
    try:
        found = _download(experiment_id, variant)
        with locked_experiment(experiment_id) as experiment:
            if db.session.scalar(delete(DiagramFetch).filter_by(**request).returning(DiagramFetch.variant)):
                put_diagram(experiment, variant, *found, audit.SCHEDULER)
    except (InvalidInput, NotFound, TooLarge, Unavailable) as error:
        with writing() as session:
            session.execute(update(DiagramFetch).filter_by(**request).values(error=error.message))


def _engine_for(experiment_id: int, variant: str) -> str:
    experiment = find_experiment(experiment_id)
    reading_for(experiment, variant)
    return engine_and_definitions(experiment)[0]


def _number_of(design: Design, variant: str) -> int:
    if not (design.inheritance and variant == design.settings.default_variant):
        return design.variants.index(variant)
    if (number := design.inheritance.sole_winner) is None:
        raise NotFound(
            "It stands for a decision with several winners, so upload the diagram to compare with", "variant"
        )
    return number


def _download(experiment_id: int, variant: str) -> tuple[bytes, str, int]:
    """Return the pinned version's file, a name for it, and the version's number."""
    experiment = find_experiment(experiment_id)
    reading, index = reading_for(experiment, variant), _number_of(design_of(experiment), variant)
    name, definitions = engine_and_definitions(experiment)
    version = require_version(pin_versions(experiment_id), index, definitions[index])
    # A file that was deployed from here is at hand, while Camunda 8 shows a new version only after a while.
    deployed = {"experiment_id": experiment_id, "variant": index, "version_id": version.id}
    file = db.session.scalar(select(PinnedVersion.model).filter_by(**deployed))
    if file is None:
        with tracked_client(name) as engine:
            file = engine.model(version.id)
    reading.model(file)
    return file, f"{definitions[index]}.bpmn", version.number
