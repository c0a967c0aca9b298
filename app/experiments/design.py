"""An experiment's stored settings, in the form that routing and learning work with."""

import json
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self, cast

import numpy as np

from app.calendars.counting import Counting, counting_of
from app.experiments.context.rules import RuleList, segments_for
from app.experiments.context.segments import Segment, Segments
from app.experiments.inheritance import Inheritance, StoredInheritance
from app.experiments.parameter_settings import ParameterRange
from app.experiments.settings import StoredSettings, Variant
from app.learning.data.metric import Metric
from app.learning.data.scale import RewardScale
from models import Experiment


class ContinuousParameter(NamedTuple):
    """A parameter that is tuned, as opposed to one that has a fixed value."""

    variant: str
    slot: int  # Its place among its variant's continuous parameters.
    name: str
    range: ParameterRange


@dataclass(frozen=True)
class Design:
    """An experiment's settings, with what follows from them. Variants and segments are referred to by index."""

    settings: StoredSettings
    variants: tuple[str, ...]
    default: int
    segments: Segments  # With open attributes, each proposal and batch has its own: see `with_rules`.
    scale: RewardScale | None  # None while the history is being observed.
    inheritance: Inheritance | None = None  # What the default stands for in a follow-up.

    @cached_property
    def servable(self) -> dict[int, Variant]:
        """What a case can be told to run, by number: the variants, with inherited winners in the default's place."""
        return (self.inheritance.winners if self.inheritance else {}) | self.settings.runnable_variants

    @property
    def served_keys(self) -> list[str]:
        return list(dict.fromkeys(variant.key for variant in self.servable.values()))

    @property
    def sent_attributes(self) -> list[str]:
        """The names that a case's context should have."""
        inherited = self.inheritance.attributes if self.inheritance else []
        return list(dict.fromkeys(filter(None, [*self.settings.context, *inherited, self.settings.unit_attribute])))

    @property
    def automatic(self) -> bool:
        return self.settings.approval == "automatic"

    @property
    def deadline(self) -> float | None:
        return self.settings.deadline.within if self.settings.deadline else None

    @property
    def has_calendar(self) -> bool:
        return self.settings.calendar is not None

    @cached_property
    def time(self) -> Counting:
        """Every duration and age of the experiment's cases is counted with this."""
        return counting_of(self.settings.calendar)

    @cached_property
    def has_rules(self) -> bool:
        return isinstance(self.segments, RuleList)

    @property
    def rules(self) -> list[Segment] | None:
        """The segments as a batch policy or a decision stores them. Declared ones follow from the settings."""
        return self.segments.labels if self.has_rules else None

    def with_rules(self, rules: list[Segment] | None) -> Self:
        """Return the design with these rules as its segments, or with one for all cases. Declared segments stay."""
        return replace(self, segments=RuleList(self.settings.context, rules)) if self.has_rules else self

    def with_variants(self, count: int) -> Self:
        """Return the design as it was with only its first variants, before the others were added."""
        if count >= len(self.variants):
            return self
        settings = self.settings.model_copy(update={"variants": self.settings.variants[:count]})
        return replace(self, settings=settings, variants=self.variants[:count])

    def fitted(self, table: list[list[float]]) -> list[list[float]]:
        """Return a table of shares with one column for each variant. Those that were added since it get no share."""
        count = len(self.variants)
        return [(row + [0.0] * count)[:count] for row in table] if table and len(table[0]) != count else table

    @cached_property
    def added(self) -> tuple[int, ...]:
        return tuple(index for index, key in enumerate(self.variants) if key in self.settings.added_variants)

    @cached_property
    def retired(self) -> tuple[int, ...]:
        return tuple(index for index, key in enumerate(self.variants) if key in self.settings.retired_variants)

    @cached_property
    def continuous(self) -> list[ContinuousParameter]:
        return [
            ContinuousParameter(variant.key, slot, name, variant.parameters[name])
            for variant in self.settings.variants
            for slot, name in enumerate(name for name, each in variant.parameters.items() if each.span)
        ]

    @property
    def slots(self) -> int:
        """The most continuous parameters that one variant has."""
        return max((each.slot + 1 for each in self.continuous), default=0)

    @cached_property
    def metrics(self) -> tuple[Metric, ...]:
        declared, reward = self.settings.metrics, self.settings.reward
        whole = 1 + sum(each.weight for each in declared.values())
        longest = float(self.scale.quantiles[-1]) if self.scale else 0.0
        return tuple(
            Metric(
                name=name,
                higher_is_better=each.better == "higher",
                share=each.weight / whole,
                history=tuple(each.history or ()),
                guardrail=each.guardrail,
                wait=longest if each.wait is None else each.wait,
                upper=reward.upper,
                lower=reward.lower,
            )
            for name, each in declared.items()
        )


def settings_of(experiment: Experiment) -> StoredSettings:
    """The one way to read an experiment's settings. It fills in defaults for those that its row lacks."""
    return _parse_settings(json.dumps(experiment.settings))


@lru_cache(256)
def _parse_settings(stored: str) -> StoredSettings:
    """Validating a thousand segments takes milliseconds, and one request may ask for the settings many times."""
    return StoredSettings.model_validate(json.loads(stored))


def design_of(experiment: Experiment) -> Design:
    """With open attributes, its rules are those of the decision. Until then it has one, for all cases."""
    settings = settings_of(experiment)
    variants = tuple(variant.key for variant in settings.variants)
    scale = None
    if experiment.quantiles is not None:
        scale = RewardScale(np.array(experiment.quantiles), settings.reward.upper, settings.reward.lower)
    segments = segments_for(settings.context, experiment.rules)
    inheritance = Inheritance(cast(StoredInheritance, experiment.inherited)) if experiment.inherited else None
    return Design(settings, variants, variants.index(settings.default_variant), segments, scale, inheritance)
