"""The installed `variantry` command, run as an operator would."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import requests

from tests.support.api import ADMIN_TOKEN, Api
from tests.support.processes import records

COMMAND = str(Path(sys.executable).with_name("variantry"))


@dataclass
class Service:
    url: str
    process: subprocess.Popen
    log: Path

    @property
    def api(self):
        return Api.over_http(self.url)


def eventually(check, seconds=60, pause=0.05):
    """The first true value that `check` returns. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(pause)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(database_url, **settings):
    ours = {"database_url": database_url, "admin_token": ADMIN_TOKEN} | settings
    return os.environ | {f"VARIANTRY_{name.upper()}": str(value) for name, value in ours.items()}


def run(database_url, *arguments, **settings):
    env = environment(database_url, **settings)
    return subprocess.run([COMMAND, *arguments], env=env, capture_output=True, text=True, check=False)


@contextmanager
def running_service(folder, database_url, *options, port=None, **settings):
    port = port or free_port()
    log = folder / f"service-{port}.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [COMMAND, "serve", "--port", str(port), *options],
            cwd=folder,
            env=environment(database_url, **settings),
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    service = Service(f"http://127.0.0.1:{port}", process, log)

    def is_ready():
        assert process.poll() is None, log.read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"{service.url}/readyz", timeout=30).ok
        return False

    try:
        eventually(is_ready)
        if "--no-scheduler" not in options:  # It is forked last, and only the log tells it from a worker.
            eventually(lambda: records(service, "scheduler_started"))
        yield service
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
