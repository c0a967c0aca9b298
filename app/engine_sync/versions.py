"""Deploys variants' BPMN files, and pins each variant to the one version that the experiment tries."""

import hashlib
import re
from contextlib import suppress
from typing import NotRequired, TypedDict

from sqlalchemy import func, select

from app.diagrams.store import queue_fetch, queue_first_fetch
from app.engine_sync.connections import EngineBusy, engine_slot, require_configured, tracked_client
from app.engines import bpmn
from app.engines.errors import EngineError, EngineRefused
from app.engines.interface import Version
from app.errors import Conflict, InvalidInput, NotFound
from app.experiments import audit
from app.experiments.design import design_of, settings_of
from app.experiments.settings import ExperimentSettings
from app.experiments.store import find_experiment, locked_experiment, require_state
from app.fields import Input, Name
from models import Experiment, PinnedVersion, Tally, db

_PROCESS_ID = re.compile(r"[^\W\d][\w.-]*")


class VersionView(TypedDict):
    """`version` is null until the engine is known to have the definition."""

    variant: str
    definition: str
    version: int | None
    has_file: bool
    counts_for: NotRequired[str]  # Only for a winner of the decision that the default stands for.


def require_usable_engine(settings: ExperimentSettings) -> None:
    if settings.engine is None:
        return
    try:
        require_configured(settings.engine)
    except NotFound as error:
        raise InvalidInput(error.message, error.field) from None
    for index, variant in settings.runnable_variants.items():
        if not _PROCESS_ID.fullmatch(variant.definition or ""):
            message = "With an engine, each variant needs its BPMN process id, such as loan-fast-track"
            raise InvalidInput(message, f"variants.{index}.definition")


def engine_name(experiment_id: int) -> str | None:
    return settings_of(find_experiment(experiment_id)).engine


def engine_and_definitions(experiment: Experiment) -> tuple[str, dict[int, str]]:
    """The definitions are keyed like `Design.servable`."""
    design = design_of(experiment)
    if design.settings.engine is None:
        raise Conflict(f"Experiment {experiment.id} names no engine", "engine")
    return design.settings.engine, {number: each.definition or "" for number, each in design.servable.items()}


def pin_at_once(experiment_id: int) -> None:
    """Pin a new experiment's versions. If the engine is down, the first collection or start does it instead."""
    if name := engine_name(experiment_id):
        with suppress(EngineBusy, *EngineError), engine_slot(name):
            pin_versions(experiment_id)


def pin_versions(experiment_id: int) -> dict[int, Version]:
    """Return each variant's version. A variant that has none yet is pinned to the engine's newest version."""
    name, definitions = engine_and_definitions(find_experiment(experiment_id))
    pinned = _pinned(experiment_id)
    if len(pinned) == len(definitions):
        return pinned
    with tracked_client(name) as engine:
        newest = {
            variant: version
            for variant, definition in definitions.items()
            if variant not in pinned and (version := engine.newest(definition))
        }
    if newest:
        with locked_experiment(experiment_id) as experiment:
            for variant in newest.keys() - _pinned(experiment_id).keys():
                version = newest[variant]
                if variant >= 0:
                    queue_first_fetch(experiment, design_of(experiment).variants[variant])
                db.session.add(
                    PinnedVersion(
                        experiment_id=experiment_id, variant=variant, version_id=version.id, number=version.number
                    )
                )
    return _pinned(experiment_id)


def require_version(versions: dict[int, Version], variant: int, definition: str) -> Version:
    if variant not in versions:
        raise EngineRefused(f"The engine has no process {definition}; deploy it first.")
    return versions[variant]


