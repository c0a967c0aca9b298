import socket
import sys
import time
from contextlib import ExitStack, suppress

import pytest

from app.server.bridge import BUFFER_BYTES
from tests.console.visitors import signed_in
from tests.support.api import ADMIN_TOKEN
from tests.support.live import eventually
from tests.support.processes import connect, port_of, records, workers

POST = f"POST /api/v1/processes/loans/instances HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\n"
SIGN_IN = "POST /sign-in HTTP/1.1\r\nHost: x\r\nContent-Type: application/x-www-form-urlencoded\r\n"
STALLS = {
    "says nothing": "",
    "stops in the head": POST,
    "stops in the body": POST + 'Content-Length: 100\r\n\r\n{"key',
    "stops in a chunk": POST + 'Transfer-Encoding: chunked\r\n\r\nff\r\n{"key',
    "stops in a large body": POST + f'Content-Length: {2 * BUFFER_BYTES}\r\n\r\n{{"key',
    "stops in a large sign-in": SIGN_IN + f"Content-Length: {2 * BUFFER_BYTES}\r\n\r\nname=",
    "stays after the answer": "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n",
    "stays after being told to go": "GET /healthz HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n",
    "does not read": "GET /docs/swagger-ui-bundle.js HTTP/1.1\r\nHost: x\r\n\r\n" * 10,
}
LEFT_TO_A_PROXY = ("says nothing", "stops in the head")


def is_closed(client):
    """Takes what was sent, up to the end."""
    with suppress(ConnectionResetError):
        while client.recv(2**20):
            pass
    return True


def routes(service, padding=0):
    body = '{"key":"a"}'.ljust(padding)
    with connect(service, f"{POST}Content-Length: {len(body)}\r\n\r\n{body}".encode()) as prompt:
        prompt.settimeout(20)  # Less than any stalled client is given.
        return prompt.recv(1000).startswith(b"HTTP/1.1 20")


def test_stalled_clients_of_every_kind_hold_up_neither_small_calls_nor_large_ones(app, serve_after):
    cookie = signed_in(app, "Ann", "viewer").client.get_cookie("variantry").value
    signed_in_stall = STALLS["stops in a large sign-in"].replace("Host:", f"Cookie: variantry={cookie}\r\nHost:")
    few_threads = "from app.server import bridge; bridge.THREADS = 4; bridge.MAX_AWAITED_BODIES = 20"
    with serve_after(few_threads) as service, ExitStack() as clients:
        service.api.create()
        for kind, first_bytes in (STALLS | {"is signed in": signed_in_stall}).items():
            for _ in range(25):  # More than there are threads, or connections to the database.
                clients.enter_context(connect(service, first_bytes.encode()))

            assert routes(service), kind
            assert routes(service, padding=2 * BUFFER_BYTES), kind


def test_a_worker_that_fills_up_with_silent_clients_is_replaced(serve_after):
    few_files = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))"
    with serve_after(few_files) as service, ExitStack() as clients:
        service.api.create()

        silent = [clients.enter_context(connect(service)) for _ in range(100)]

        assert is_closed(silent[0])
        assert routes(service)
        assert records(service, "too_many_connections")


def test_stalled_clients_are_dropped_but_a_steady_upload_is_not(serve_after):
    impatient = "from app.server import master; master.IDLE_SECONDS = 1; master.PAUSE_SECONDS = 5"
    with serve_after(impatient) as service, ExitStack() as clients:
        experiment = service.api.create()
        timed = [first_bytes for kind, first_bytes in STALLS.items() if kind not in LEFT_TO_A_PROXY]
        stalled = [clients.enter_context(connect(service, first_bytes.encode())) for first_bytes in timed]

        def steady():
            yield b'{"key": "steady"'
            for _ in range(30):
                time.sleep(0.2)
                yield b" " * 20_000
            yield b"}"

        assert service.api.send("POST", "/processes/loans/instances", data=steady()).status_code == 201
        assert all(map(is_closed, stalled))
        assert service.api.get(f"/experiments/{experiment}")["counts"]["started"] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits how long a reply may stay unread")
def test_a_client_that_does_not_read_is_dropped(serve_after):
    with serve_after("from app.server import master; master.IDLE_SECONDS = 1") as service:
        [worker] = workers(service)

        with connect(service, STALLS["does not read"].encode()) as deaf:
            deaf.recv(1)

            assert eventually(lambda: all(each.raddr != deaf.getsockname() for each in worker.net_connections()))


@pytest.mark.skipif(sys.platform != "linux", reason="macOS keeps at most 128 connections waiting")
def test_a_burst_of_new_connections_is_queued_while_the_worker_is_busy(serve_after):
    with serve_after("") as service:
        [worker] = workers(service)

        def queues_a_burst():
            with suppress(TimeoutError), ExitStack() as clients:
                worker.suspend()
                clients.callback(worker.resume)
                for _ in range(300):
                    clients.enter_context(socket.create_connection(("127.0.0.1", port_of(service)), timeout=0.5))
                return True
            time.sleep(0.5)  # A new worker lengthens the queue a moment after it begins to serve.
            return False

        assert eventually(queues_a_burst, seconds=20)


def test_a_request_that_is_cut_off_does_nothing(live):
    experiment = live.api.create()
    stop = POST.replace("processes/loans/instances", f"experiments/{experiment}/stop")

    for length in (10, 2 * BUFFER_BYTES):  # No body at all would be a valid one.
        connect(live, f"{stop}Content-Length: {length}\r\n\r\n".encode()).close()

    assert eventually(lambda: '"status":400' in live.log.read_text())
    assert live.api.get(f"/experiments/{experiment}")["state"] == "running"


def test_an_offer_to_change_protocol_and_an_abandoned_download_do_no_harm(live):
    experiment = live.api.create()
    # Java's HTTP client offers this with every request.
    offer = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAEAAEAA\r\n"
    with connect(live, f'{POST}{offer}Content-Length: 11\r\n\r\n{{"key":"a"}}'.encode()) as java:
        assert java.recv(1000).startswith(b"HTTP/1.1 201")

    live.api.bulk("instances", [{"key": f"{number:0255}"} for number in range(5000)])
    export = POST.replace("POST", "GET").replace("processes/loans/", f"experiments/{experiment}/exports/")
    with connect(live, f"{export}\r\n".encode()) as leaving:
        assert leaving.recv(1000).startswith(b"HTTP/1.1 200")

    assert live.api.send("GET", f"/experiments/{experiment}/exports/instances").text.count("\n") == 5002
    live.process.terminate()
    assert live.process.wait(25) == 0
    assert {record["level"] for record in records(live)} == {"info"}
