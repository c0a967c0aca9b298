"""What a process owner decides when creating an experiment."""

from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from app.calendars.settings import Calendar
from app.experiments.context.attributes import Attribute
from app.experiments.context.rules import segments_for
from app.experiments.context.segments import MAX_SEGMENTS
from app.experiments.metric_settings import MAX_DECLARED, MetricName, MetricSettings
from app.experiments.parameter_settings import MAX_PARAMETERS, ParameterName, ParameterRange
from app.fields import Id, Input, Name, ProcessKey
from app.learning.data.setup import Goal

MAX_DURATION_SECONDS = 200 * 365 * 86400
MAX_ATTRIBUTES, MAX_OPEN_ATTRIBUTES = 10, 50  # The first counts those with values or bins.

BatchSize = Annotated[int, Field(ge=1, le=100_000_000)]
Approval = Literal["manual", "automatic"]
CostPerDay = Annotated[float, Field(ge=0, le=1e12, description="What a day of one case's duration costs.")]
SharedCapacity = Annotated[
    bool, Field(description="The variants draw on the same people or machines, so they take turns in windows of time.")
]
Duration = Annotated[float, Field(ge=0, le=MAX_DURATION_SECONDS)]


class Variant(Input):
    key: Name
    definition: Name | None = Field(None, description="Its BPMN process id in the experiment's engine.")
    parameters: dict[ParameterName, ParameterRange] = Field(
        default_factory=dict, max_length=MAX_PARAMETERS, exclude_if=lambda parameters: not parameters
    )


class RewardSettings(Input):
    steps: int = Field(20, ge=1, le=100, description="K: the history is cut into this many quantile steps.")
    upper: float = Field(0.8, ge=0, le=1)
    lower: float = Field(0.2, ge=0, le=1)

    @model_validator(mode="after")
    def _falls(self) -> Self:
        if self.lower >= self.upper:
            raise ValueError("upper must be greater than lower")
        return self


class Deadline(Input):
    """A promise to customers. A variant that clearly breaks it more often than the default is flagged."""

    within: float = Field(gt=0, le=MAX_DURATION_SECONDS, description="Seconds from a case's start.")


class HistorySource(Input):
    """Past durations in seconds, the id of an uploaded history, or a number of instances to watch first."""

    durations: list[Duration] | None = Field(None, min_length=1, max_length=1_000_000, fail_fast=True)
    id: Id | None = None
    observe: int | None = Field(None, ge=2, le=1_000_000)

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if [self.durations, self.id, self.observe].count(None) != 2:
            raise ValueError("Give exactly one of durations, id and observe")
        return self


