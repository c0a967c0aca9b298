"""Writes and deploys an experiment's wrapper model."""

from dataclasses import replace

from pydantic import Field

from app.engine_sync.connections import engine_slot, require_configured, tracked_client
from app.engine_sync.versions import engine_and_definitions, pin_versions, require_version
from app.engines.interface import release_numbers
from app.engines.wrappers import flowable
from app.engines.wrappers.diagram import write_wrapper
from app.engines.wrappers.outline import WAIT_SECONDS, Outline, wrapper_definition
from app.errors import Conflict
from app.experiments.design import Design, design_of
from app.experiments.inheritance import Served
from app.experiments.parameters import values_without_noise
from app.experiments.store import find_experiment
from app.fields import Input
from app.runtime import settings


class WrapperOptions(Input):
    wait_seconds: int = Field(
        WAIT_SECONDS, ge=1, le=86400, description="How long a case waits for Variantry before it runs the default."
    )


def wrapper_file(experiment_id: int, options: WrapperOptions) -> tuple[str, bytes]:
    """Return the name and content of the wrapper's BPMN file."""
    name, definitions = engine_and_definitions(find_experiment(experiment_id))
    require_configured(name)
    kind = settings().engines[name].kind
    with engine_slot(name):
        outline, pinned = outline_of(experiment_id), pin_versions(experiment_id)
        versions = [require_version(pinned, *variant) for variant in definitions.items()]
        with tracked_client(name) as engine:
            if kind == "flowable" and release_numbers(release := engine.check()) < flowable.OLDEST_RELEASE:
                raise Conflict(f"This is Flowable {release}. The wrapper needs 7.1 or later", "engine")
            limits = [engine.retention_days(version.id) for version in versions]
    longest = None if None in limits else max(filter(None, limits), default=0)
    outline = replace(outline, retention_days=longest, wait_seconds=options.wait_seconds)
    return f"{wrapper_definition(outline.process)}.bpmn", write_wrapper(kind, outline)


def deploy_wrapper(experiment_id: int, options: WrapperOptions) -> tuple[str, int]:
    """Deploy the wrapper, and return its BPMN process id and its version."""
    filename, model = wrapper_file(experiment_id, options)
    definition = filename.removesuffix(".bpmn")
    with tracked_client(engine_and_definitions(find_experiment(experiment_id))[0]) as engine:
        return definition, engine.deploy(definition, model).number


def outline_of(experiment_id: int) -> Outline:
    pinned = pin_versions(experiment_id)
    experiment = find_experiment(experiment_id)
    design, (name, definitions) = design_of(experiment), engine_and_definitions(experiment)
    fallback = fallback_of(design)
    default = fallback["winner"]
    # An inherited winner and a variant are one entry if they are the same in every respect.
    distinct = dict.fromkeys((design.servable[each].key, definitions[each], pinned.get(each)) for each in definitions)
    return Outline(
        process=experiment.process.key,
        tenant=settings().engines[name].tenant,
        definitions=[definition for _, definition, _ in distinct],
        context=design.sent_attributes,
        default_variant=design.servable[default].key,
        default_definition=definitions[default],
        default_version=require_version(pinned, default, definitions[default]),
        default_parameters=fallback["parameters"],
    )


def fallback_of(design: Design) -> Served:
    """Return what a wrapper runs when Variantry does not answer."""
    if design.inheritance:
        return design.inheritance.fallback
    return Served(winner=design.default, parameters=values_without_noise(design, design.default, {}))
