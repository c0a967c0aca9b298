"""The made-up process of the demos. Durations are seconds."""

from collections.abc import Mapping
from typing import Any

import numpy as np

LARGE_LOAN = 10_000
STORY = (
    f"A bank tries a fast track for its loan approvals. It is quicker for loans below {LARGE_LOAN:,} and slower for"
    " the others. The service is not told that: it only sees each loan’s amount, customer, age and branch."
)
DAY = 86400
MEDIAN_DAYS = {"small": {"current": 3.0, "fast-track": 1.9}, "large": {"current": 4.0, "fast-track": 6.0}}
SPREAD = 0.5  # Of the logarithm of a duration.
CASES_PER_DAY = 25
BRANCHES = ("Bath", "Derby", "Exeter", "Hull", "Leeds", "Norwich", "Oxford", "York")


def experiment_settings(rng: np.random.Generator) -> dict[str, Any]:
    """The body that creates the experiment."""
    types = {"amount": "number", "customer": "category", "age": "number", "branch": "category"}
    return {
        "name": "Fast-track loan approval",
        "variants": [{"key": "current"}, {"key": "fast-track"}],
        "default_variant": "current",
        "context": {name: {"type": kind} for name, kind in types.items()},
        "cost_per_day": 12.5,
        "history": {"durations": [duration(rng, context(rng), "current") for _ in range(500)]},
    }


def next_arrival(rng: np.random.Generator) -> float:
    return float(rng.exponential(DAY / CASES_PER_DAY))


def context(rng: np.random.Generator) -> dict[str, Any]:
    return {
        "amount": round(9000 * rng.lognormal(0, 0.8), -2),
        "customer": str(rng.choice(["private", "business"])),
        "age": int(rng.integers(18, 80)),
        "branch": str(rng.choice(BRANCHES)),
    }


def duration(rng: np.random.Generator, loan: Mapping[str, Any], variant: str) -> float:
    size = "small" if loan["amount"] < LARGE_LOAN else "large"
    return float(MEDIAN_DAYS[size][variant] * DAY * rng.lognormal(0, SPREAD))
