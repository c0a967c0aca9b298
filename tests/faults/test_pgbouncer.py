"""In transaction mode, PgBouncer gives each transaction whichever server connection is free."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from tests.support.live import eventually, free_port, running_service
from tests.support.postgres import OWNER
from tests.support.traffic import traffic_to

PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
CONFIGURATION = """
[databases]
postgres = host=127.0.0.1 port={server_port} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
"""


@pytest.fixture
def pooled_url(postgres):
    if PGBOUNCER is None:
        pytest.skip("PgBouncer is not installed")
    port, file = free_port(), Path(postgres.folder, "pgbouncer.ini")
    file.write_text(CONFIGURATION.format(server_port=postgres.port, port=port))
    url = f"postgresql://postgres@127.0.0.1:{port}/postgres"

    def is_listening():
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True
        return False

    with subprocess.Popen([PGBOUNCER, "--quiet", file], user=OWNER) as pooler:
        try:
            eventually(is_listening)
            yield url
        finally:
            pooler.kill()


def test_the_service_migrates_routes_learns_and_exports_through_pgbouncer(pooled_url, tmp_path):
    with running_service(tmp_path, pooled_url, learning_interval=0.5) as service:
        experiment = service.api.create(batch_size=100_000)
        service.api.approve(experiment)

        with traffic_to(service.url) as traffic:
            traffic.flows(100)
            assert service.api.learn(experiment)

        assert traffic.refusals == traffic.unanswered == []
        traffic.assert_nothing_lost(service.api, experiment)
        exported = service.api.send("GET", f"/experiments/{experiment}/exports/instances").text
        assert all(f"{key}," in exported for key in traffic.variants)
