"""Keep each case's unit, and where the unit's variant was drawn."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for name, kind in (("unit", sa.BigInteger()), ("drawn_batch", sa.Integer()), ("drawn_segment", sa.SmallInteger())):
        op.add_column("instances", sa.Column(name, kind))
    binds = sa.text("drawn_batch IS NOT NULL")
    op.create_index(
        "bound_units", "instances", ["experiment_id", "unit", "id"], sqlite_where=binds, postgresql_where=binds
    )
