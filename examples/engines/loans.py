"""Runs the example experiment on a real engine, with made-up customers and clerks, until it is interrupted."""

import itertools
import json
import os
import random
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click
import requests
from requests.adapters import HTTPAdapter, Retry

from examples.engines.hosts import HOSTS, USER, Host, missing_tools, running_host

EXAMPLES = Path(__file__).parents[1]
EXPERIMENT = json.loads((EXAMPLES / "experiment.json").read_text())
COMMAND = str(Path(sys.executable).with_name("variantry"))
PORT, ENGINE_PORT = 8000, 8080
SECONDS_BETWEEN_CASES = 0.5
TASK_SECONDS = (30, 60)  # The current version has two tasks, and the fast track one.


@click.command(help=__doc__)
@click.argument("engine", type=click.Choice(list(HOSTS)), default="operaton")
def main(engine: str) -> None:
    if reason := missing_tools():
        raise click.ClickException(reason)
    for port in (PORT, ENGINE_PORT):
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            raise click.ClickException(f"The example needs port {port}. {error.strerror}") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.echo(f"Building and starting {engine}. The first time, Maven downloads it.")
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory() as folder,
        running_host(engine, ENGINE_PORT, Path(folder, "engine.log")) as host,
        running_service(Path(folder), host) as service,
    ):
        service.set_up(host)
        click.echo(f"\nThe engine's REST API is at {host.url}, for the user {USER[0]} with the password {USER[1]}.")
        click.echo(
            "Cases are arriving. To watch them and approve the next batch, open this link. Ctrl-C ends it all.\n"
        )
        service.command("person", "add", "admin", "--role", "admin")
        play(host)


class Service:
    url = f"http://127.0.0.1:{PORT}"

    def __init__(self, folder: Path, host: Host) -> None:
        token = secrets.token_hex(24)
        # The user's own settings are left out, so that the example touches no real database or receiver.
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("VARIANTRY_")} | {
            "VARIANTRY_DATABASE_URL": f"sqlite:///{folder}/variantry.db",
            "VARIANTRY_ADMIN_TOKEN": token,
            "VARIANTRY_ENGINES": json.dumps({"main": host.settings()}),
            "VARIANTRY_LEARNING_INTERVAL": "30",
            "VARIANTRY_PUBLIC_URL": self.url,
        }
        self.folder, self.session = folder, requests.Session()
        self.session.headers["Authorization"] = f"Bearer {token}"
        self.session.mount(self.url, HTTPAdapter(max_retries=Retry(total=40, backoff_factor=0.1, backoff_max=2)))

    def set_up(self, host: Host) -> None:
        """Take the steps that the manual describes."""
        experiment = self.call("POST", "/processes/loan/experiments", json=EXPERIMENT | {"engine": "main"})
        for variant in EXPERIMENT["variants"]:
            model = (EXAMPLES / host.kind / f"{variant['definition']}.bpmn").read_bytes()
            self.call("PUT", f"/experiments/{experiment['id']}/bpmn?variant={variant['key']}", files={"file": model})
        self.command("engine", "wrap", str(experiment["id"]), "--deploy")
        self.command("engine", "check")
        self.call("POST", f"/proposals/{experiment['open_proposal_id']}/approve", json={})

    def call(self, method: str, path: str, **request: Any) -> Any:
        response = self.session.request(method, f"{self.url}/api/v1{path}", timeout=60, **request)
        if not response.ok:
            raise click.ClickException(response.text)
        return response.json()

    def command(self, *arguments: str) -> None:
        subprocess.run([COMMAND, *arguments], cwd=self.folder, env=self.environment, check=True)


@contextmanager
def running_service(folder: Path, host: Host) -> Iterator[Service]:
    service, serve = Service(folder, host), [COMMAND, "serve", "--port", str(PORT), "--workers", "1"]
    with (
        (folder / "variantry.log").open("w") as log,
        subprocess.Popen(serve, cwd=folder, env=service.environment, stdout=log, stderr=log) as process,
    ):
        try:
            yield service
        finally:
            process.terminate()


def play(host: Host) -> None:
    due: dict[str, float] = {}
    for number in itertools.count(1):
        customer = random.choice(EXPERIMENT["context"]["customer"]["values"])
        host.open_case("loan-wrapper", f"loan-{number}", {"customer": customer})
        tasks = [task for variant in EXPERIMENT["variants"] for task in host.user_tasks(variant["definition"])]
        due = {task: due.get(task) or time.monotonic() + random.uniform(*TASK_SECONDS) for task in tasks}
        for task, moment in due.items():
            if moment <= time.monotonic():
                host.complete(task)
        time.sleep(SECONDS_BETWEEN_CASES)


if __name__ == "__main__":
    main()
