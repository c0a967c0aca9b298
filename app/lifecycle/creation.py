"""Creating an experiment."""

import secrets
from contextlib import suppress

from sqlalchemy import update
from sqlalchemy.exc import IntegrityError

from app.calendars.counting import counting_of
from app.engine_sync.versions import pin_at_once, require_usable_engine
from app.errors import Conflict
from app.experiments import audit
from app.experiments.histories import find_history, source_quantiles
from app.experiments.later_steps import prepare_link, store_link
from app.experiments.settings import NewExperiment
from app.experiments.store import find_process, latest_experiment, new_revision
from app.lifecycle.follow_ups import inherit
from app.proposals.content import supersede_open_proposal
from app.runs.first_proposal import propose_even_split
from app.runtime import now
from models import Experiment, Process, writing
from models.experiments import OPEN_STATES


def create_experiment(process_key: str, new: NewExperiment, actor: str) -> Experiment:
    require_usable_engine(new)
    quantiles = source_quantiles(new.history, new.reward.steps, counting_of(new.calendar))
    settings = new.model_dump(mode="json", exclude={"history"}) | {"name": new.name or process_key}
    with writing() as session:
        with suppress(IntegrityError), session.begin_nested():
            session.add(Process(key=process_key))
        settings |= prepare_link(process_key, new)
        session.execute(update(Process).filter_by(key=process_key).values(revision=new_revision()))
        process = find_process(process_key)
        if (previous := latest_experiment(process.id)) and previous.state in OPEN_STATES:
            raise Conflict(f"Experiment {previous.id} is still open on this process; decide or stop it", "process")
        if previous and previous.state == "decided":  # Its decision is no longer served, so there is nothing to watch.
            previous.batch_in_force, previous.learning_due_at = False, None
            supersede_open_proposal(previous)
        if new.history.id:
            find_history(new.history.id, locked=True)  # It may have been deleted since it was read.
        experiment = Experiment(
            process_id=process.id,
            state="running",
            created_at=now(),
            settings=settings,
            seed=secrets.randbits(52),  # Exact in every JSON reader.
            history_id=new.history.id,
            observe=new.history.observe,
            quantiles=quantiles,
            learning_due_at=now(),
            recipients=previous.recipients if previous else None,
        )
        session.add(experiment)
        session.flush()
        if new.inherits:
            inherit(experiment)
        store_link(experiment)
        audit.record(experiment, actor, "created", settings=settings)
        if quantiles is not None:
            propose_even_split(experiment)
    pin_at_once(experiment.id)
    return experiment
