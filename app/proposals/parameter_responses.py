"""What a proposal says about each continuous parameter."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from app.experiments.design import Design
from app.experiments.parameters import Gaussians
from app.learning.parameters.noise import Gaussian
from app.learning.parameters.parameter import Tuning
from app.learning.parameters.tuning import SURE_OF_EFFECT
from app.wording import number_text


class ResponseView(TypedDict):
    """How reward responds to a parameter. The lists go with evenly spaced values from its `min` to its `max`."""

    explanation: str
    effect: float
    best_low: float | None
    best_high: float | None
    reward: list[float] | None
    reward_low: list[float] | None
    reward_high: list[float] | None


class TunedRow(TypedDict, total=False):
    """Only an experiment with continuous parameters has these. Both are by variant and name."""

    parameters: Gaussians
    responses: dict[str, dict[str, ResponseView]]


def tuned_row(design: Design, tunings: Sequence[Tuning], segment: int) -> TunedRow:
    row = TunedRow()
    for each, tuning in zip(design.continuous, tunings, strict=True):
        gaussian = Gaussian(mean=float(tuning.mean[segment]), scale=float(tuning.scale[segment]))
        row.setdefault("parameters", {}).setdefault(each.variant, {})[each.name] = gaussian
        row.setdefault("responses", {}).setdefault(each.variant, {})[each.name] = _response(tuning, segment)
    return row


def _response(tuning: Tuning, segment: int) -> ResponseView:
    low, high = float(tuning.best_low[segment]), float(tuning.best_high[segment])
    is_early, matters = np.isnan(tuning.reward[segment, 0]), tuning.effect >= SURE_OF_EFFECT
    if matters:
        where = number_text(low) if low == high else f"between {number_text(low)} and {number_text(high)}"
        explanation = f"The best value is probably {where}."
    elif is_early:
        explanation = "Too few cases have run their course to tell what the value does."
    else:
        explanation = "The value has shown no clear effect, so it stays where it is."
    reward, reward_low, reward_high = (
        None if is_early else curve[segment].tolist()
        for curve in (tuning.reward, tuning.reward_low, tuning.reward_high)
    )
    return ResponseView(
        explanation=explanation,
        effect=tuning.effect,
        best_low=low if matters else None,
        best_high=high if matters else None,
        reward=reward,
        reward_low=reward_low,
        reward_high=reward_high,
    )
