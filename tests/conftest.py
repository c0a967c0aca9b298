"""Every test gets a new database: a SQLite file, or one on the PostgreSQL server that TEST_POSTGRES_URL names."""

import gc
import os
import random
import shutil
import uuid
from contextlib import contextmanager
from functools import cache

import hypothesis
import psycopg
import pytest
from jinja2 import FileSystemBytecodeCache
from sqlalchemy import make_url
from werkzeug.routing import Rule

from app.runtime.bootstrap import bare_app
from app.server.factory import create_app
from config import Settings
from models import db
from models.schema import migrate
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.live import running_service
from tests.support.postgres import INITDB, private_postgres

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
hypothesis.settings.load_profile("seeded")

POSTGRES_URL = os.environ.get("TEST_POSTGRES_URL")


class CompiledStatements(dict):
    """SQLAlchemy's cache of statements, kept from test to test. Its keys begin with each engine's own dialect."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, statement):
        super().__setitem__((key[0].name, *key[1:]), statement)


COMPILED_STATEMENTS = CompiledStatements()


def pytest_configure(config):
    config.addinivalue_line("markers", "database: uses the database that TEST_POSTGRES_URL chooses")


def pytest_itemcollected(item):
    if {"migrated_template", "empty_database_url"} & set(item.fixturenames):
        item.add_marker("database")


def pytest_collection_finish():
    gc.freeze()  # Otherwise the collector keeps searching all that has been imported.


@contextmanager
def new_database(folder, template=None):
    if not POSTGRES_URL:
        if template:
            shutil.copy(make_url(template).database, folder / "test.db")
        yield f"sqlite:///{folder}/test.db"
        return
    name, source = f"test_{uuid.uuid4().hex}", make_url(template).database if template else "template0"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {source}")
        yield make_url(POSTGRES_URL).set(database=name).render_as_string(hide_password=False)
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(autouse=True)
def repeatable_seeds(monkeypatch):
    """For experiments that are created in this process."""
    monkeypatch.setattr("secrets.randbits", random.Random(0).getrandbits)


@pytest.fixture(scope="session", autouse=True)
def repeatable_seeds_in_commands(tmp_path_factory):
    """One seed for every experiment, since any worker may be the one to create it."""
    folder = tmp_path_factory.mktemp("seeds")
    (folder / "sitecustomize.py").write_text("import secrets\nsecrets.randbits = lambda bits: 1\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session", autouse=True)
def url_builders_on_demand():
    """Werkzeug compiles two functions for each route, which is most of making an application. A test calls few."""
    compile_builder = Rule._compile_builder

    def on_demand(rule, append_unknown):
        builder = cache(lambda: compile_builder(rule, append_unknown))
        return lambda self, /, **values: builder()(self, **values)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rule, "_compile_builder", on_demand)
        yield


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    """Compiling them anew would take most of a console test's time."""
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture(scope="session")
def migrated_template(tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("template")) as url:
        with bare_app(Settings(database_url=url)).app_context():
            migrate()
            db.session.remove()
            db.engine.dispose()
        yield url


@pytest.fixture(scope="module")
def postgres():
    if INITDB is None:
        pytest.skip("PostgreSQL's initdb is not installed")
    with private_postgres() as server:
        yield server


@pytest.fixture
def empty_database_url(tmp_path):
    with new_database(tmp_path) as url:
        yield url


@pytest.fixture
def database_url(tmp_path, migrated_template):
    with new_database(tmp_path, migrated_template) as url:
        yield url


@pytest.fixture
def settings(database_url):
    return Settings(database_url=database_url, admin_token=ADMIN_TOKEN)


@pytest.fixture
def app(settings, compiled_templates):
    app = create_app(settings)
    app.testing, app.jinja_env.bytecode_cache = True, compiled_templates
    with app.app_context():
        db.engine.update_execution_options(compiled_cache=COMPILED_STATEMENTS)
    yield app
    with app.app_context():
        db.engine.dispose()


@pytest.fixture
def api(app):
    """The REST API, called in this process with the admin token."""
    return Api.in_process(app)


@pytest.fixture
def live(database_url, tmp_path):
    """The installed command under gunicorn, with its scheduler."""
    with running_service(tmp_path, database_url) as service:
        yield service
