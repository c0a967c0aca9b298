"""Does the jobs that wrappers leave in an engine: routing a case, and recording how it ended.

The database is always written before the engine is answered. After a crash in between, the job is offered again, and
gets the same answer.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import structlog
from sqlalchemy import func, select

from app.engine_sync.collection import record_ends
from app.engine_sync.connections import client
from app.engine_sync.starting import AT_ONCE
from app.engine_sync.versions import engine_and_definitions, engine_name, pin_versions, require_version
from app.engines.errors import EngineError, EngineLacks
from app.engines.interface import KEY_VARIABLE, VARIANT_VARIABLE, EndedInstance
from app.engines.jobs import Job, JobEngine
from app.engines.wrappers.outline import (
    DEFINITION_VARIABLE,
    VERSION_ID_VARIABLE,
    VERSION_VARIABLE,
    VOID_TASK,
    Work,
    topic,
)
from app.errors import Conflict, InvalidInput, VariantryError
from app.experiments.design import design_of
from app.experiments.store import find_experiment, find_process
from app.fields import parse
from app.routing.assignment import Routed, Start, route
from app.routing.completions import Completion, complete
from app.runtime import now, settings
from models import Experiment, db
from models.instance_rows import stored_rows

log = structlog.get_logger()

type Answer = Mapping[str, Any] | VariantryError  # The variables to complete a job with, or why it fails.


def served_experiments(name: str) -> Sequence[Experiment]:
    """Return each process's newest experiment that names the engine. A closed one counts, since it still routes."""
    theirs = Experiment.settings["engine"].as_string() == name
    newest = select(func.max(Experiment.id)).where(theirs).group_by(Experiment.process_id)
    return db.session.scalars(select(Experiment).where(Experiment.id.in_(newest)).order_by(Experiment.id)).all()


def do_jobs(name: str, work: Work) -> bool:
    """Fetch and do some of the engine's jobs, and return whether there were any."""
    processes = {each.process.key: design_of(each).sent_attributes for each in served_experiments(name)}
    engine = client(name)
    if not (processes and isinstance(engine, JobEngine)):
        return False
    topics = {topic(work, process, settings().engines[name].tenant): process for process in processes}
    jobs = engine.fetch_jobs({each: processes[topics[each]] if work == "route" else [] for each in topics})
    do = _route if work == "route" else _report
    for each in {job.topic for job in jobs}:
        do(name, engine, topics[each], [job for job in jobs if job.topic == each])
    return bool(jobs)


def _route(name: str, engine: JobEngine, process: str, jobs: list[Job]) -> None:
    answers: dict[str, Answer] = {}
    starts: dict[str, Start] = {}
    for job in jobs:
        try:
            # With a start time, the key of a case that ended long ago is refused rather than given its old variant.
            starts[job.id] = parse(Start, {"key": job.key, "context": dict(job.variables), "started_at": now()})
        except InvalidInput as error:
            answers[job.id] = error
    results = dict(zip(starts, route(process, list(starts.values())), strict=True))
    variables_of = cache(partial(_variant_variables, name))
    for job_id, result in results.items():
        try:
            if isinstance(result, VariantryError):
                raise result
            instance = result.instance
            chosen = variables_of(instance["experiment_id"], result.served)
            answers[job_id] = instance["parameters"] | chosen | {KEY_VARIABLE: instance["key"]}
        except VariantryError as error:
            answers[job_id] = error
    # The timer may have fired just now, and another node may have done the void job before the case was stored.
    missed = (results.get(job.id) for job in _answer(engine, process, jobs, answers))
    _void(process, [each.instance["key"] for each in missed if isinstance(each, Routed) and each.is_new])


def _variant_variables(name: str, experiment_id: int, variant: int) -> dict[str, Any]:
    if engine_name(experiment_id) != name:
        raise Conflict(f"The case belongs to experiment {experiment_id}, which does not name the engine {name!r}")
    experiment = find_experiment(experiment_id)
    definition = engine_and_definitions(experiment)[1][variant]
    version = require_version(pin_versions(experiment_id), variant, definition)
    return {
        VARIANT_VARIABLE: design_of(experiment).servable[variant].key,
        DEFINITION_VARIABLE: definition,
        VERSION_VARIABLE: version.number,
        VERSION_ID_VARIABLE: version.id,
    }


def _report(name: str, engine: JobEngine, process: str, jobs: list[Job]) -> None:
    """Read each end from the engine's history, so that a report which comes late still has the right times."""
    keys = {job.key for job in jobs if "\x00" not in job.key}
    rows = stored_rows(db.session.connection(), find_process(process).id, keys)
    running = [job for job in jobs if job.key in rows and rows[job.key]["outcome"] is None]
    _void(process, [job.key for job in running if job.element_id == VOID_TASK])

    by_experiment: dict[int, list[Job]] = {}
    for job in running:
        if job.element_id != VOID_TASK and engine_name(rows[job.key]["experiment_id"]) == name:
            by_experiment.setdefault(rows[job.key]["experiment_id"], []).append(job)
    answers: dict[str, Answer] = {job.id: {} for job in jobs}
    for experiment_id, its_jobs in by_experiment.items():
        for job, ended in zip(its_jobs, _read_ends(engine, experiment_id, its_jobs), strict=True):
            if not ended:
                answers[job.id] = Conflict("The history does not show the variant's end; run variantry engine check")
            elif refusals := record_ends(experiment_id, ended):
                answers[job.id] = refusals[0]
    _answer(engine, process, jobs, answers)


def _read_ends(engine: JobEngine, experiment_id: int, jobs: list[Job]) -> list[list[EndedInstance]]:
    definitions = list(engine_and_definitions(find_experiment(experiment_id))[1].values())
    db.session.rollback()
    with ThreadPoolExecutor(AT_ONCE) as threads:
        return list(threads.map(lambda job: engine.ended_under(job, definitions), jobs))


def _void(process: str, keys: list[str]) -> None:
    if keys:
        complete(process, [Completion(key=key, outcome="void") for key in keys])


def _answer(engine: JobEngine, process: str, jobs: list[Job], answers: Mapping[str, Answer]) -> list[Job]:
    """Complete or fail each job, and return those for which no instance was waiting any more."""

    def is_gone(job: Job) -> bool:
        answer = answers[job.id]
        try:
            if isinstance(answer, VariantryError):
                log.warning("engine_job_failed", process=process, instance=job.instance_id, cause=str(answer))
                engine.fail_job(job, str(answer))
            else:
                engine.complete_job(job, answer)
        except EngineLacks:
            return True
        except EngineError as error:  # The job's lock runs out, and it is offered again.
            log.warning("engine_job_unanswered", process=process, instance=job.instance_id, cause=str(error))
        return False

    db.session.rollback()
    with ThreadPoolExecutor(AT_ONCE) as threads:
        return [job for job, gone in zip(jobs, threads.map(is_gone, jobs), strict=True) if gone]
