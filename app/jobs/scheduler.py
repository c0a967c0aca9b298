"""The scheduler: a few threads that each repeat one small step. Any number of nodes may run one."""

import threading
from collections.abc import Callable
from functools import partial

import structlog
from flask import Flask

from app.demo.live_demo import tick_demos
from app.engine_sync.collection import collect, engine_to_collect_from
from app.jobs.engines import in_own_thread, poll_engines, poll_jobs
from app.jobs.webhooks import delivery_steps
from app.runs.lease import release_dead_runs
from app.runs.schedule import claim_due, learn_if_news, try_again_soon
from app.runtime import now

IDLE_SECONDS = 0.5
PAUSE_AFTER_ERROR_SECONDS = 2

log = structlog.get_logger()

type Step = Callable[[], bool]  # A step handles one item, and returns whether there may be more.


def learn_next() -> bool:
    release_dead_runs()
    experiment_id = claim_due(now())
    if experiment_id is None:
        return False
    if (engine := engine_to_collect_from(experiment_id)) is None:
        learn_logged(experiment_id)
    elif not in_own_thread(("learning", engine), partial(learn_logged, experiment_id)):
        try_again_soon(experiment_id, now())
    return True


def learn_logged(experiment_id: int) -> bool:
    """Collect and learn for one experiment, and return whether that went well.

    A failed run is recorded, and is tried again after the usual interval.
    """
    try:
        collect(experiment_id)
        if run_id := learn_if_news(experiment_id, now()):
            log.info("learning_run_ended", experiment_id=experiment_id, run_id=run_id)
    except Exception:
        log.exception("learning_run_failed", experiment_id=experiment_id)
        return False
    return True


def play_demos() -> bool:
    tick_demos(now())
    return False


# Learning is listed twice so that one long run does not keep every other experiment waiting.
STEPS: list[Step] = [learn_next, learn_next, play_demos, poll_engines, poll_jobs]


def run_scheduler(app: Flask, stop: threading.Event) -> None:
    with app.app_context():
        steps = [*((step.__name__, step) for step in STEPS), *delivery_steps().items()]
    threads = [threading.Thread(target=_repeat, args=(app, step, stop), name=name) for name, step in steps]
    for thread in threads:
        thread.start()
    for thread in threads:
        while thread.is_alive():  # A signal that lands on another thread is handled only once this one wakes.
            thread.join(IDLE_SECONDS)


def _repeat(app: Flask, step: Step, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            with app.app_context():
                pause = 0 if step() else IDLE_SECONDS
        except Exception:
            log.exception("scheduler_step_failed", step=threading.current_thread().name)
            pause = PAUSE_AFTER_ERROR_SECONDS
        stop.wait(pause)
