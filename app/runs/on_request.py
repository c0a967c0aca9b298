"""A learning run that a person or a program asks for, and waits for."""

import time
from contextlib import nullcontext
from datetime import datetime

from app.engine_sync.collection import collect, engine_to_collect_from
from app.engine_sync.connections import engine_slot
from app.experiments.store import find_experiment, require_live
from app.routing.clocks import require_past
from app.runs.learning_run import learn
from app.runs.lease import AlreadyLearning
from app.runtime import now, settings
from app.runtime.process_pool import run_in_pool


def learn_on_request(experiment_id: int, as_of: datetime | None, actor: str) -> int:
    """Collect from the engine, then learn in the process pool, and return the run's id.

    Collecting happens in the request's thread, because the pool's few processes must not wait for an engine.
    """
    require_past(as_of, "as_of", now())
    require_live(find_experiment(experiment_id))
    name = engine_to_collect_from(experiment_id)
    with engine_slot(name) if name in settings().engines else nullcontext():
        collect(experiment_id)
    return run_in_pool(learn_now, experiment_id, as_of, actor)


PATIENCE_SECONDS = 60  # Long enough for another run to end, or for a dead one's lease to lapse.


def learn_now(experiment_id: int, as_of: datetime | None, actor: str) -> int:
    """Wait for any other run of the experiment to end, then do a run and return its id."""
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return learn(experiment_id, min(as_of or now(), now()), actor, may_repeat=True)
        except AlreadyLearning:
            if time.monotonic() > give_up_at:
                raise
            time.sleep(0.1)
