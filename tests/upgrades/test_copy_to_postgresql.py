"""What can go wrong with the copy. `test_releases.py` shows that a copy is whole and goes on."""

import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.support.live import free_port, run
from tests.upgrades.recordings import restore


@pytest.fixture
def file(tmp_path):
    restore("0.1.0", f"sqlite:///{tmp_path}/released.db")
    return tmp_path / "released.db"


@pytest.fixture
def target(postgres):
    return postgres.new_database()


def copy(file, target):
    return run(f"sqlite:///{file}", "copy-to-postgresql", target)


def ask(url, sql):
    with psycopg.connect(url) as database:
        return database.execute(sql).fetchone()[0]


def has_no_tables(url):
    return ask(url, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == 0


def test_a_file_that_is_in_use_is_neither_copied_nor_migrated(file, target):
    with closing(sqlite3.connect(file)) as idle_service:
        idle_service.execute("SELECT count(*) FROM instances").fetchall()

        assert "stop the service first" in copy(file, target).stderr

        assert idle_service.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
    assert has_no_tables(target)


def test_a_database_that_has_been_used_is_not_written_to(file, target):
    run(target, "token", "list")  # This makes the tables, but no row.
    assert "experiments: 7," in copy(file, target).stdout
    instances = ask(target, "SELECT count(*) FROM instances")

    again = copy(file, target)

    assert again.returncode == 1
    assert "copy into a new, empty one" in again.stderr
    assert ask(target, "SELECT count(*) FROM instances") == instances > 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("UPDATE instances SET segment = 99999 WHERE id = 5", "out of range"),
        ("UPDATE tokens SET name = x'41' WHERE id = 2", "Row 2 of “tokens” reads back differently"),
    ],
)
def test_a_row_that_does_not_arrive_as_it_was_undoes_the_whole_copy(file, target, damage, cause):
    with closing(sqlite3.connect(file, autocommit=True)) as database:
        database.execute(damage)

    result = copy(file, target)

    assert (result.returncode, result.stderr[:6]) == (1, "Error:")
    assert cause in result.stderr
    assert has_no_tables(target)


def test_a_database_that_cannot_hold_all_text_is_refused(file, postgres):
    assert "LATIN1" in copy(file, postgres.new_database("ENCODING LATIN1 LOCALE 'C'")).stderr


def test_a_wrong_address_is_named_without_its_password(file):
    unreachable = f"postgresql://nobody:swordfish@127.0.0.1:{free_port()}/variantry"

    for source, target, cause in [
        (f"sqlite:///{file}", unreachable, "Could not copy"),
        (f"sqlite:///{file}", "postgresql://nobody:swordfish", "not a database URL"),
        (f"sqlite:///{file}", "other.db", "must be like postgresql://"),
        (unreachable, unreachable, "must name the SQLite file"),
    ]:
        errors = run(source, "copy-to-postgresql", target).stderr
        assert cause in errors
        assert "swordfish" not in errors
