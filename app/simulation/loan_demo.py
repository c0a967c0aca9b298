"""The made-up process of the demos. Durations are seconds."""

from typing import Any

import numpy as np

STORY = (
    "A bank tries a fast track for its loan approvals. Unknown to the service, it is quicker for private customers"
    " and slower for businesses."
)
DAY = 86400
MEDIAN_DAYS = {"private": {"current": 3.0, "fast-track": 1.9}, "business": {"current": 4.0, "fast-track": 6.0}}
SPREAD = 0.5  # Of the logarithm of a duration.
CASES_PER_DAY = 25


def experiment_settings(rng: np.random.Generator) -> dict[str, Any]:
    """The body that creates the experiment."""
    return {
        "name": "Fast-track loan approval",
        "variants": [{"key": "current"}, {"key": "fast-track"}],
        "default_variant": "current",
        "context": {"customer": {"values": list(MEDIAN_DAYS)}},
        "cost_per_day": 12.5,
        "history": {"durations": [duration(rng, context(rng), "current") for _ in range(500)]},
    }


def next_arrival(rng: np.random.Generator) -> float:
    return float(rng.exponential(DAY / CASES_PER_DAY))


def context(rng: np.random.Generator) -> dict[str, str]:
    return {"customer": str(rng.choice(list(MEDIAN_DAYS)))}


def duration(rng: np.random.Generator, segment: dict[str, Any], variant: str) -> float:
    return float(MEDIAN_DAYS[segment["customer"]][variant] * DAY * rng.lognormal(0, SPREAD))