class ExperimentSettings(Input):
    name: Name | None = None
    variants: list[Variant] = Field(min_length=2, max_length=20)
    default_variant: Name
    context: dict[Name, Attribute] = Field(default_factory=dict, max_length=MAX_ATTRIBUTES + MAX_OPEN_ATTRIBUTES)
    batch_size: BatchSize = 100
    approval: Approval = "manual"
    goal: Goal = "lose_least"
    cost_per_day: CostPerDay | None = None
    guardrails: bool = True
    deadline: Deadline | None = None
    calendar: Calendar | None = None
    unit_attribute: Name | None = Field(None, description="A case without a `unit` takes this value of its context.")
    reward: RewardSettings = RewardSettings()
    metrics: dict[MetricName, MetricSettings] = Field(
        default_factory=dict, max_length=MAX_DECLARED, exclude_if=lambda metrics: not metrics
    )
    engine: Name | None = None
    follows: ProcessKey | None = Field(None, description="Makes this a later decision in that process's cases.")
    shared_capacity: SharedCapacity = False
    inherits: bool = Field(False, description="The default variant stands for the process's last decision.")

    @field_validator("variants")
    @classmethod
    def _keys_differ(cls, variants: list[Variant]) -> list[Variant]:
        if len({variant.key for variant in variants}) < len(variants):
            raise ValueError("Each variant needs a key of its own")
        return variants

    @field_validator("variants")
    @classmethod
    def _have_few_enough_parameters(cls, variants: list[Variant]) -> list[Variant]:
        count = sum(each.span > 0 for variant in variants for each in variant.parameters.values())
        if count > MAX_PARAMETERS:
            raise ValueError(f"These variants have {count} continuous parameters; the limit is {MAX_PARAMETERS}")
        return variants

    @field_validator("default_variant")
    @classmethod
    def _is_a_variant(cls, key: str, info: ValidationInfo) -> str:
        keys = [variant.key for variant in info.data.get("variants", ())]
        if keys and key not in keys:
            raise ValueError(f"Must be one of the variants: {', '.join(keys)}")
        return key

    @field_validator("context")
    @classmethod
    def _has_few_enough_segments(cls, context: dict[str, Attribute]) -> dict[str, Attribute]:
        if (count := segments_for(context).count) > MAX_SEGMENTS:
            raise ValueError(f"These attributes make {count:,} segments; the limit is {MAX_SEGMENTS:,}")
        return context

    @field_validator("context")
    @classmethod
    def _has_few_enough_attributes(cls, context: dict[str, Attribute]) -> dict[str, Attribute]:
        open_count = sum(attribute.is_open for attribute in context.values())
        if open_count > MAX_OPEN_ATTRIBUTES or len(context) - open_count > MAX_ATTRIBUTES:
            raise ValueError(
                f"At most {MAX_ATTRIBUTES} attributes with values or bins, and {MAX_OPEN_ATTRIBUTES} open ones"
            )
        return context

    @field_validator("context")
    @classmethod
    def _has_fixed_segments_to_tune_in(
        cls, context: dict[str, Attribute], info: ValidationInfo
    ) -> dict[str, Attribute]:
        if _has_continuous_parameters(info):
            _refuse_open(context, "An experiment with continuous parameters")
        return context

    @field_validator("follows")
    @classmethod
    def _has_fixed_segments_to_look_ahead_to(cls, follows: str | None, info: ValidationInfo) -> str | None:
        if follows is not None:
            _refuse_open(info.data.get("context", {}), "A later decision")
        return follows

    @field_validator("shared_capacity")
    @classmethod
    def _has_one_choice_for_all(cls, is_shared: bool, info: ValidationInfo) -> bool:
        per_case = {
            "open attributes": any(each.is_open for each in info.data.get("context", {}).values()),
            "continuous parameters": _has_continuous_parameters(info),
            "a process that it follows": info.data.get("follows"),
        }
        if is_shared and (found := [name for name, is_used in per_case.items() if is_used]):
            raise ValueError(
                f"An experiment with {' and '.join(found)} cannot have shared capacity, which serves one version to all"
                " cases of a window; create an experiment without that"
            )
        return is_shared

    @field_validator("inherits")
    @classmethod
    def _leaves_parameters_to_the_decision(cls, inherits: bool, info: ValidationInfo) -> bool:
        default = info.data.get("default_variant")
        if inherits and any(each.key == default and each.parameters for each in info.data.get("variants", ())):
            raise ValueError("The default takes its parameter values from the last decision, so give it no parameters")
        return inherits

    @property
    def runnable_variants(self) -> dict[int, Variant]:
        """The variants by index, without a default that only stands for the last decision."""
        stand_in = self.default_variant if self.inherits else None
        return {index: variant for index, variant in enumerate(self.variants) if variant.key != stand_in}


def _has_continuous_parameters(info: ValidationInfo) -> bool:
    return any(each.span for variant in info.data.get("variants", ()) for each in variant.parameters.values())


def _refuse_open(context: dict[str, Attribute], subject: str) -> None:
    if name := next((name for name, attribute in context.items() if attribute.is_open), None):
        raise ValueError(f"{subject} cannot have open attributes; give {name!r} values or bins")


class StoredSettings(ExperimentSettings):
    """The settings as an experiment's row holds them. Read them with `settings_of`.

    A row from an earlier release lacks the settings that were added since, so each new setting needs a default.
    """

    name: Name
    added_variants: list[Name] = Field(default_factory=list, exclude_if=lambda keys: not keys)
    retired_variants: list[Name] = Field(default_factory=list, exclude_if=lambda keys: not keys)


class NewExperiment(ExperimentSettings):
    history: HistorySource


class SettingsChange(Input):
    """The settings that can change without changing what the stored instances mean."""

    name: Name | None = None
    batch_size: BatchSize | None = None
    approval: Approval | None = None
    goal: Goal | None = None
    shared_capacity: SharedCapacity | None = None
    cost_per_day: CostPerDay | None = None  # Null removes it, whereas it leaves the other settings as they are.
