import os
import signal
import socket
import subprocess

import psutil

from tests.support.api import ADMIN_TOKEN
from tests.support.live import COMMAND, environment, eventually, running_service
from tests.support.processes import connect, has_ended, port_of, records, scheduler, workers
from tests.support.traffic import traffic_to


def test_killing_workers_and_then_the_whole_service_loses_nothing(live, api, tmp_path, database_url):
    experiment = live.api.create(batch_size=150)
    live.api.approve(experiment)

    with traffic_to(live.url) as traffic:
        for worker in workers(live):
            worker.kill()
            traffic.flows()
        everything = psutil.Process(live.process.pid).children()
        os.killpg(live.process.pid, signal.SIGKILL)
        eventually(lambda: all(map(has_ended, everything)))
        with running_service(tmp_path, database_url, port=port_of(live)):
            traffic.flows()

    traffic.assert_nothing_lost(api, experiment)
    assert api.get(f"/experiments/{experiment}")["batch"]["admitted"] == 150
    assert traffic.unanswered


def test_sigterm_finishes_a_request_in_flight_and_waits_for_no_idle_client(live):
    live.api.create()
    everything = [scheduler(live), *workers(live)]
    head = "POST /api/v1/processes/loans/instances HTTP/1.1\r\nHost: x\r\nContent-Length: 12\r\n"
    head += f"Expect: 100-continue\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\n\r\n"

    with connect(live) as idle, connect(live, head.encode()) as in_flight:
        assert in_flight.recv(1000).startswith(b"HTTP/1.1 100")
        live.process.terminate()
        eventually(lambda: has_ended(everything[0]))  # The workers got the signal along with the scheduler.
        in_flight.sendall(b'{"key": "a"}')

        assert in_flight.recv(1000).startswith(b"HTTP/1.1 201")
        assert live.process.wait(25) == 0
        assert idle.recv(1) == b""
    assert all(map(has_ended, everything))


def test_sigterm_reaches_children_that_were_only_just_forked(tmp_path, database_url, monkeypatch):
    # All but the first child dawdle before they set their handlers.
    (tmp_path / "sitecustomize.py").write_text(
        "import os, time\nforks = []\n"
        "os.register_at_fork(before=lambda: forks.append(1), after_in_child=lambda: time.sleep(3 * (len(forks) > 1)))"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with running_service(tmp_path, database_url, "--workers=2") as service:
        service.process.terminate()

        assert service.process.wait(25) == 0


def test_sighup_renews_the_workers_and_the_scheduler(live):
    old = [scheduler(live), *workers(live)]

    live.process.send_signal(signal.SIGHUP)

    eventually(lambda: all(map(has_ended, old)) and scheduler(live) not in old)
    eventually(lambda: len(workers(live)) == len(old) - 1)
    assert not has_ended(scheduler(live))
    assert {record["level"] for record in records(live)} == {"info"}
    live.api.create()


def test_killing_the_master_leaves_no_process_behind(live):
    experiment = live.api.create()
    live.api.learn(experiment)
    everything = psutil.Process(live.process.pid).children(recursive=True)

    live.process.kill()

    eventually(lambda: all(map(has_ended, everything)))


def test_a_port_in_use_is_named_and_does_not_use_up_the_first_token(tmp_path, empty_database_url):
    env = environment(empty_database_url, admin_token="")
    with socket.create_server(("127.0.0.1", 0)) as occupant:
        port = occupant.getsockname()[1]
        failed = subprocess.run([COMMAND, "serve", "--port", str(port)], env=env, capture_output=True, text=True)

    assert failed.returncode == 1
    assert f"Cannot listen on 127.0.0.1:{port}" in failed.stderr
    with running_service(tmp_path, empty_database_url, "--no-scheduler", admin_token="") as service:
        assert "vt_" in service.log.read_text()
