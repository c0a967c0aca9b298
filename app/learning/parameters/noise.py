"""The Gaussian exploration policy: the approved mean plus noise of the approved scale, clipped to the range."""

from statistics import NormalDist
from typing import NotRequired, TypedDict

_STANDARD = NormalDist()


class Gaussian(TypedDict):
    """In the parameter's own unit. The scale is the standard deviation of the noise, before clipping."""

    mean: float
    scale: float


class Draw(Gaussian):
    """A served value, and how likely it was: a `density` inside the range, a `mass` on a bound or without noise."""

    value: float
    density: NotRequired[float]
    mass: NotRequired[float]


def draw_value(gaussian: Gaussian, low: float, high: float, lot: float) -> Draw:
    """The value that `lot`, uniform in (0, 1), stands for."""
    mean, scale = gaussian["mean"], gaussian["scale"]
    if scale == 0:
        return Draw(value=mean, mean=mean, scale=scale, mass=1.0)
    deviation = _STANDARD.inv_cdf(lot)
    value = mean + scale * deviation
    if value <= low:
        return Draw(value=low, mean=mean, scale=scale, mass=_STANDARD.cdf((low - mean) / scale))
    if value >= high:
        return Draw(value=high, mean=mean, scale=scale, mass=_STANDARD.cdf((mean - high) / scale))
    return Draw(value=value, mean=mean, scale=scale, density=_STANDARD.pdf(deviation) / scale)


def even_deviations(count: int) -> list[float]:
    """Equally likely draws of standard noise: a mean over them stands for an expectation."""
    return [_STANDARD.inv_cdf((place + 0.5) / count) for place in range(count)]
