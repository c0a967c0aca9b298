"""Keep the decision that a follow-up inherits, and which of its winners each case got."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("experiments", sa.Column("inherited", sa.JSON(none_as_null=True)))
    op.add_column("instances", sa.Column("inherited", sa.SmallInteger()))
