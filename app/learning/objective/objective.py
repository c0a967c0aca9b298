"""The one thing that the model needs to know about whatever it measures."""

from collections.abc import Callable
from dataclasses import dataclass

from app.learning.data.arrays import Floats
from app.learning.data.experience import Experience


@dataclass(frozen=True)
class Objective:
    worth: Callable[[Experience], Floats]  # Of each case, once it has ended. Higher is better.
    horizon: float  # Seconds. A case that is still running at this age is worth `unfinished`, whatever follows.
    unfinished: float
    risk: float = 1.0  # The share of their expected worth that cases may lose at ages that nobody has seen yet.
    lag: float = 0.0  # Seconds from a case's end until its worth is known.
    counts_time: bool = False  # A case is worth less the longer it takes, as opposed to passing a limit or not.
    in_seconds: bool = False  # It loses one for each second, so time may be moved from one case to another.
