"""Tries everything that Variantry needs of an engine, and names what to fix. It changes nothing in the engine."""

from collections.abc import Iterator
from typing import Literal, TypedDict

from app.engine_sync.connections import EngineView, client, engine_slot, engine_view, probe, require_configured
from app.engine_sync.versions import engine_and_definitions, pin_versions
from app.engine_sync.worker import served_experiments
from app.engine_sync.wrapping import outline_of
from app.engines.errors import EngineError, EngineLacks
from app.engines.interface import Engine, Version
from app.engines.jobs import JobEngine
from app.engines.wrappers.diagram import fingerprint
from app.engines.wrappers.outline import topic, wrapper_definition
from app.errors import VariantryError
from app.experiments.store import find_experiment
from app.runtime import settings
from app.wording import duration_text

CLOCK_TOLERANCE_SECONDS = 60

type State = Literal["ok", "note", "problem"]

_HISTORY: dict[str, tuple[State, str]] = {
    "enough": ("ok", "Its history is recorded."),
    "untried": ("note", "Its history cannot be tried until a case is running. Keep the level at audit or full."),
    "nothing": ("problem", "Its running cases are not in the history. Set the history level to audit or full."),
    "no_variables": ("problem", "Its history has no variables. Set the history level to audit or full."),
}


class Finding(TypedDict):
    subject: str
    state: State
    detail: str


class Diagnosis(EngineView):
    """`error` is about the connection alone. A finding in the state `problem` says what to fix."""

    findings: list[Finding]


def diagnose(name: str) -> Diagnosis:
    require_configured(name)
    with engine_slot(name):
        findings = list(_findings(name))
    return {**engine_view(name), "findings": findings}


def _findings(name: str) -> Iterator[Finding]:
    if failure := probe(name):
        yield _finding("Connection", "problem", str(failure))
        return
    yield _finding("Connection", "ok", f"The engine answers, and is release {engine_view(name)['release']}.")
    yield _finding("Clock", *_clock(client(name)))
    experiments = {experiment.id: experiment.process.key for experiment in served_experiments(name)}
    if not experiments:
        yield _finding("Experiments", "note", "None names this engine yet. Check again once one does.")
    for experiment_id, process in experiments.items():
        try:
            yield from _experiment(name, experiment_id, process)
        except VariantryError as error:
            yield _finding(process, "problem", str(error))


def _clock(engine: Engine) -> tuple[State, str]:
    ahead = engine.clock_ahead_seconds()
    if ahead is None:
        return "note", "The engine's answers do not tell its time."
    if abs(ahead) <= CLOCK_TOLERANCE_SECONDS:
        return "ok", "It is within a minute of Variantry's."
    gap = f"{duration_text(abs(ahead))} {'ahead of' if ahead > 0 else 'behind'}"
    return "problem", f"The engine's clock is {gap} Variantry's. Synchronise both."


def _experiment(name: str, experiment_id: int, process: str) -> Iterator[Finding]:
    _, definitions = engine_and_definitions(find_experiment(experiment_id))
    pinned, engine = pin_versions(experiment_id), client(name)
    for variant, definition in definitions.items():
        for state, detail in _variant(engine, definition, pinned.get(variant)):
            yield _finding(definition, state, detail)
    if len(pinned) == len(definitions):
        versions = [(definitions[variant], version) for variant, version in pinned.items()]
        for state, detail in _wrapper(name, experiment_id, versions):
            yield _finding(wrapper_definition(process), state, detail)


def _variant(engine: Engine, definition: str, version: Version | None) -> Iterator[tuple[State, str]]:
    if grant := _grant(engine, definition, "READ", "READ_HISTORY"):
        yield "problem", grant
        return
    if version is None:
        yield "problem", "The engine has no such process, or does not show it to Variantry's user. Deploy it."
        return
    try:
        engine.model(version.id)
    except EngineLacks:
        yield "problem", f"The pinned version {version.number} is gone from the engine. Deploy it through Variantry."
        return
    yield "ok", f"Version {version.number} is deployed."
    if grant := _grant(engine, definition, "READ_INSTANCE"):
        yield "note", f"Its history level cannot be tried. {grant}"
    else:
        yield _HISTORY[engine.history_depth(definition)]


def _wrapper(name: str, experiment_id: int, versions: list[tuple[str, Version]]) -> Iterator[tuple[State, str]]:
    outline, engine = outline_of(experiment_id), client(name)
    definition, advice = wrapper_definition(outline.process), f"`variantry engine wrap {experiment_id} --deploy`"
    grant = _grant(engine, definition, "READ", "READ_INSTANCE", "UPDATE_INSTANCE", "READ_HISTORY")
    version = engine.newest(definition)
    if version is None:
        yield "note", f"No wrapper was found. If cases are to start in one, run {advice}. {grant}".strip()
    elif grant:
        yield "problem", grant
    elif fingerprint(settings().engines[name].kind, outline).encode() not in engine.model(version.id):
        yield "problem", f"It was written for other settings or versions. Run {advice}."
    else:
        yield "ok", f"Version {version.number} is deployed, and fits experiment {experiment_id}."
        yield from _jobs(engine, definition) if isinstance(engine, JobEngine) else _overtaken(engine, versions)


def _jobs(engine: JobEngine, wrapper: str) -> Iterator[tuple[State, str]]:
    try:
        engine.fetch_jobs({topic("route", "(check)", None): []})  # No process has this key, so nothing is locked.
    except EngineError as error:
        yield "problem", f"Its jobs cannot be fetched, so every case runs the default. {error}"
    # Where variants end quickly, only the wrappers that wait for their report show that history is off.
    if engine.history_depth(wrapper) == "nothing":
        yield _HISTORY["nothing"]


def _overtaken(engine: Engine, versions: list[tuple[str, Version]]) -> Iterator[tuple[State, str]]:
    """Without a worker to name the pinned version, a wrapper calls the newest."""
    for definition, pinned in versions:
        if (newest := engine.newest(definition)) and newest.number > pinned.number:
            calls = f"It calls version {newest.number} of {definition}, but the experiment began with {pinned.number}."
            yield "problem", f"{calls} Start a new experiment."


def _grant(engine: Engine, definition: str, *permissions: str) -> str:
    lacking = [permission for permission in permissions if engine.lacks(permission, definition)]
    return f"Grant Variantry's user {', '.join(lacking)} on this process definition." if lacking else ""


def _finding(subject: str, state: State, detail: str) -> Finding:
    return {"subject": subject, "state": state, "detail": detail}
