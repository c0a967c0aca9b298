"""The limits in docs/reference/limits.md."""

import re

from app.api.endpoints import ENDPOINTS, MEGABYTE
from tests.support.api import ADMIN_TOKEN, experiment_body
from tests.support.processes import connect


def variants(count):
    return {"variants": [{"key": "old"}, *({"key": f"new-{number}"} for number in range(1, count))]}


def attributes(count):
    return {"context": {f"attribute-{number}": {"values": [1]} for number in range(count)}}


# The limit, the field that a refusal names, and a change of that size.
EXPERIMENT_LIMITS = [
    (20, "variants", variants),
    (10, "context", attributes),
    (1000, "context", lambda size: {"context": {"a": {"bins": list(range(1, size))}}}),
    (200, "name", lambda size: {"name": "x" * size}),
    (200, "context.a.values.0", lambda size: {"context": {"a": {"values": ["x" * size]}}}),
    (100, "reward.steps", lambda size: {"reward": {"steps": size}}),
    (100_000_000, "batch_size", lambda size: {"batch_size": size}),
    (1_000_000, "history.durations", lambda size: {"history": {"durations": [60] * size}}),
    (1_000_000, "history.observe", lambda size: {"history": {"observe": size}}),
]
CALL_LIMITS = [
    (255, "key", "/processes/loans/instances", lambda size: {"key": "x" * size}),
    (1000, "instances", "/processes/loans/instances/bulk", lambda size: {"instances": [{"key": "a"}] * size}),
    (1000, "completions", "/processes/loans/completions/bulk", lambda size: {"completions": [{"key": "a"}] * size}),
    (
        50,
        "metrics",
        "/processes/loans/completions",
        lambda size: {"key": "a", "metrics": dict.fromkeys(range(size), 1)},
    ),
    (2000, "comment", "/experiments/1/stop", lambda size: {"comment": "x" * size}),
]


def test_each_limit_admits_its_size_and_refuses_one_more(api, subtests):
    api.create()
    creations = [
        (limit, field, f"/processes/p{number}/experiments", lambda size, change=change: experiment_body(**change(size)))
        for number, (limit, field, change) in enumerate(EXPERIMENT_LIMITS)
    ]

    for limit, field, path, body in CALL_LIMITS + creations:
        with subtests.test(f"{field} {limit}"):
            assert api.post(path, body(limit + 1), status=422)["field"] == field
            api.post(path, body(limit))
    api.create("x" * 100)
    api.post(f"/processes/{'x' * 101}/experiments", experiment_body(), status=422)
    api.get("/experiments?limit=1000")
    api.get("/experiments?limit=1001", status=422)


def test_the_server_refuses_what_is_too_large_without_reading_it(live, subtests):
    def status_of(head):
        with connect(live, f"{head}\r\nHost: x\r\n\r\n".encode()) as client:
            return int(client.recv(1000).split()[1])

    live.api.create()
    for each in ENDPOINTS:
        if each.body or (each.method, each.path) == ("POST", "/histories"):
            query = "?key=1" if each.query and "key" in each.query.model_fields else ""
            head = f"{each.method} /api/v1{re.sub('{.*?}', '1', each.path)}{query} HTTP/1.1\r\n"
            head += f"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: {each.max_bytes + 1}"
            with subtests.test(f"{each.method} {each.path}"):  # The body is never sent.
                assert status_of(f"{head}\r\nAuthorization: Bearer {ADMIN_TOKEN}") == 413
                assert status_of(head) == 401
    assert status_of(f"GET /healthz?{'x' * 8200} HTTP/1.1") == 414
    assert status_of(f"GET /healthz HTTP/1.1\r\nX-Padding: {'x' * 8200}") == 431
    assert status_of("GET /healthz HTTP/1.1" + "\r\nX-Padding: x" * 100) == 431
    assert status_of(f"GET /healthz?key={'%F0%9F%98%80' * 255} HTTP/1.1") == 200  # The longest key fits.

    def padded(size):
        return b'{"key": "a"}'.ljust(size)

    for body in (padded(20 * MEGABYTE), iter([padded(MEGABYTE), b" "])):  # Sent whole, and in chunks.
        refusal = live.api.send("POST", "/processes/loans/instances", data=body)
        assert (refusal.status_code, refusal.json()["detail"]) == (413, "body: This call takes at most 1 MB")
    assert live.api.send("POST", "/processes/loans/instances", padded(MEGABYTE)).status_code == 201
