"""Throwaway databases with durability on, and experiments of any size in them."""

import itertools
import tempfile
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path

import numpy as np
import structlog
from sqlalchemy import JSON, BigInteger, Column, LargeBinary, MetaData, Table, text, update

from app.experiments.context.attributes import Attribute, packed_keys
from app.runtime import now
from app.server.factory import create_app
from config import Settings
from models import Experiment, db, writing
from models.schema import migrate
from models.types import microseconds
from tests.support.api import ADMIN_TOKEN, LONG_AGO, Api
from tests.support.postgres import INITDB, private_postgres

KINDS = ("SQLite", "PostgreSQL")
# Keys are scattered like UUIDs. Durations depend on the segment and the variant, and one case in 50 still runs.
_FILL = """
WITH RECURSIVE number(n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM number WHERE n < {count}),
drawn AS (SELECT n, n * 2654435761 % 4294967291 AS hash, {start} + n * 1000000 AS start FROM number),
placed AS (SELECT *, hash % {segments} AS segment, hash / 1009 % {variants} AS variant FROM drawn)
INSERT INTO instances (process_id, key, experiment_id, batch, segment, variant, probability, reason, started_at,
                       ended_at, outcome, attributes, attribute_keys)
SELECT {process}, hash || '-stored', {experiment}, 1, {stored_segment}, variant, 1.0 / {variants}, 'batch', start,
       CASE WHEN n % 50 > 0 THEN start + (95 + hash / 50021 % 100 + (segment + variant) % 3 * 5) * 1000000 END,
       CASE WHEN n % 50 > 0 THEN 'completed' END, {attributes}
FROM placed {contexts}
"""
_COUNT = """
INSERT INTO tallies (experiment_id, batch, variant, started, completed, failed, cancelled, void, deleted, changes)
SELECT experiment_id, batch, variant, count(*), count(outcome), 0, 0, 0, 0, count(*) FROM instances
WHERE experiment_id = {experiment} GROUP BY experiment_id, batch, variant
"""


def available_kinds(wanted=None):
    if INITDB is None:
        print("PostgreSQL is left out: its server programs (initdb) are not installed.\n")
    return [kind for kind in KINDS if wanted in (None, kind.lower()) and (INITDB or kind == "SQLite")]


@contextmanager
def databases(kind):
    """A folder, and a function that gives the URL of a new empty database."""
    with ExitStack() as stack:
        # Not in /tmp, which may be memory: a flush must cost what it costs.
        folder, numbers = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp"))), itertools.count()
        server = stack.enter_context(private_postgres(folder.parent)) if kind == "PostgreSQL" else None

        def new_url():
            return server.new_database() if server else f"sqlite:///{folder}/bench{next(numbers)}.db"

        yield folder, new_url


@contextmanager
def opened(url):
    """The application in this process, without its request log."""
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    app = create_app(Settings(database_url=url, admin_token=ADMIN_TOKEN))
    with app.app_context():
        migrate()
    yield app
    with app.app_context():
        db.engine.dispose()


def add_experiment(app, process, instances, segments=4, variants=2, open_attributes=0, **settings):
    """One whose current batch holds that many instances, and has room for more.

    Its one attribute is `kind`, which is the segment. With `open_attributes`, `kind` is the first of them.
    """
    api = Api.in_process(app)
    keys = ["old", *(f"new-{number}" for number in range(1, variants))]
    context = {"kind": {"type": "number"} if open_attributes else {"values": list(range(segments))}}
    context |= {f"attribute {n}": {"type": "category" if n % 2 else "number"} for n in range(1, open_attributes)}
    experiment = api.create(process, context=context, variants=[{"key": key} for key in keys], **settings)
    api.approve(experiment, batch_size=100_000_000)
    with app.app_context(), writing(migrating=True) as session:
        sizes = {"count": instances, "segments": segments, "variants": variants, "start": microseconds(LONG_AGO)}
        ids = {"experiment": experiment, "process": session.get_one(Experiment, experiment).process_id}
        if db.engine.name == "postgresql":
            session.execute(text("SET LOCAL session_replication_role = replica"))  # Skips the foreign key checks.
        stored = {"stored_segment": "segment", "attributes": "NULL, NULL", "contexts": ""}
        if open_attributes:
            contexts = f"JOIN contexts ON place = hash % {_draw_contexts(session, context, segments)}"
            stored = {"stored_segment": "0", "attributes": "attributes, attribute_keys", "contexts": contexts}
        for statement in (_FILL, _COUNT) if instances else ():
            session.execute(text(statement.format(**sizes, **ids, **stored)))
        session.execute(update(Experiment).filter_by(id=experiment).values(learning_due_at=now() + timedelta(days=1)))
    return experiment


def _draw_contexts(session, context, segments):
    """Fill a temporary table of contexts for cases to take, and return its size. A category has up to 500 values."""
    rng, count, attributes = np.random.default_rng(0), 5003 * segments, [Attribute(**each) for each in context.values()]
    columns = [[place % segments for place in range(count)]]
    for n in range(1, len(context)):
        drawn = rng.integers(min(500, 1 + 2 * n**2) if n % 2 else 100_000, size=count).tolist()
        columns.append([f"Value {number}" if n % 2 else number + 0.5 for number in drawn])
    kinds = (
        Column("place", BigInteger, primary_key=True),
        Column("attributes", JSON),
        Column("attribute_keys", LargeBinary),
    )
    table = Table("contexts", MetaData(), *kinds, prefixes=["TEMPORARY"])
    session.execute(text("DROP TABLE IF EXISTS contexts"))
    table.create(session.connection())
    rows = enumerate(zip(*columns, strict=True))
    session.execute(
        table.insert(),
        [{"place": n, "attributes": row, "attribute_keys": packed_keys(attributes, row)} for n, row in rows],
    )
    return count


def settle(app):
    """Do now what PostgreSQL would do in the background after a large load, in the middle of a measurement."""
    with app.app_context():
        if db.engine.name == "postgresql":
            for statement in ("VACUUM ANALYZE", "CHECKPOINT"):
                db.session.execute(text(statement))
