"""`variantry demo`: a made-up loan process, played over HTTP against a real service."""

import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import click
import numpy as np
import requests
from requests.adapters import HTTPAdapter, Retry

from app.experiments.context.wording import segment_text
from app.proposals.content import is_proven, segments_of
from app.proposals.impact import impact_sentence
from app.simulation import loan_demo
from app.wording import duration_text

BATCHES = 12
PROCESS = "/processes/demo-loans"


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False  # A proxy cannot reach our loopback.
        self.session.headers["Authorization"] = f"Bearer {token}"
        while_starting = Retry(total=120, read=False, backoff_factor=0.1, backoff_max=0.5)
        self.session.mount(url, HTTPAdapter(max_retries=while_starting))

    def call(self, method: str, path: str, body: object = None) -> Any:
        response = self.session.request(method, f"{self.url}/api/v1{path}", json=body, timeout=120)
        if not response.ok:
            raise click.ClickException(f"{method} {path} answered {response.status_code}: {response.text}")
        return response.json()


@click.command()
@click.option("--seed", default=0, type=click.IntRange(0), help="For the made-up cases.")
def demo(seed: int) -> None:
    """Play a made-up process against a throwaway service, on a fast clock."""
    click.echo(f"{loan_demo.STORY}\n")
    with _throwaway_service() as client:
        _play(client, np.random.default_rng(seed))


@contextmanager
def _throwaway_service() -> Iterator[Client]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_urlsafe()
    with TemporaryDirectory() as folder, TemporaryFile("a+") as log:
        settings = {"VARIANTRY_DATABASE_URL": f"sqlite:///{folder}/demo.db", "VARIANTRY_ADMIN_TOKEN": token}
        # The scheduler is off, because it goes by the real clock and the demo does not.
        command = [sys.executable, sys.argv[0], "serve", "--port", str(port), "--workers", "1", "--no-scheduler"]
        with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL, stderr=log) as server:
            client = Client(f"http://127.0.0.1:{port}", token)
            try:
                yield client
            except click.ClickException, requests.RequestException:
                log.seek(0)  # The server's log is shown only after a failure, as it would bury the demo's output.
                click.echo(log.read(), err=True)
                raise
            finally:
                client.session.close()
                server.terminate()


def _play(client: Client, rng: np.random.Generator) -> None:
    settings = loan_demo.experiment_settings(rng)
    experiment = f"/experiments/{client.call('POST', f'{PROCESS}/experiments', settings)['id']}"
    proposal = client.call("GET", f"{experiment}/proposal")
    clock = opening = datetime.now(UTC) - timedelta(days=365)
    running: dict[str, datetime] = {}

    def learn(as_of: datetime) -> Any:
        ended = [key for key, end in running.items() if end <= as_of]
        completions = [{"key": key, "ended_at": running.pop(key).isoformat()} for key in ended]
        client.call("POST", f"{PROCESS}/completions/bulk", {"completions": completions})
        return client.call("POST", f"{experiment}/learning-runs", {"as_of": as_of.isoformat()})["proposal"]

    for batch in range(1, BATCHES + 1):
        client.call("POST", f"/proposals/{proposal['id']}/approve")
        starts = []
        for place in range(proposal["batch_size"]):
            clock += timedelta(seconds=loan_demo.next_arrival(rng))
            starts.append({"key": f"loan-{batch}-{place}", "context": loan_demo.context(rng), "started_at": str(clock)})
        for instance in client.call("POST", f"{PROCESS}/instances/bulk", {"instances": starts})["results"]:
            took = timedelta(seconds=loan_demo.duration(rng, instance["context"], instance["variant"]))
            running[instance["key"]] = datetime.fromisoformat(instance["started_at"]) + took
        served, proposal = segments_of(proposal), learn(clock)
        if (rules := segments_of(proposal)) != served:
            click.echo(f"\nNew rules: {'; '.join(segment_text(rule, len(rules)) for rule in rules)}.")
        shares = ", ".join(f"{row['probabilities']['fast-track']:6.1%}" for row in proposal["allocation"])
        day = (clock - opening).days
        proof = "  Gain proven." if is_proven(proposal) else ""
        click.echo(f"Batch {batch:2}, day {day:2}, {len(running):3} running. Next on fast-track: {shares}{proof}")

    client.call("POST", f"{experiment}/cool-off")
    final = learn(max(running.values(), default=clock))
    click.echo(f"\n{impact_sentence(final['impact'])}" if final["impact"] else "")
    click.echo("After the cool-off, the winners are:")
    winners = client.call("POST", f"{experiment}/decision")["winners"]
    for winner, row in zip(winners, final["allocation"], strict=True):
        median = duration_text(row["evidence"][winner["variant"]]["median_duration"])
        rule = segment_text(winner["segment"], len(winners))
        click.echo(f"  {rule} -> {winner['variant']} (median {median})\n    {row['explanation']}")
