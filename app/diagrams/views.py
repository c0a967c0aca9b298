"""An experiment's diagrams as pages and API replies show them. This never calls an engine."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, TypedDict

from sqlalchemy import select

from app.bpmn.comparison import Change, Mark, compare
from app.bpmn.drawing import Picture, draw
from app.bpmn.model import Model
from app.bpmn.phrases import Phrases
from app.diagrams.store import Reading, find_diagram, reading_for
from app.errors import Unavailable
from app.experiments.design import settings_of
from models import Diagram, DiagramFetch, Experiment, db

CACHED = 40  # This covers two experiments with the most variants that there may be.


class ChangeView(TypedDict):
    """The ids are those of the element in the default's file and in the variant's."""

    change: Literal["added", "removed", "changed"]
    subject: Literal["step", "flow", "other"]
    text: str
    default_id: str | None
    variant_id: str | None


class DiagramView(TypedDict):
    """`version` is the engine's, and null for an upload. `changes` is null for the default, or if that has no file."""

    variant: str
    filename: str
    sha256: str
    version: int | None
    stored_at: datetime
    steps: int
    has_coordinates: bool
    changes: list[ChangeView] | None


@dataclass
class Side:
    """One model, with the marks of a comparison if there is one."""

    variant: str
    model: Model
    marks: dict[str, Mark]

    @cached_property
    def pictures(self) -> list[Picture]:
        return draw(self.model, self.marks)

    @cached_property
    def outline(self) -> list[str]:
        return Phrases(self.model).outline()

    def sheet_of(self, number: int) -> int | None:
        """Return the index of the first picture that shows a change, if any does."""
        return next((index for index, picture in enumerate(self.pictures) if number in picture.badges), None)


class Shown(NamedTuple):
    """A variant's model beside the default's. `changes` is None if only one of them is there."""

    sides: list[Side]
    changes: list[Change] | None

    @property
    def variant(self) -> str:
        return self.sides[-1].variant


class _File(NamedTuple):
    """Names a stored file by its content, so that nothing which is cached under it can go out of date."""

    experiment_id: int
    variant: str
    sha256: str
    reading: Reading


class Gallery:
    """An experiment's diagrams. A file is read only once something of it is asked for."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, settings = experiment, settings_of(experiment)
        rows = db.session.scalars(select(Diagram).filter_by(experiment_id=experiment.id))
        found = {each.variant: each for each in rows}
        self.stored = {each.key: found[each.key] for each in settings.variants if each.key in found}
        self._default = settings.default_variant

    @property
    def variants(self) -> list[str]:
        """Those to choose from. The default is shown beside each of the others, or else by itself."""
        return [key for key in self.stored if key != self._default] or list(self.stored)

    def shown(self, variant: str | None = None) -> Shown:
        """Return this variant's diagram, or else the first that there is."""
        return self._beside_default(variant if variant in self.variants else self.variants[0])

    def view(self, variant: str) -> DiagramView:
        diagram, (sides, changes) = find_diagram(self._experiment, variant), self._beside_default(variant)
        return DiagramView(
            variant=variant,
            filename=diagram.filename,
            sha256=diagram.sha256,
            version=diagram.version,
            stored_at=diagram.stored_at,
            steps=len(sides[-1].model.steps),
            has_coordinates=bool(sides[-1].model.sheets),
            changes=None if changes is None else [_change_view(change) for change in changes],
        )

    def _beside_default(self, variant: str) -> Shown:
        keys = [key for key in dict.fromkeys((self._default, variant)) if key in self.stored]
        experiment = self._experiment
        return _shown(
            *(_File(experiment.id, key, self.stored[key].sha256, reading_for(experiment, key)) for key in keys)
        )


def queued_fetches(experiment: Experiment) -> dict[str, DiagramFetch]:
    fetches = db.session.scalars(select(DiagramFetch).filter_by(experiment_id=experiment.id))
    return {each.variant: each for each in fetches}


def _change_view(change: Change) -> ChangeView:
    return ChangeView(
        change=change.verb, subject=change.subject, text=change.text, default_id=change.before, variant_id=change.after
    )


@lru_cache(CACHED)
def _shown(*files: _File) -> Shown:
    """The Results tab reloads itself every few seconds, so this work is done once."""
    models = [_model(file) for file in files]
    if len(files) == 1:
        return Shown([Side(files[0].variant, models[0], {})], None)
    found = compare(*models)
    sides = zip(files, models, (found.marks_before, found.marks_after), strict=True)
    return Shown([Side(file.variant, model, marks) for file, model, marks in sides], found.changes)


@lru_cache(CACHED)
def _model(file: _File) -> Model:
    which = {"experiment_id": file.experiment_id, "variant": file.variant, "sha256": file.sha256}
    content = db.session.scalar(select(Diagram.file).filter_by(**which))
    if content is None:
        raise Unavailable("A diagram was replaced just now; try again")
    return file.reading.model(content)
