"""Keep admins' corrections of instances, and who gets an experiment's notices."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("instances", sa.Column("corrected_at", sa.BigInteger()))
    op.add_column("experiments", sa.Column("corrected_at", sa.BigInteger()))
    op.add_column("experiments", sa.Column("recipients", sa.JSON()))
    op.create_table(
        "corrections",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("experiment_id", sa.Integer(), sa.ForeignKey("experiments.id", ondelete="CASCADE"), nullable=False),
        sa.Column("audit_id", sa.Integer(), sa.ForeignKey("audit_entries.id", ondelete="CASCADE"), nullable=False),
        sa.Column("instance_id", sa.BigInteger(), sa.ForeignKey("instances.id", ondelete="CASCADE"), nullable=False),
        sa.Column("before", sa.JSON(), nullable=False),
        sa.Column("after", sa.JSON(), nullable=False),
        sa.Column("reported", sa.JSON()),
    )
    for columns in (["experiment_id", "id"], ["audit_id", "id"], ["instance_id"]):
        op.create_index(f"ix_corrections_{'_'.join(columns)}", "corrections", columns)
