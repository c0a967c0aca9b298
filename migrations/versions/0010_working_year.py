"""Let shares serve until the next approval, and keep what follows a decision."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    with op.batch_alter_table("batch_policies") as policies:
        policies.add_column(sa.Column("until_next", sa.Boolean(), nullable=False, server_default=sa.false()))
        policies.add_column(sa.Column("holdout", sa.Double()))
        policies.drop_constraint(op.f("uq_batch_policies_proposal_id"), type_="unique")
        policies.create_index(op.f("ix_batch_policies_proposal_id"), ["proposal_id"])
    op.add_column("experiments", sa.Column("past_rules", sa.JSON(none_as_null=True)))
    op.add_column("experiments", sa.Column("realised", sa.JSON(none_as_null=True)))
    op.add_column("experiments", sa.Column("final_expected_at", sa.BigInteger()))
