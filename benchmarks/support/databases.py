"""Throwaway databases with durability on, and experiments of any size in them."""

import itertools
import tempfile
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path

import structlog
from sqlalchemy import text, update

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
                       ended_at, outcome, attributes)
SELECT {process}, hash || '-stored', {experiment}, 1, {stored_segment}, variant, 1.0 / {variants}, 'batch', start,
       CASE WHEN n % 50 > 0 THEN start + (95 + hash / 50021 % 100 + (segment + variant) % 3 * 5) * 1000000 END,
       CASE WHEN n % 50 > 0 THEN 'completed' END, {attributes}
FROM placed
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
    context, stored = {"kind": {"values": list(range(segments))}}, {"stored_segment": "segment", "attributes": "NULL"}
    if open_attributes:
        context, attributes = _open_context(open_attributes)
        stored = {"stored_segment": "0", "attributes": attributes}
    experiment = api.create(process, context=context, variants=[{"key": key} for key in keys], **settings)
    api.approve(experiment, batch_size=100_000_000)
    with app.app_context(), writing(migrating=True) as session:
        sizes = {"count": instances, "segments": segments, "variants": variants, "start": microseconds(LONG_AGO)}
        ids = {"experiment": experiment, "process": session.get_one(Experiment, experiment).process_id}
        if db.engine.name == "postgresql":
            session.execute(text("SET LOCAL session_replication_role = replica"))  # Skips the foreign key checks.
            stored["attributes"] = f"CAST({stored['attributes']} AS JSON)"
        for statement in (_FILL, _COUNT) if instances else ():
            session.execute(text(statement.format(**sizes, **ids, **stored)))
        session.execute(update(Experiment).filter_by(id=experiment).values(learning_due_at=now() + timedelta(days=1)))
    return experiment


def _open_context(count):
    """Numbers alternate with categories of up to 500 values. Returns the setting, and the SQL for a case's values."""
    context, values = {"kind": {"type": "number"}}, ["segment"]
    for place in range(1, count):
        drawn = f"hash * {48271 + 2002 * place} % 2147483647"
        context[f"attribute {place}"] = {"type": "category" if place % 2 else "number"}
        text = f"""'"Value ' || ({drawn} % {min(500, 1 + 2 * place**2)}) || '"'"""
        values.append(text if place % 2 else f"({drawn} % 100000) || '.5'")
    return context, "'[' || " + " || ', ' || ".join(values) + " || ']'"


def settle(app):
    """Do now what PostgreSQL would do in the background after a large load, in the middle of a measurement."""
    with app.app_context():
        if db.engine.name == "postgresql":
            for statement in ("VACUUM ANALYZE", "CHECKPOINT"):
                db.session.execute(text(statement))
