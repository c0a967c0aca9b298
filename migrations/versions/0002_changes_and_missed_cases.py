"""Count changes and missed cases in the tallies, and keep a start that was reported in the future."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("instances", sa.Column("future_start", sa.BigInteger(), nullable=True))
    op.alter_column("tallies", "amended", new_column_name="changes")
    for name in ("changed_at", "unknown_segment", "no_batch"):
        op.add_column("tallies", sa.Column(name, sa.BigInteger(), server_default="0", nullable=False))
    # Stored runs and proposals hold this sum, so an upgrade alone is no news to learn from.
    op.execute("UPDATE tallies SET changes = changes + started + completed + failed + cancelled + void + 3 * deleted")
