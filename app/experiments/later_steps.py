"""Experiments that follow another process: declaring one, and finding a process's later steps.

Whoever locks several processes does so by depth and then by id. A process lies deeper than any that it follows, so a
completion, which locks its own process and then the later ones, keeps to that order.
"""

from collections import defaultdict
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from sqlalchemy import Select, func, select, update
from sqlalchemy.orm import aliased

from app.errors import Conflict, InvalidInput
from app.experiments.context.attributes import Attribute, canonical
from app.experiments.context.segments import MAX_SEGMENTS, Grid
from app.experiments.design import design_of, settings_of
from app.experiments.settings import MAX_ATTRIBUTES, ExperimentSettings
from app.experiments.store import find_process, latest_experiment, new_revision
from models import Experiment, Instance, Process, StepLink, db
from models.experiments import OPEN_STATES

PREVIOUS_VARIANT = "previous_variant"
# Each later step, direct or not, adds a query to the first process's completions and learning runs.
MAX_LATER_STEPS = 10
LOCK_ORDER = (Process.depth, Process.id)


@dataclass(frozen=True)
class Followers:
    """Every process and experiment that has ever been a later step of one process, directly or through another step."""

    process_ids: tuple[int, ...]  # They are in the order in which they must be locked.
    experiment_ids: frozenset[int]


def with_followers(process_ids: Select[int]) -> Select[int]:
    """Extend a query for process ids with all the processes that follow them, directly or not."""
    family = select(Process.id).where(Process.id.in_(process_ids)).cte(recursive=True)
    return select(family.union(select(StepLink.process_id).join(family, StepLink.follows_id == family.c.id)).c.id)


def followers_of(process_id: int) -> Followers:
    family = with_followers(select(Process.id).filter_by(id=process_id))
    links = select(StepLink.process_id, StepLink.experiment_id).join(Process, Process.id == StepLink.process_id)
    found = db.session.execute(links.where(StepLink.follows_id.in_(family)).order_by(*LOCK_ORDER)).all()
    return Followers(
        tuple(dict.fromkeys(link.process_id for link in found)), frozenset(link.experiment_id for link in found)
    )


def later_experiments(process_id: int) -> list[tuple[Experiment, StepLink]]:
    """Return the experiments that now route the later steps of the process's cases.

    Each comes after the one that it follows.
    """
    followers, reached, steps = followers_of(process_id), {process_id}, []
    for later_id in followers.process_ids:
        experiment = latest_experiment(later_id)
        if experiment and (link := db.session.get(StepLink, experiment.id)) and link.follows_id in reached:
            reached.add(later_id)
            steps.append((experiment, link))
    return steps


def earlier_experiments(experiment: Experiment) -> list[int]:
    """Return the ids of all experiments on the processes that come before this one in a case."""
    if not settings_of(experiment).follows:
        return []
    before = select(StepLink.follows_id).filter_by(experiment_id=experiment.id).cte(recursive=True)
    before = before.union(select(StepLink.follows_id).join(before, StepLink.process_id == before.c.follows_id))
    return list(db.session.scalars(select(Experiment.id).where(Experiment.process_id.in_(select(before)))))


def prepare_link(process_key: str, new: ExperimentSettings) -> dict[str, Any]:
    """Check a new experiment's `follows`, and return its context with the previous variant added.

    This locks all linked processes in the right order. Call it before locking the experiment's own process, and call
    `store_link` afterwards.
    """
    if new.follows is None:
        return {}
    if new.follows == process_key:
        raise InvalidInput("A process cannot follow itself", "follows")
    if clash := next((name for name in new.context if canonical(name) == PREVIOUS_VARIANT), None):
        raise InvalidInput("Variantry adds this attribute itself; leave it out", f"context.{clash}")
    linked = Process.id.in_(select(StepLink.process_id).union(select(StepLink.follows_id)))
    involved = select(Process.key, Process.id).where(linked | Process.key.in_([process_key, new.follows]))
    involved = involved.order_by(*LOCK_ORDER).with_for_update(key_share=True)
    ids = {process.key: process.id for process in db.session.execute(involved)}
    first = latest_experiment(ids[new.follows]) if new.follows in ids else None
    if first is None:
        raise InvalidInput(f"The process {new.follows!r} has no experiment; create that one first", "follows")
    _set_depths(ids[process_key], first.process_id)
    return {"context": {name: each.model_dump(mode="json") for name, each in _attributes(new, first).items()}}


