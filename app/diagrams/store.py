"""Stores and removes a variant's diagram, and queues the requests to fetch one."""

import hashlib
from typing import NamedTuple

from sqlalchemy import delete

from app.bpmn.model import Model
from app.bpmn.reading import read_model
from app.errors import NotFound
from app.experiments import audit
from app.experiments.design import settings_of
from app.experiments.store import find_experiment, locked_experiment
from app.runtime import now
from models import Diagram, DiagramFetch, Experiment, db

LONGEST_FILENAME = 200


class Reading(NamedTuple):
    """How to read a variant's file, which may also hold the other variants' processes."""

    process: str | None
    rivals: frozenset[str]

    def model(self, file: bytes) -> Model:
        return read_model(file, self.process, self.rivals)


def reading_for(experiment: Experiment, variant: str) -> Reading:
    definitions = {each.key: each.definition for each in settings_of(experiment).variants}
    if variant not in definitions:
        raise NotFound(f"Must be one of the variants: {', '.join(definitions)}", "variant")
    return Reading(definitions[variant], frozenset(filter(None, definitions.values())))


def upload_diagram(experiment_id: int, variant: str, file: bytes, filename: str | None, actor: str) -> None:
    """Keep a file as the variant's diagram, in place of any other. Nothing is sent to an engine."""
    reading_for(find_experiment(experiment_id), variant).model(file)
    with locked_experiment(experiment_id) as experiment:
        put_diagram(experiment, variant, file, filename or "", None, actor)


def put_diagram(
    experiment: Experiment, variant: str, file: bytes, filename: str, version: int | None, actor: str
) -> None:
    """Store a file that has been read without fault. Call it with the experiment locked."""
    _forget_fetch(experiment, variant)
    name = "".join(filter(str.isprintable, filename))[-LONGEST_FILENAME:] or "model.bpmn"
    facts = {"sha256": hashlib.sha256(file).hexdigest(), "filename": name, "version": version}
    known = db.session.get(Diagram, (experiment.id, variant))
    if known and all(getattr(known, column) == value for column, value in facts.items()):
        return
    db.session.merge(Diagram(experiment_id=experiment.id, variant=variant, file=file, stored_at=now(), **facts))
    audit.record(experiment, actor, "diagram_stored", variant=variant, replaced=known is not None, **facts)


def remove_diagram(experiment_id: int, variant: str, actor: str) -> None:
    with locked_experiment(experiment_id) as experiment:
        diagram = find_diagram(experiment, variant)
        _forget_fetch(experiment, variant)
        audit.record(experiment, actor, "diagram_removed", variant=variant, sha256=diagram.sha256)
        db.session.delete(diagram)


def find_diagram(experiment: Experiment, variant: str) -> Diagram:
    reading_for(experiment, variant)
    diagram = db.session.get(Diagram, (experiment.id, variant))
    if diagram is None:
        raise NotFound("This variant has no diagram", "variant")
    return diagram


def queue_fetch(experiment: Experiment, variant: str) -> None:
    """Have the scheduler fetch the variant's model from its engine. Call it with the experiment locked."""
    engine = settings_of(experiment).engine
    db.session.merge(
        DiagramFetch(experiment_id=experiment.id, variant=variant, engine=engine, asked_at=now(), error=None)
    )


def queue_first_fetch(experiment: Experiment, variant: str) -> None:
    """Queue a fetch that nobody asked for, which therefore must not replace an upload."""
    key = experiment.id, variant
    if not (db.session.get(Diagram, key) or db.session.get(DiagramFetch, key)):
        queue_fetch(experiment, variant)


def _forget_fetch(experiment: Experiment, variant: str) -> None:
    db.session.execute(delete(DiagramFetch).filter_by(experiment_id=experiment.id, variant=variant))
