"""A PostgreSQL server of one's own, to restart or to measure."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.live import free_port

# Debian keeps the server's programs off the path.
INITDB = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
OWNER = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.


class Postgres:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def run(self, program, *arguments, check=True):
        command = [Path(INITDB).resolve().with_name(program), "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=OWNER, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        self.run("pg_ctl", "-l", "log", "-o", f"-p {self.port} -k {self.folder} -h 127.0.0.1", "start")

    def new_database(self, options=""):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url, autocommit=True) as server:
            server.execute(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def crash(self):
        self.run("pg_ctl", "-m", "immediate", "stop", check=False)


@contextmanager
def private_postgres(parent=None):
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        if OWNER:
            shutil.chown(folder, OWNER)
        server = Postgres(folder)
        server.run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync")
        server.start()
        try:
            yield server
        finally:
            server.crash()
