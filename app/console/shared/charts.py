"""The geometry of charts, which shared/charts.html draws.

Positions are percentages of the plot, from its top left, so that a chart fits any width while its text keeps its size.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.console.shared.formats import percent
from app.experiments.design import Design
from app.learning.data.arrays import Floats
from app.learning.data.scale import RewardScale
from app.wording import duration_text

PLOT_PIXELS, LABEL_PIXELS = 200, 15
LONGEST_LABEL = 12
MOST_TICKS, HISTOGRAM_BARS = 4, 30
_ROUND_SECONDS = [
    *(unit * size for unit in (1, 60) for size in (1, 2, 5, 10, 15, 30)),
    *(3600 * hours for hours in (1, 2, 3, 6, 12)),
]

type Tick = tuple[float, str]
_SHARE_TICKS: list[Tick] = [(100 - share, f"{share}%") for share in range(0, 101, 25)]
_REWARD_TICKS: list[Tick] = [(100 - share, f"{share / 100:g}") for share in range(0, 101, 25)]


class Line(NamedTuple):
    look: int
    path: str
    dots: list[tuple[float, float]]


class Bar(NamedTuple):
    look: int
    x: float
    y: float
    width: float
    height: float
    title: str


class Label(NamedTuple):
    y: float
    look: int
    text: str


@dataclass(frozen=True)
class Chart:
    description: str  # Screen readers get this in place of the picture.
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    lines: list[Line] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    bands: list[Line] = field(default_factory=list)  # Each is a closed path, which is shaded.
    marks: list[Tick] = field(default_factory=list)  # Each is drawn as a vertical line.

    @property
    def height(self) -> int:
        return max(PLOT_PIXELS, LABEL_PIXELS * len(self.labels))

    @property
    def needs_legend(self) -> bool:
        """Whether a name is too long to stand beside the plot. Shortened names could look the same."""
        return any(len(label.text) > LONGEST_LABEL for label in self.labels)

    @property
    def spaced_labels(self) -> list[Label]:
        """Move the labels apart, each as little as it takes to keep them from overlapping."""
        labels, gap = sorted(self.labels), 100 * LABEL_PIXELS / self.height
        steps = gap * np.arange(len(labels))
        pushed = np.maximum.accumulate([label.y for label in labels] - steps).clip(None, 100 - steps[-1:].sum()) + steps
        return [label._replace(y=round(y, 2)) for label, y in zip(labels, pushed.tolist(), strict=True)]


def variant_looks(design: Design) -> dict[str, int]:
    """Number each variant's look, which sets its colour, hatching and dashes. The default gets 0, plain grey."""
    others = [key for index, key in enumerate(design.variants) if index != design.default]
    return {key: others.index(key) + 1 if key in others else 0 for key in design.variants}


def finished_chart(looks: Mapping[str, int], progress: Mapping[str, Any], working: bool) -> Chart | None:
    reached = max(sum(share is not None for share in curve) for curve in progress["finished"])
    ages, shares = progress["ages"][:reached], [curve[:reached] for curve in progress["finished"]]
    if not any(share for curve in shares for share in curve) or not ages[-1]:
        return None
    lines, labels = _lines(looks, [100 * age / ages[-1] for age in ages], shares, dotted=False)
    halfway = {
        key: next((age for age, share in zip(ages, curve, strict=True) if (share or 0) >= 0.5), None)
        for key, curve in zip(looks, shares, strict=True)
    }
    facts = "; ".join(
        f"{key}: half within {duration_text(age, working)}" for key, age in halfway.items() if age is not None
    )
    return Chart(
        f"Share of cases finished, by age. {facts}", _duration_ticks(ages[-1], working), _SHARE_TICKS, lines, [], labels
    )


def batch_reward_chart(looks: Mapping[str, int], progress: Mapping[str, Any]) -> Chart | None:
    batches, rewards = progress["batches"], progress["batch_reward"]
    known = [reward for row in rewards for reward in row if reward is not None]
    if not known:
        return None
    low, high = reward_range(known)
    curves = [[None if r is None else (r - low) / (high - low) for r in curve] for curve in zip(*rewards, strict=True)]
    lines, labels = _lines(looks, _centres(len(batches)), curves, dotted=True)
    description = f"Mean reward of each variant in batches {batches[0]} to {batches[-1]}"
    return Chart(description, _batch_ticks(batches), reward_ticks(low, high), lines, [], labels)


def served_chart(looks: Mapping[str, int], served: Mapping[int, Sequence[float]]) -> Chart | None:
    """Chart how each batch was split. `served` holds each variant's instances or probability, by batch."""
    served = {batch: parts for batch, parts in served.items() if any(parts)}
    if not served:
        return None
    bars, labels, width = [], {}, min(72 / len(served), 14)
    for centre, (batch, counts) in zip(_centres(len(served)), served.items(), strict=True):
        top = 100.0
        for (key, look), count in zip(looks.items(), counts, strict=True):
            share = count / sum(counts)
            top -= 100 * share
            title = f"Batch {batch}, {key}: {percent(share)}"
            bars.append(Bar(look, centre - width / 2, top, width, 100 * share, title))
            labels[key] = Label(top + 50 * share, look, key)
    description = "Each variant's share of each batch. " + "; ".join(bar.title for bar in bars[-len(looks) :])
    return Chart(description, _batch_ticks(list(served)), _SHARE_TICKS, [], bars, list(labels.values()))


