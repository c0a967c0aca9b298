"""The chart of how reward responds to a continuous parameter."""

import math

import numpy as np

from app.console.shared.charts import Chart, Line, Tick, reward_range, reward_ticks
from app.experiments.design import ContinuousParameter
from app.experiments.parameter_settings import ParameterRange
from app.proposals.parameter_responses import ResponseView
from app.wording import number_text

# An axis has at most this many labels, and characters in all, so that it fits on a phone.
MOST_TICKS, TICK_CHARACTERS = 6, 28


def response_chart(each: ContinuousParameter, response: ResponseView, marked: float, look: int) -> Chart | None:
    """Chart the reward against a parameter's value, with its uncertainty and a vertical line at `marked`."""
    rewards, lows, highs = response["reward"], response["reward_low"], response["reward_high"]
    if not (rewards and lows and highs):
        return None
    low, high = reward_range([*lows, *highs])

    def points(curve: list[float]) -> list[str]:
        xs = np.linspace(0, 100, len(curve))
        return [f"{x:g} {100 * (high - y) / (high - low):.1f}" for x, y in zip(xs, curve, strict=True)]

    return Chart(
        f"Reward against {each.name}. {response['explanation']}",
        _value_ticks(each.range),
        reward_ticks(low, high),
        lines=[Line(look, "M" + " ".join(points(rewards)), [])],
        bands=[Line(look, "M" + " ".join(points(highs) + points(lows)[::-1]) + "Z", [])],
        marks=[(100 * (marked - each.range.min) / each.range.span, number_text(marked))],
    )


def _value_ticks(declared: ParameterRange) -> list[Tick]:
    """Put ticks at as many round values as fit, or else at the two ends of the range."""
    power = 10.0 ** math.floor(math.log10(declared.span / MOST_TICKS))
    values = [declared.min, declared.max]
    for step in (power * size for size in (50, 20, 10, 5, 2, 1)):
        steps = [n * step for n in range(math.ceil(declared.min / step), math.floor(declared.max / step) + 1)]
        if 2 <= len(steps) <= MOST_TICKS and len("".join(map(number_text, steps))) <= TICK_CHARACTERS:
            values = steps
    return [(100 * (value - declared.min) / declared.span, number_text(value)) for value in values]
