import fcntl
import os
from functools import partial

import requests
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from app.web import prometheus
from models import writing
from tests.support.api import ADMIN_TOKEN
from tests.support.live import eventually
from tests.support.processes import connect, is_frozen, records, workers

SIGNED = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
ROUTE = "/api/v1/processes/<process>/instances"


def total(exposition, name, **labels):
    samples = (sample for family in text_string_to_metric_families(exposition) for sample in family.samples)
    return sum(
        each.value for each in samples if each.name == f"variantry_{name}" and labels.items() <= each.labels.items()
    )


def test_requests_are_summed_over_all_workers_dead_ones_too(live):
    live.api.create()
    everyone = workers(live)
    for worker in everyone:  # Each answers while the others cannot.
        others = [other for other in everyone if other != worker]
        for other in others:
            other.suspend()
            eventually(partial(is_frozen, other))
        for number in range(3):
            live.api.route(f"{worker.pid}-{number}")
        for other in others:
            other.resume()
    everyone[0].kill()
    eventually(lambda: everyone[0] not in workers(live))

    scraped = requests.get(f"{live.url}/metrics", headers=SIGNED, timeout=30).text

    assert len(everyone) > 1
    assert total(scraped, "requests_total", route=ROUTE, status="201") == 3 * len(everyone)
    assert total(scraped, "request_seconds_count", route=ROUTE) == 3 * len(everyone)


def test_metrics_tell_what_is_stored_and_whether_the_database_answers(api, app):
    odd = 'say "new"\\'
    experiment = api.create(variants=[{"key": "old"}, {"key": odd}])
    api.approve(experiment)
    instances = api.play(20, lambda instance: (150, "failed") if instance["variant"] == odd else None)
    api.post(f"/experiments/{api.create('tickets')}/stop")
    api.learn(experiment)

    scraped = app.test_client().get("/metrics", headers=SIGNED).text

    failed = sum(instance["variant"] == odd for instance in instances)
    assert total(scraped, "instances", process="loans", variant=odd, status="failed") == failed
    assert total(scraped, "instances", variant="old", status="running") == 20 - failed
    assert [total(scraped, "experiments", state=state) for state in ("running", "stopped")] == [1, 1]
    assert [total(scraped, name) for name in ("open_proposals", "failing_experiments", "database_up")] == [1, 0, 1]
    assert total(scraped, "learning_delay_seconds") > 0  # No scheduler runs here.
    with app.app_context():
        with writing() as session:
            session.execute(text("UPDATE learning_runs SET status = 'failed'"))
        assert total(prometheus.exposition().decode(), "failing_experiments") == 1
        with writing() as session:
            session.execute(text("DROP TABLE tallies"))
        assert "variantry_database_up 0.0" in prometheus.exposition().decode()


def test_logs_are_json_with_a_request_id_and_hold_no_secret(live):
    live.api.create()
    url, body = f"{live.url}/api/v1/processes/loans/instances", {"key": "secret-key", "context": {"a": "secret-value"}}

    def post(**headers):
        return requests.post(url, json=body, headers=SIGNED | headers, timeout=30).headers["X-Request-ID"]

    assert post(**{"X-Request-ID": "from-the-proxy"}) == "from-the-proxy"
    made_up = post(**{"X-Request-ID": "secret and unfit"})
    live.api.get("/processes/loans/instances?key=secret-key")
    live.api.using("secret-token").get("/experiments", status=401)
    live.api.get("/secret-path", status=404)
    connect(live, b"secret nonsense\r\n\r\n").close()
    workers(live)[0].kill()
    eventually(lambda: records(live, "library"))

    by_id = {record["request_id"]: record for record in records(live, "request")}
    expected = {"route": ROUTE, "status": 201, "process": "loans", "actor": "token:VARIANTRY_ADMIN_TOKEN"}
    assert expected.items() <= by_id["from-the-proxy"].items()
    assert by_id[made_up]["status"] == 200
    logged = live.log.read_text().partition("\n{")[2]  # After the greeting.
    assert all(line.startswith("{") for line in logged.splitlines()[1:])
    assert "secret" not in logged
    assert ADMIN_TOKEN not in logged


def test_a_start_clears_the_counters_of_killed_servers_and_keeps_those_of_live_ones(tmp_path):
    live, killed = (tmp_path / f"{prometheus._PREFIX}{name}" for name in ("live", "killed"))
    for folder in (live, killed):
        folder.mkdir()
        (folder / "counter.db").touch()
    fcntl.flock(handle := os.open(live, os.O_RDONLY), fcntl.LOCK_EX)

    prometheus._remove_abandoned(tmp_path)

    os.close(handle)
    assert list(tmp_path.iterdir()) == [live]
