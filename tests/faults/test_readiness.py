import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest
from sqlalchemy import make_url

from app.server.factory import create_app
from config import Settings
from models import db
from models.schema import migrate
from tests.support.postgres import private_postgres


def readiness(url):
    with (app := create_app(Settings(database_url=url))).app_context():
        migrate()
        status = app.test_client().get("/readyz").status_code
        db.session.remove()
        db.engine.dispose()
    return status


@pytest.fixture
def small_disk():
    with TemporaryDirectory() as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", folder], capture_output=True).returncode:
            pytest.skip("mounting a small disk needs privileges")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.usefixtures("postgres")
def test_postgresql_on_a_full_disk_is_not_ready_until_there_is_room_again(small_disk):
    with private_postgres(small_disk) as server:
        assert readiness(server.url) == 200

        with suppress(OSError):
            (small_disk / "filler").write_bytes(bytes(96 * 2**20))
        assert readiness(server.url) == 503

        (small_disk / "filler").unlink()
        assert readiness(server.url) == 200


def test_a_read_only_postgresql_is_not_ready(postgres):
    url = make_url(postgres.url).set(database="standby").render_as_string()
    with psycopg.connect(postgres.url, autocommit=True) as server:
        server.execute("CREATE DATABASE standby")
        assert readiness(url) == 200

        server.execute("ALTER DATABASE standby SET default_transaction_read_only = on")

    assert readiness(url) == 503
