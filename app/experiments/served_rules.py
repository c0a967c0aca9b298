"""Looks up the rules that were served. An instance stores only its rule's position among those of its time."""

from sqlalchemy import Text, cast, func, select

from app.experiments.context.segments import Segment
from models import BatchPolicy, Experiment, db
from models.instance_rows import NewInstanceRow
from models.instances import NO_BATCH, Reason

BY_RULE: tuple[Reason, ...] = ("batch", "decided", "holdout")  # For any other reason, all cases get the default.


class ServedRules(dict[tuple[int, int], list[Segment]]):
    """A cache of the rules by experiment id and batch, where NO_BATCH has those of all its decisions."""

    def __missing__(self, key: tuple[int, int]) -> list[Segment]:
        experiment_id, batch = key
        self[key] = (_decided_rules(experiment_id) if batch == NO_BATCH else batch_rules(*key)) or [{}]
        return self[key]

    def around(self, row: NewInstanceRow) -> list[Segment]:
        """Return the rules that were in force for this instance."""
        return self[row["experiment_id"], row["batch"]] if row["reason"] in BY_RULE else [{}]

    def of(self, row: NewInstanceRow) -> Segment:
        return self.around(row)[row["segment"] or 0] if row["reason"] in BY_RULE else {}


def _decided_rules(experiment_id: int) -> list[Segment]:
    stored = db.session.execute(select(Experiment.past_rules, Experiment.rules).filter_by(id=experiment_id)).first()
    return [rule for rules in stored or () for rule in rules or ()]


def batch_rules(experiment_id: int, number: int) -> list[Segment] | None:
    policy = db.session.get(BatchPolicy, (experiment_id, number))
    return policy.rules if policy else None


def rules_served_since(experiment: Experiment) -> int:
    """Return the batch from which on the latest batch's rules have been served. Equal rules are stored alike."""
    rules, ours = cast(BatchPolicy.rules, Text), BatchPolicy.experiment_id == experiment.id
    latest = select(rules).where(ours, BatchPolicy.number == experiment.batch).correlate(None).scalar_subquery()
    return (db.session.scalar(select(func.max(BatchPolicy.number)).where(ours, rules != latest)) or 0) + 1
