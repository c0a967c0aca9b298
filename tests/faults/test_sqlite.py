import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import requests
from alembic.migration import MigrationContext
from alembic.operations import Operations
from click.testing import CliRunner
from sqlalchemy import Column, Integer, make_url, text, update

from app.cli.backup import backup
from app.runtime.bootstrap import bare_app
from config import Settings
from models import Process, database, db, sqlite, writing
from models.schema import migrate
from tests.support.live import COMMAND, environment, running_service
from tests.support.processes import workers
from tests.support.traffic import traffic_to

pytestmark = pytest.mark.usefixtures("sqlite_only")


@pytest.fixture
def small_disk(tmp_path):
    """A real one where we may mount it."""
    (folder := tmp_path / "disk").mkdir()
    subprocess.run(["sh", "-c", 'mount -t tmpfs -o size=32m tmpfs "$0"', folder], capture_output=True)
    yield folder
    if folder.is_mount():
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def no_room(folder, service):
    if folder.is_mount():
        with suppress(OSError):
            (folder / "filler").write_bytes(bytes(32 * 2**20))
        yield
        (folder / "filler").unlink()
        return
    for worker in workers(service):
        worker.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
    yield
    for worker in workers(service):
        worker.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))


def test_a_full_disk_gives_503_until_there_is_room_again(small_disk):
    with running_service(small_disk, f"sqlite:///{small_disk}/full.db") as service:  # Its log is on that disk too.
        experiment = service.api.create(batch_size=100_000)
        service.api.approve(experiment)

        with traffic_to(service.url) as traffic:
            with no_room(small_disk, service):
                traffic.is_refused()
                assert service.api.get(f"/experiments/{experiment}")["state"] == "running"
                assert requests.get(f"{service.url}/readyz", timeout=60).status_code == 503
            traffic.flows()
            assert requests.get(f"{service.url}/readyz", timeout=60).status_code == 200

        traffic.assert_nothing_lost(service.api, experiment)
        assert not traffic.unanswered


def test_a_locked_database_gives_503_until_it_is_free_again(monkeypatch, request, database_url):
    monkeypatch.setattr(database, "LOCK_TIMEOUT_SECONDS", 0.2)
    api = request.getfixturevalue("api")
    experiment = api.create()

    with closing(sqlite3.connect(make_url(database_url).database)) as other:
        other.execute("BEGIN IMMEDIATE")
        refusal = api.send("POST", "/processes/loans/instances", {"key": "a"})
        assert api.get(f"/experiments/{experiment}")["counts"]["started"] == 0

    assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "2")
    api.route("a", status=201)


def test_a_short_lock_only_delays_a_request(api, database_url):
    api.create()
    other = sqlite3.connect(make_url(database_url).database, check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    threading.Timer(0.3, other.close).start()

    api.route("a", status=201)


def test_the_write_ahead_log_stays_small_under_writers_that_never_pause(api, settings, monkeypatch):
    monkeypatch.setattr(sqlite, "MAX_LOG_BYTES", 2**20)
    api.create()
    app, log = bare_app(settings), f"{make_url(settings.database_url).database}-wal"

    def write(letter):
        with app.app_context():
            for number in range(100):
                with writing() as session:
                    session.execute(update(Process).values(key=f"{letter}{number}" * 20_000))
        return Path(log).stat().st_size

    with ThreadPoolExecutor(3) as pool:
        assert max(pool.map(write, "abc")) < 20 * 2**20  # Of some 60 MB written.


def test_a_migration_that_rebuilds_a_table_keeps_the_rows_that_depend_on_it(api, app):
    experiment = api.create()
    api.route("a")

    with app.app_context(), writing(migrating=True) as session:
        operations = Operations(MigrationContext.configure(session.connection()))
        with operations.batch_alter_table("experiments", recreate="always") as table:
            table.add_column(Column("added", Integer))

    api.route("a", status=200)
    with app.app_context():
        assert db.session.scalar(text("PRAGMA foreign_keys")) == 1
    assert api.get(f"/experiments/{experiment}")["counts"]["started"] == 1


def test_a_new_database_is_for_its_owner_alone(tmp_path):
    with bare_app(Settings(database_url=f"sqlite:///{tmp_path}/new.db")).app_context():
        migrate()

        assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


def test_a_backup_taken_under_load_restores_to_a_working_service(live, tmp_path, database_url):
    experiment = live.api.create(batch_size=100_000)
    live.api.approve(experiment)

    with traffic_to(live.url) as traffic:
        before = dict(traffic.variants), set(traffic.completed)
        subprocess.run([COMMAND, "backup", tmp_path / "copy.db"], env=environment(database_url), check=True)

    assert not traffic.refusals
    assert [path.name for path in tmp_path.glob("*copy.db*")] == ["copy.db"]
    with running_service(tmp_path, f"sqlite:///{tmp_path}/copy.db") as restored:
        traffic.variants, traffic.completed = before
        traffic.assert_nothing_lost(restored.api, experiment)
        assert restored.api.route("after the restore", status=201)["reason"] == "batch"


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ("missing.db", "copy.db", "There is no database"),
        ("test.db", "test.db", "exists"),
        ("test.db", "nowhere/copy.db", "No such file"),
        ("notes.txt", "copy.db", "not a database"),
    ],
)
def test_a_backup_that_cannot_be_made_says_why_and_leaves_nothing(database_url, tmp_path, source, target, cause):
    (tmp_path / "notes.txt").write_text("not a database " * 100)
    env = {"VARIANTRY_DATABASE_URL": f"sqlite:///{tmp_path / source}"}

    result = CliRunner().invoke(backup, [str(tmp_path / target)], env=env)

    assert result.exit_code == 1
    assert cause in result.output
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.txt", "test.db"]
