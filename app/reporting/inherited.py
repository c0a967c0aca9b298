"""What a follow-up's default stands for, as the API and the console show it."""

from typing import TypedDict

from app.experiments.context.segments import Segment
from app.experiments.design import design_of
from app.experiments.inheritance import Served
from app.experiments.parameters import Values
from models import Experiment


class Answer(TypedDict):
    """`variant` is null where the decision kept its own inherited default, so that the next one in the list answers."""

    variant: str | None
    parameters: Values


class InheritedWinner(Answer):
    segment: Segment


class InheritedDecision(TypedDict):
    experiment_id: int  # It may have been deleted since.
    name: str
    winners: list[InheritedWinner]
    otherwise: Answer | None  # For a case that fits no segment. Null if every case fits one.


def inherited_decisions(experiment: Experiment) -> list[InheritedDecision] | None:
    inheritance = design_of(experiment).inheritance
    if inheritance is None:
        return None

    def answer(served: Served | None) -> Answer:
        if served is None:
            return Answer(variant=None, parameters={})
        return Answer(variant=inheritance.winners[served["winner"]].key, parameters=served["parameters"])

    return [
        InheritedDecision(
            experiment_id=decision["experiment_id"],
            name=decision["name"],
            winners=[
                InheritedWinner(segment=segment, **answer(served))
                for segment, served in zip(segments.labels, decision["served"], strict=True)
            ],
            otherwise=answer(decision["otherwise"]) if segments.declared else None,
        )
        for decision, segments in inheritance.chain
    ]
