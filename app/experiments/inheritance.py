"""The copy of a process's last decision, for which the default variant of a follow-up stands.

Inherited winners are numbered from -1 downwards, so that they never meet the experiment's own variants.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypedDict

from app.experiments.context.attributes import Attribute
from app.experiments.context.rules import RuleList
from app.experiments.context.segments import Grid, Segment, Segments
from app.experiments.settings import Variant


class Served(TypedDict):
    winner: int
    parameters: dict[str, float]


class CopiedDecision(TypedDict):
    """Where it serves None, its own default was inherited, and the next decision in the list answers."""

    experiment_id: int  # That experiment may have been deleted since.
    name: str
    context: dict[str, dict[str, Any]]  # Only the attributes that it depends on.
    rules: list[Segment] | None
    served: list[Served | None]  # By segment.
    otherwise: Served | None  # For a case that fits no segment.


class CopiedWinner(TypedDict):
    number: int
    key: str
    definition: str | None


class StoredInheritance(TypedDict):
    winners: list[CopiedWinner]
    decisions: list[CopiedDecision]  # The newest comes first. The last one answers for every case.


class Link(NamedTuple):
    decision: CopiedDecision
    segments: Segments


@dataclass(frozen=True)
class Inheritance:
    stored: StoredInheritance

    @cached_property
    def winners(self) -> dict[int, Variant]:
        return {
            each["number"]: Variant(key=each["key"], definition=each["definition"]) for each in self.stored["winners"]
        }

    @cached_property
    def chain(self) -> list[Link]:
        return [Link(decision, _segments(decision)) for decision in self.stored["decisions"]]

    @property
    def attributes(self) -> list[str]:
        return list(dict.fromkeys(name for decision in self.stored["decisions"] for name in decision["context"]))

    def serve(self, context: Mapping[str, object]) -> Served:
        def answers() -> Iterator[Served | None]:
            for decision, segments in self.chain:
                segment = segments.find(context)
                yield decision["otherwise"] if segment is None else decision["served"][segment]

        return next(filter(None, answers()))

    @property
    def sole_winner(self) -> int | None:
        """The winner's number, if the last decision gave every segment the same."""
        first, *others = {each and each["winner"] for each in self.stored["decisions"][0]["served"]}
        return None if others else first

    @property
    def fallback(self) -> Served:
        """What is safe for a case of which nothing is known: a winner of every segment, or else the earlier default."""
        answers = (
            each["served"][0] if is_uniform(each["served"]) else each["otherwise"] for each in self.stored["decisions"]
        )
        return next(filter(None, answers))


def is_uniform(served: list[Served | None]) -> bool:
    return all(each == served[0] for each in served)


def _segments(decision: CopiedDecision) -> Segments:
    attributes = {name: Attribute.model_validate(each) for name, each in decision["context"].items()}
    return RuleList(attributes, decision["rules"]) if decision["rules"] else Grid(attributes)