def deploy_variant(experiment_id: int, variant_key: str, model: bytes, actor: str) -> VersionView:
    """Deploy a BPMN file and pin the variant to the new version. Sending the same file again changes nothing."""
    experiment = find_experiment(experiment_id)
    name, definitions = engine_and_definitions(experiment)
    variant = _variant_index(experiment, variant_key)
    _require_only_own_definition(model, definitions[variant], set(definitions.values()))
    pinned = db.session.get(PinnedVersion, (experiment_id, variant))
    if pinned and pinned.model == model:
        return _version_views(experiment_id)[variant]
    _require_replaceable(experiment, variant)
    with engine_slot(name):
        pin_versions(experiment_id)  # A variant that shares this definition must not get the new version.
        _require_replaceable(find_experiment(experiment_id), variant)
        with tracked_client(name) as engine:
            version = engine.deploy(definitions[variant], model)
    with locked_experiment(experiment_id) as experiment:
        pinned = db.session.get(PinnedVersion, (experiment_id, variant))
        if pinned and pinned.version_id != version.id:
            _require_replaceable(experiment, variant)
        db.session.merge(
            PinnedVersion(
                experiment_id=experiment_id, variant=variant, version_id=version.id, number=version.number, model=model
            )
        )
        queue_fetch(experiment, variant_key)
        digest = hashlib.sha256(model).hexdigest()
        audit.record(experiment, actor, "deployed", variant=variant_key, version=version.number, sha256=digest)
    return _version_views(experiment_id)[variant]


def deployed_model(experiment_id: int, variant_key: str) -> tuple[str, bytes]:
    """Return the name and content of the BPMN file that was deployed for a variant."""
    experiment = find_experiment(experiment_id)
    variant = _variant_index(experiment, variant_key)
    pinned = db.session.get(PinnedVersion, (experiment_id, variant))
    if pinned is None or pinned.model is None:
        raise NotFound("No BPMN file was uploaded for this variant", "variant")
    return f"{engine_and_definitions(experiment)[1][variant]}.bpmn", pinned.model


def list_versions(experiment_id: int) -> list[VersionView]:
    return list(_version_views(experiment_id).values())


def _version_views(experiment_id: int) -> dict[int, VersionView]:
    rows = select(PinnedVersion.variant, PinnedVersion.number, PinnedVersion.model.is_not(None)).filter_by(
        experiment_id=experiment_id
    )
    pinned = {variant: (number, has_file) for variant, number, has_file in db.session.execute(rows)}
    design, views = design_of(find_experiment(experiment_id)), {}
    for index, each in design.servable.items():
        number, has_file = pinned.get(index, (None, False))
        views[index] = VersionView(
            variant=each.key, definition=each.definition or "", version=number, has_file=has_file
        )
        if index < 0:
            views[index]["counts_for"] = design.settings.default_variant
    return views


def _pinned(experiment_id: int) -> dict[int, Version]:
    rows = select(PinnedVersion.variant, PinnedVersion.version_id, PinnedVersion.number)
    pinned = db.session.execute(rows.filter_by(experiment_id=experiment_id))
    return {variant: Version(version_id, number) for variant, version_id, number in pinned}


def _variant_index(experiment: Experiment, key: str) -> int:
    settings = settings_of(experiment)
    indices = {variant.key: index for index, variant in settings.runnable_variants.items()}
    if key not in indices:
        remark = ". The default keeps the versions of the last decision" * settings.inherits
        raise NotFound(f"Must be one of the variants: {', '.join(indices)}{remark}", "variant")
    return indices[key]


def _require_only_own_definition(model: bytes, definition: str, definitions: set[str]) -> None:
    processes = bpmn.executable_processes(model)
    if definition not in processes:
        found = ", ".join(processes[:5]) or "none"
        raise InvalidInput(f"Needs an executable process with the id {definition}; it has {found}", "file")
    if others := set(processes) & definitions - {definition}:
        raise InvalidInput(f"Would also replace {min(others)}, which is another variant", "file")


def _require_replaceable(experiment: Experiment, variant: int) -> None:
    require_state(experiment, "running")
    tried = select(func.sum(Tally.started - Tally.void)).filter_by(experiment_id=experiment.id, variant=variant)
    if variant in _pinned(experiment.id) and db.session.scalar(tried.where(Tally.batch > 0)):
        raise Conflict("Batch instances have run this variant, so a new version needs a new experiment", "variant")


class ForVariant(Input):
    variant: Name
