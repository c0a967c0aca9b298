"""Record who issued each link and token. Those that exist keep working, with no issuer."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name in ("sign_in_links", "tokens"):
        with op.batch_alter_table(name) as table:
            table.add_column(sa.Column("issuer", sa.Text()))
            table.add_column(sa.Column("issuer_id", sa.Integer()))
            table.create_foreign_key(op.f(f"fk_{name}_issuer_id"), "people", ["issuer_id"], ["id"], ondelete="SET NULL")
    op.add_column("tokens", sa.Column("review_reason", sa.Text()))
