"""The console's demo: made-up cases, sent through the real routing and learning on a fast clock."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from sqlalchemy import func, select, update

from app.diagrams.store import upload_diagram
from app.experience.instances import awaited_instances
from app.experiments import tallies
from app.experiments.design import design_of
from app.experiments.settings import NewExperiment
from app.experiments.store import find_experiment, open_proposal, policy_in_force
from app.fields import parse
from app.lifecycle.creation import create_experiment
from app.lifecycle.transitions import cool_off
from app.proposals.approvals import Remark
from app.routing.assignment import Start, route
from app.routing.completions import Completion, complete
from app.runs.learning_run import learn, needs_proposal
from app.runtime import now
from app.simulation import loan_demo
from models import DemoClock, Experiment, Instance, db, writing
from models.experiments import OPEN_STATES

ACTOR = "demo"
TICK, STRIDE = timedelta(seconds=1), timedelta(hours=18)  # Each real tick moves the demo's clock by a stride.
HEAD_START = timedelta(days=365)
LONGEST_RUN = timedelta(days=300)  # The demo then cools off, so that its last cases can end before today.


def start_demo(actor: str) -> int:
    settings = loan_demo.experiment_settings(np.random.default_rng())
    new = parse(NewExperiment, settings | {"name": f"{settings['name']} (demo)"})
    # Each demo gets a new process, because keys are remembered for good and real cases must not get mixed in.
    number = (db.session.scalar(select(func.max(Experiment.id))) or 0) + 1
    experiment_id = create_experiment(f"console-demo-{number}", new, actor).id
    with writing() as session:
        find_experiment(experiment_id).learning_due_at = None
        opening = now() - HEAD_START
        session.add(DemoClock(experiment_id=experiment_id, opened_at=opening, present=opening, tick_due_at=now()))
    for variant in new.variants:
        model = Path(__file__).with_name("diagrams") / f"{variant.key}.bpmn"
        upload_diagram(experiment_id, variant.key, model.read_bytes(), model.name, ACTOR)
    return experiment_id


def demo_clock(experiment_id: int) -> DemoClock | None:
    return db.session.get(DemoClock, experiment_id)


def experiment_time(experiment_id: int) -> datetime:
    """Return the current time for this experiment's instances. It is the real time, except in a demo."""
    clock = demo_clock(experiment_id)
    return clock.present if clock else now()


def tick_demos(at: datetime) -> None:
    due = select(DemoClock).join(Experiment).where(Experiment.state.in_(OPEN_STATES), DemoClock.tick_due_at <= at)
    for experiment_id, opened_at, since in [(c.experiment_id, c.opened_at, c.present) for c in db.session.scalars(due)]:
        if _waits_for_a_person(find_experiment(experiment_id)):
            continue
        until = min(since + STRIDE, now())
        with writing() as session:  # Whoever moves the clock plays this tick. Only one node's update matches.
            claim = update(DemoClock).filter_by(experiment_id=experiment_id, present=since)
            claimed = session.scalar(claim.values(present=until, tick_due_at=at + TICK).returning(DemoClock.present))
        if claimed:
            if until - opened_at > LONGEST_RUN:
                cool_off(experiment_id, Remark(comment="The demo has run out of days."), ACTOR)
            _start_cases(find_experiment(experiment_id), since, until)
            _end_cases(find_experiment(experiment_id), until)
            _learn_if_due(find_experiment(experiment_id), until)


def _waits_for_a_person(experiment: Experiment) -> bool:
    return _room_in_batch(experiment) <= 0 and open_proposal(experiment.id) is not None


def _room_in_batch(experiment: Experiment) -> int:
    policy = policy_in_force(experiment)
    return policy.size - tallies.admitted(db.session.connection(), experiment.id, policy.number) if policy else 0


def _start_cases(experiment: Experiment, since: datetime, until: datetime) -> None:
    started, room = tallies.counts(experiment.id)["started"], _room_in_batch(experiment)
    rng = np.random.default_rng([experiment.seed, int(since.timestamp())])
    starts: list[Start] = []
    while len(starts) < room and (since := since + timedelta(seconds=loan_demo.next_arrival(rng))) < until:
        key = f"loan-{started + len(starts) + 1}"
        starts.append(Start(key=key, context=loan_demo.context(_chance(experiment, key)), started_at=since))
    if starts:
        route(experiment.process.key, starts)


def _end_cases(experiment: Experiment, until: datetime) -> None:
    design, ends = design_of(experiment), []
    for instance in db.session.scalars(select(Instance).filter_by(experiment_id=experiment.id, ended_at=None)):
        rng = _chance(experiment, instance.key)
        took = loan_demo.duration(rng, loan_demo.context(rng), design.variants[instance.variant])
        if (ended_at := instance.started_at + timedelta(seconds=took)) <= until:
            ends.append(Completion.model_validate({"key": instance.key, "ended_at": ended_at}))
    if ends:
        complete(experiment.process.key, ends)


def _chance(experiment: Experiment, key: str) -> np.random.Generator:
    """The seed comes from the case, so every tick draws the same loan and duration, and neither has to be read."""
    return np.random.default_rng([experiment.seed, *key.encode()])


def _learn_if_due(experiment: Experiment, present: datetime) -> None:
    if experiment.state == "cool_off":
        is_due = not awaited_instances(experiment.id, design_of(experiment), present)
    else:
        is_due = experiment.state == "running" and (_room_in_batch(experiment) <= 0 or needs_proposal(experiment))
    if is_due:
        learn(experiment.id, present, ACTOR, may_repeat=True)