def store_link(experiment: Experiment) -> None:
    if follows := settings_of(experiment).follows:
        first_id = find_process(follows).id
        first = select(func.max(Experiment.id)).filter_by(process_id=first_id).scalar_subquery()
        ended = select(Instance.id).where(Instance.experiment_id == first, Instance.ended_at.is_not(None))
        newest = db.session.scalar(ended.order_by(Instance.id.desc()).limit(1)) or 0
        db.session.add(
            StepLink(
                experiment_id=experiment.id,
                process_id=experiment.process_id,
                follows_id=first_id,
                unrecorded_until=newest,
            )
        )


def require_no_dependants(experiment: Experiment) -> None:
    """Refuse to delete an experiment's instances while another open step of the same cases needs them.

    Without them, a later step's cases could never end, and an earlier step's cases would seem to have skipped this one.
    """
    is_later = Experiment.id.in_(select(StepLink.experiment_id).filter_by(follows_id=experiment.process_id))
    is_earlier = Experiment.process_id.in_(select(StepLink.follows_id).filter_by(experiment_id=experiment.id))
    dependants = select(Experiment.id).where(is_later | is_earlier, Experiment.state.in_(OPEN_STATES))
    has_instances = db.session.scalar(select(Instance.id).filter_by(experiment_id=experiment.id).limit(1))
    is_latest = latest_experiment(experiment.process_id) is experiment
    if has_instances and is_latest and (dependant := db.session.scalar(dependants.limit(1))):
        raise Conflict(
            f"Experiment {dependant} is another step of the same cases and still open; decide or stop it first"
        )
    if waiting := _waiting_for_ends(experiment):
        raise Conflict(
            f"Experiment {waiting} is a later step of cases that still run here; report their ends, or decide or stop"
            " it first"
        )


def _waiting_for_ends(experiment: Experiment) -> int | None:
    """Return an open later experiment with cases that are still running in this one, if there is any.

    After a deletion their completions would get 404, so the later experiment would take them for stuck.
    """
    followers, step = followers_of(experiment.process_id), aliased(Instance)
    later = select(Experiment).where(Experiment.id.in_(followers.experiment_ids), Experiment.state.in_(OPEN_STATES))
    running = select(Instance.id).where(Instance.experiment_id == experiment.id, Instance.outcome.is_(None))
    for each in db.session.scalars(later).all():
        its_step = select(step.id).where(
            step.process_id == each.process_id,
            step.key == Instance.key,
            step.experiment_id == each.id,
            step.outcome.is_(None),
        )
        if db.session.scalar(running.where(its_step.exists()).limit(1)):
            return each.id
    return None


def _attributes(new: ExperimentSettings, first: Experiment) -> dict[str, Attribute]:
    keys = design_of(first).served_keys
    if len(set(map(canonical, keys))) < len(keys):
        raise InvalidInput("Its variants' keys must differ by more than letter case or spaces", "follows")
    if len(new.context) == MAX_ATTRIBUTES:
        raise InvalidInput(f"At most {MAX_ATTRIBUTES} attributes, of which {PREVIOUS_VARIANT} is one", "context")
    attributes = {PREVIOUS_VARIANT: Attribute(values=keys), **new.context}
    if (count := Grid(attributes).count) > MAX_SEGMENTS:
        raise InvalidInput(
            f"With the {len(keys)} variants of {new.follows}, these attributes make {count:,} segments;"
            f" the limit is {MAX_SEGMENTS:,}",
            "context",
        )
    return attributes


def _set_depths(process_id: int, follows_id: int) -> None:
    """Work out every linked process's depth with the new link added, and refuse a circle.

    The revisions change too, which makes workers load each process's followers again.
    """
    follows: defaultdict[int, set[int]] = defaultdict(set, {process_id: {follows_id}})
    for later, earlier in db.session.execute(select(StepLink.process_id, StepLink.follows_id).distinct()):
        follows[later].add(earlier)
    try:
        order = list(TopologicalSorter(follows).static_order())
    except CycleError:
        raise InvalidInput("That process already comes after this one, which would make a circle", "follows") from None
    before: dict[int, set[int]] = {}
    for each in order:
        before[each] = follows[each].union(*(before[earlier] for earlier in follows[each]))
    if any(sum(first in earlier for earlier in before.values()) > MAX_LATER_STEPS for first in before[process_id]):
        raise InvalidInput(f"A process can have at most {MAX_LATER_STEPS} later steps", "follows")
    for each in order:
        db.session.execute(update(Process).filter_by(id=each).values(depth=len(before[each]), revision=new_revision()))
