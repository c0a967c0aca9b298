"""Record who a person is at the identity provider."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for name in ("provider", "subject"):
        op.add_column("people", sa.Column(name, sa.Text()))
    op.create_index("one_person_per_identity", "people", ["provider", "subject"], unique=True)
