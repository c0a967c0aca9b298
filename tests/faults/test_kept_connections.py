import json
import re
from http.client import HTTPConnection

from tests.support.api import ADMIN_TOKEN
from tests.support.processes import connect, port_of

BULK_PATH = "/api/v1/processes/loans/instances/bulk"
BULK_BODY = json.dumps({"instances": [{"key": "a"}]}).ljust(200_000).encode()


def test_a_bulk_call_right_after_a_small_one_is_answered(live):
    live.api.create()
    client = HTTPConnection("127.0.0.1", port_of(live), timeout=30)

    for _ in range(200):
        for method, path, body in (("GET", "/healthz", None), ("POST", BULK_PATH, BULK_BODY)):
            client.request(method, path, body, {"Authorization": f"Bearer {ADMIN_TOKEN}"})
            reply = client.getresponse()
            assert reply.read()
            assert (reply.status, reply.will_close) == (200, False)


def test_a_bulk_call_that_arrives_before_the_last_answer_has_left_is_answered(live):
    live.api.create()
    heads = f"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\nPOST {BULK_PATH} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n"
    heads += f"Authorization: Bearer {ADMIN_TOKEN}\r\nContent-Length: {len(BULK_BODY)}\r\n\r\n"

    with connect(live, heads.encode() + BULK_BODY) as client:
        answers = client.makefile("rb").read()

    assert re.findall(rb"HTTP/1.1 (\d+)", answers) == [b"200", b"200"]
