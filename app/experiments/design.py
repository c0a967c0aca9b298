"""An experiment's stored settings, in the form that routing and learning work with."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from app.experiments.parameter_settings import ParameterRange
from app.experiments.segments import Segments
from app.experiments.settings import StoredSettings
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
    segments: Segments
    scale: RewardScale | None  # None while the history is being observed.

    @property
    def automatic(self) -> bool:
        return self.settings.approval == "automatic"

    @property
    def deadline(self) -> float | None:
        return self.settings.deadline.within if self.settings.deadline else None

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
    settings = settings_of(experiment)
    variants = tuple(variant.key for variant in settings.variants)
    scale = None
    if experiment.quantiles is not None:
        scale = RewardScale(np.array(experiment.quantiles), settings.reward.upper, settings.reward.lower)
    return Design(settings, variants, variants.index(settings.default_variant), Segments(settings.context), scale)
