"""An experiment's records as files. Each is read in short transactions and written part by part."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

import numpy as np
import orjson
from sqlalchemy import BigInteger, Text, cast, func, select, type_coerce

from app.experience.codebook import Codebook
from app.experience.instances import learning_setup, read_experience
from app.experiments.design import Design, design_of
from app.experiments.metrics import stored_value
from app.experiments.served_rules import BY_RULE
from app.experiments.store import find_experiment
from app.learning.data.arrays import Floats
from app.learning.data.metric import completed_reward
from app.learning.policy import vw_text
from app.reporting.records import audit_view, proposal_view
from app.runtime import now
from models import AuditEntry, Experiment, Instance, Proposal, db

Kind = Literal["instances", "proposals", "audit", "experience"]
type ContextCells = Callable[
    [int | None, str, str], Sequence[object]
]  # From an instance's segment, reason, attributes.
PART_ROWS = 500  # A part takes a few milliseconds, so a web worker routes in between.
_PROPOSALS_PER_PART = 5  # A single proposal can take megabytes.
# This matches wherever a spreadsheet would start a formula. In much of Europe, a semicolon starts a new cell.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@＝＋－＠])|^(?=['\t\r])""")


@dataclass(frozen=True)
class Export:
    filename: str
    content_type: str
    parts: Iterator[bytes]


def export(experiment_id: int, kind: Kind) -> Export:
    """Prepare an export. Every refusal is raised here, because no error can be sent once the download has begun."""
    experiment = find_experiment(experiment_id)
    suffix, content_type, write = FORMATS[kind]
    found = Export(f"experiment-{experiment.id}-{kind}.{suffix}", content_type, write(experiment))
    db.session.rollback()  # A slow download must not hold a transaction.
    return found


