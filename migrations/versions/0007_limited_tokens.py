"""Let a token be limited to named processes, and record which token uploaded a history."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("tokens", sa.Column("processes", sa.JSON(none_as_null=True)))
    op.add_column("histories", sa.Column("uploaded_by", sa.Text()))