def histogram(durations: Floats, finished: NDArray[np.bool_], scale: RewardScale) -> Chart:
    """Chart the durations in a history. Cases that are still open are hatched, and counted at their age."""
    limit, width = axis_limit(scale), 100 / HISTOGRAM_BARS
    ended, still_open = (np.histogram(durations[kind], HISTOGRAM_BARS, (0, limit))[0] for kind in (finished, ~finished))
    step = _round_number(max(int((ended + still_open).max()), MOST_TICKS) / MOST_TICKS)
    tallest = step * max(1, math.ceil((ended + still_open).max() / step))
    bars = []
    for place, counts in enumerate(zip(ended.tolist(), still_open.tolist(), strict=True)):
        top, span = 100.0, f"{duration_text(limit * place * width / 100)} and a little more"
        for look, (count, kind) in enumerate(zip(counts, ("finished", "still open"), strict=True)):
            top -= (height := 100 * count / tallest)
            bars.append(Bar(look, place * width, top, width, height, f"{span}: {count:,} {kind}"))
    y_ticks = [(100 - 100 * count / tallest, f"{count:,}") for count in range(0, tallest + 1, step)]
    return Chart("Past cases, by how long they took", _duration_ticks(limit), y_ticks, bars=bars)


def reward_curve(scale: RewardScale, working: bool = False) -> Chart:
    limit = axis_limit(scale)
    edges = [*(100 * edge / limit for edge in scale.quantiles if edge <= limit), 100]
    steps = " ".join(f"V{100 - 100 * reward:.1f} H{x:.2f}" for reward, x in zip(scale.rewards, edges, strict=False))
    description = f"The reward falls from 1 to 0, which it reaches at {duration_text(scale.quantiles[-1], working)}"
    return Chart(description, _duration_ticks(limit, working), _REWARD_TICKS, [Line(0, f"M0 0 {steps}", [])])


def axis_limit(scale: RewardScale) -> float:
    """Choose where the time axis ends, so that a few extreme cases do not squeeze all the others into one bar."""
    longest = float(scale.quantiles[-1])
    return min(1.05 * longest, 2 * float(scale.duration_at(0.9)) or math.inf) or 1.0


def reward_range(rewards: Iterable[float | None]) -> tuple[float, float]:
    """Return the range of these rewards, rounded outwards to tenths."""
    known = [reward for reward in rewards if reward is not None] or [0, 1]
    low = min(math.floor(10 * min(known)), 9)
    return low / 10, max(math.ceil(10 * max(known)), low + 1) / 10


def reward_ticks(low: float, high: float) -> list[Tick]:
    return [(100.0 - at, f"{low + (high - low) * at / 100:.2f}") for at in (0, 50, 100)]


def _lines(
    looks: Mapping[str, int], xs: Sequence[float], curves: Iterable[Sequence[float | None]], *, dotted: bool
) -> tuple[list[Line], list[Label]]:
    """Draw a line and a label for each variant. Heights run from 0 to 1, and a line has a gap where one is None."""
    lines, labels = [], []
    for (key, look), curve in zip(looks.items(), curves, strict=True):
        points = [None if y is None else (round(x, 2), round(100 - 100 * y, 2)) for x, y in zip(xs, curve, strict=True)]
        runs = [list(filter(None, run)) for is_known, run in groupby(points, bool) if is_known]
        if runs:
            path = " ".join("M" + " ".join(f"{x} {y}" for x, y in run) for run in runs)
            lines.append(Line(look, path, list(filter(None, points)) if dotted else runs[-1][-1:]))
            labels.append(Label(runs[-1][-1][1], look, key))
    return lines, labels


def _centres(count: int) -> list[float]:
    return [100 * (place + 0.5) / count for place in range(count)]


def _batch_ticks(batches: Sequence[int]) -> list[Tick]:
    every = math.ceil(len(batches) * len(str(batches[-1])) / 16)
    return [(x, str(batch)) for x, batch in zip(_centres(len(batches)), batches, strict=True)][::-every]


def _duration_ticks(limit: float, working: bool = False) -> list[Tick]:
    least, largest = limit / (MOST_TICKS + 1), 3600 if working else 86400
    step: float = next((size for size in _ROUND_SECONDS if size >= least), largest * _round_number(least / largest))
    step = step if limit >= 2 else limit / 2
    return [
        (100 * n * step / limit, duration_text(n * step, working) if n else "0") for n in range(int(limit / step) + 1)
    ]


def _round_number(least: float) -> int:
    """Round up to the next of 1, 2, 5, 10, 20 and so on."""
    return next(size * int(10**power) for power in range(20) for size in (1, 2, 5) if size * 10**power >= least)