def as_text(cell: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would run as a formula, which makes it text."""
    return _FORMULA.sub("'", cell)


def _instances(experiment: Experiment) -> Iterator[bytes]:
    return _instance_parts(experiment.id, design_of(experiment))


def _instance_parts(experiment_id: int, design: Design) -> Iterator[bytes]:
    header = ["key", "variant", "probability", "reason", "batch"] + ["rule"] * design.has_rules
    header += [f"context.{name}" for name in design.segments.attributes]
    header += ["started_at", "ended_at", "duration_seconds", "outcome", "reward"]
    header += ["parameters", "draws", "metrics", "engine_instance_id"]
    header += [f"metrics.{metric.name}" for metric in design.metrics]
    header += ["counts_for"] * design.settings.inherits
    yield "\ufeff".encode() + _csv([map(as_text, header)])  # Without the mark, Excel garbles accents.

    variants = {number: as_text(variant.key) for number, variant in design.servable.items()}
    default, served_number = (
        as_text(design.settings.default_variant),
        func.coalesce(Instance.inherited, Instance.variant),
    )
    context_cells = _rule_and_attributes(design) if design.has_rules else _segment_values(design)
    part = (
        select(Instance.id, Instance.key, served_number, Instance.probability, Instance.reason, Instance.batch)
        .add_columns(Instance.segment, Instance.outcome)
        .add_columns(type_coerce(Instance.started_at, BigInteger), type_coerce(Instance.ended_at, BigInteger))
        .add_columns(cast(Instance.attributes, Text), cast(Instance.parameters, Text), cast(Instance.draws, Text))
        .add_columns(cast(Instance.metrics, Text), Instance.engine_instance_id)
        .add_columns(*(stored_value(metric.name) for metric in design.metrics))
        .filter_by(experiment_id=experiment_id)
        .order_by(Instance.id)
        .limit(PART_ROWS)
    )
    after = 0
    while True:
        with db.engine.connect() as connection:
            rows = connection.execute(part.where(Instance.id > after)).cursor.fetchall()
        if not rows:
            return
        ids, keys, served, chances, reasons, batches, segments, outcomes, starts, ends, *texts = zip(*rows, strict=True)
        after, split = ids[-1], len(texts) - len(design.metrics)
        (attributes, *texts), values = texts[:split], texts[split:]
        counted = (default if variant < 0 else variants[variant] for variant in served)
        columns = (
            map(as_text, keys),
            (variants[variant] for variant in served),
            chances,
            reasons,
            (batch or None for batch in batches),
            *zip(*map(context_cells, segments, reasons, attributes, strict=True), strict=True),
            *_endings(starts, ends, outcomes, np.array(values, np.float64).T, design),
            *((text and as_text(text) for text in column) for column in texts),
            *values,
            *([counted] if design.inheritance else []),
        )
        yield _csv(zip(*columns, strict=True))


def _segment_values(design: Design) -> ContextCells:
    cells: dict[int | None, Sequence[object]] = {None: [None] * len(design.segments.attributes)}
    for segment, labels in enumerate(design.segments.labels):
        cells[segment] = list(map(_cell, labels.values()))
    return lambda segment, _reason, _attributes: cells[segment]


def _rule_and_attributes(design: Design) -> ContextCells:
    def cells(segment: int | None, reason: str, attributes: str) -> Sequence[object]:
        stored = zip(design.settings.context.values(), orjson.loads(attributes), strict=True)
        rule = segment + 1 if segment is not None and reason in BY_RULE else None
        return [rule, *(_cell(attribute.shown(value)) for attribute, value in stored)]

    return cells


def _cell(value: object) -> object:
    return as_text(value) if isinstance(value, str) else value


def _endings(
    starts: Sequence[int], ends: Sequence[int | None], outcomes: Sequence[str | None], values: Floats, design: Design
) -> list[Sequence[object]]:
    """Return the CSV columns from `started_at` to `reward`."""
    started, ended = np.array(starts, "datetime64[us]"), np.array(ends, "datetime64[us]")
    seconds = design.time.between(started.astype(np.int64), np.fmax(started, ended).astype(np.int64))
    outcome = np.array(outcomes)
    rewards = completed_reward(design.metrics, design.scale.reward(seconds), values) if design.scale else seconds
    is_rewarded = ~np.isnat(ended) & (outcome != "void") & (design.scale is not None)

    def shown(values: Any, where: Any) -> Sequence[object]:
        return list(np.where(where, values.astype(object), "").tolist())

    return [
        np.datetime_as_string(started, timezone="UTC").tolist(),
        shown(np.datetime_as_string(ended, timezone="UTC"), ~np.isnat(ended)),
        shown(seconds, ~np.isnat(ended)),
        outcomes,
        shown(rewards * (outcome == "completed"), is_rewarded),
    ]


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def _json_list(table: type[Any], experiment_id: int, view: Callable[[Any], object], size: int) -> Iterator[bytes]:
    """Yield an experiment's rows of a table as a JSON list, oldest first and with one item on each line."""
    part = select(table).filter_by(experiment_id=experiment_id).order_by(table.id).limit(size)
    after, separator = 0, b"\n"
    yield b"["
    while rows := db.session.scalars(part.where(table.id > after)).all():
        after, items = rows[-1].id, [orjson.dumps(view(row), option=orjson.OPT_UTC_Z) for row in rows]
        db.session.rollback()
        yield separator + b",\n".join(items)
        separator = b",\n"
    db.session.rollback()
    yield b"\n]\n"


def _proposals(experiment: Experiment) -> Iterator[bytes]:
    return _json_list(Proposal, experiment.id, proposal_view, _PROPOSALS_PER_PART)


def _audit(experiment: Experiment) -> Iterator[bytes]:
    return _json_list(AuditEntry, experiment.id, audit_view, PART_ROWS)


def _experience(experiment: Experiment) -> Iterator[bytes]:
    design = design_of(experiment)
    codebook = Codebook(design)
    setup = replace(learning_setup(experiment, design), is_number=codebook.is_number)
    experience = read_experience(
        experiment.id, now(), len(design.variants), metrics=setup.metrics, codebook=codebook, time=design.time
    )
    examples = (text for rows in experience for text in vw_text.examples(setup, rows))
    return iter(lambda: "".join(islice(examples, PART_ROWS)).encode(), b"")


FORMATS: dict[Kind, tuple[str, str, Callable[[Experiment], Iterator[bytes]]]] = {
    "instances": ("csv", "text/csv; charset=utf-8", _instances),
    "proposals": ("json", "application/json", _proposals),
    "audit": ("json", "application/json", _audit),
    "experience": ("vw", "text/plain; charset=utf-8", _experience),
}
