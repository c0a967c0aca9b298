"""What a learning run finds."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.learning.data.arrays import Bools, Floats
from app.learning.data.rules import Rules
from app.learning.data.setup import Verdict
from app.learning.parameters.parameter import Tuning
from app.learning.report.evidence import Evidence
from app.learning.report.impact import Interval
from app.learning.report.metrics import MetricEvidence
from app.learning.report.progress import Progress


@dataclass(frozen=True)
class Advice:
    rules: Rules  # With open attributes, what the segments below are.
    allocation: Floats  # Segment by variant; each row sums to 1.
    verdict: Verdict
    time_saved: Interval | None  # Per case, by following the verdict. None while it keeps the default everywhere.
    realised: Interval | None  # The time saved per case since the decision. None until a holdout shows it.
    explanations: list[str]  # Per segment: what is proposed and why, or why it is too early.
    evidence: Evidence
    flags: dict[str, Bools]  # By guardrail (such as fails_more, or metric:cost): segment by variant.
    warnings: list[str]
    progress: Progress
    tunings: tuple[Tuning, ...]  # One for each parameter.
    metrics: tuple[MetricEvidence, ...]  # One for each of the setup's metrics.
    trades: Sequence[Sequence[str | None]]  # With metrics, segment by variant: it against the default, in words.
