import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text

from app.errors import Conflict
from models import db, writing
from models.schema import migrate


def test_migrations_produce_the_declared_schema(app):
    with app.app_context():
        connection = db.session.connection()

        assert compare_metadata(MigrationContext.configure(connection), db.metadata) == []
        for table in db.metadata.tables.values():  # Alembic's comparison leaves check constraints out.
            declared = {each.name for each in table.constraints if each.name.startswith("ck_")}
            assert {each["name"] for each in inspect(connection).get_check_constraints(table.name)} == declared


def test_a_database_from_a_newer_release_is_refused(app):
    with app.app_context():
        with writing() as session:
            session.execute(text("UPDATE alembic_version SET version_num = '9999'"))

        with pytest.raises(Conflict, match="newer"):
            migrate()
