"""A later decision in an experiment's cases, as far as learning needs to know it."""

from dataclasses import dataclass

from app.learning.data.arrays import Floats

# `Experience.later` holds, per instance and step, the cell that the step served, or else one of these.
NOT_REACHED = -1  # The case ended before the step, has yet to get there, or was given no choice there.
UNRECORDED = -2  # It dates from before the step's experiment, so nobody knows which way it went.


@dataclass(frozen=True)
class LaterStep:
    name: str  # Only for sentences.
    policy: Floats  # Its segments by its variants: what it will now do.
    usual: int | None  # The variant that unrecorded cases ran; None if an earlier experiment may have served others.
