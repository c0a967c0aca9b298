"""Keep each case's open attributes, and the rules of batch policies and decisions."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table, name in (("instances", "attributes"), ("batch_policies", "rules"), ("experiments", "rules")):
        op.add_column(table, sa.Column(name, sa.JSON(none_as_null=True)))
    op.add_column("instances", sa.Column("attribute_keys", sa.LargeBinary()))
