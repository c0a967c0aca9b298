import pytest

from tests.support.api import experiment_body

NAN = float("nan")


def row(customer, **probabilities):
    return {"segment": {"customer": customer}, "probabilities": probabilities or {"old": 0.5, "new": 0.5}}


BAD_EXPERIMENTS = [
    ({"variants": [{"key": "old"}]}, "variants"),
    ({"variants": [{"key": "old"}, {"key": "old"}]}, "variants"),
    ({"variants": [{"key": f"v{i}"} for i in range(21)]}, "variants"),
    ({"variants": [{"key": "old"}, {"key": "a\x00"}]}, "variants.1.key"),
    ({"default_variant": "other"}, "default_variant"),
    ({"history": {"durations": []}}, "history.durations"),
    ({"history": {"durations": [1, NAN]}}, "history.durations.1"),
    ({"history": {"durations": [-1]}}, "history.durations.0"),
    ({"history": {"durations": ["60"]}}, "history.durations.0"),
    ({"history": {}}, "history"),
    ({"history": {"id": 99}}, "history.id"),
    ({"batch_sise": 10}, "batch_sise"),
    ({"batch_size": 0}, "batch_size"),
    ({"batch_size": True}, "batch_size"),
    ({"batch_size": 10**30}, "batch_size"),
    ({"approval": "auto"}, "approval"),
    ({"reward": {"upper": 0.1}}, "reward"),
    ({"context": {"a": {"values": ["x", " X"]}}}, "context.a"),
    ({"context": {"a": {"values": [NAN]}}}, "context.a.values.0"),
    ({"context": {"a": {"bins": [2, 1]}}}, "context.a"),
    ({"context": {name: {"values": list(range(32))} for name in "ab"}}, "context"),
]
BAD_APPROVALS = [
    ({"allocation": [row("public")]}, "allocation"),
    ({"allocation": [row("gov"), row("gov")]}, "allocation.1.segment"),
    ({"allocation": [row("public"), row("alien")]}, "allocation.1.segment"),
    ({"allocation": [row("public"), row("gov", old=0.5, new=0.6)]}, "allocation.1.probabilities"),
    ({"allocation": [row("public"), row("gov", old=1)]}, "allocation.1.probabilities"),
    ({"allocation": [row("public"), row("gov", old=1, new=0, x=0)]}, "allocation.1.probabilities"),
    ({"allocation": [row("public"), row("gov", old=NAN, new=1)]}, "allocation.1.probabilities.old"),
    ({"allocation": [row("public"), row("gov", old=-1, new=2)]}, "allocation.1.probabilities.old"),
    ({"comment": "a\x00"}, "comment"),
]
BAD_STARTS = [
    ({}, "key"),
    ({"key": 1.5}, "key"),
    ({"key": 1e17}, "key"),
    ({"key": True}, "key"),
    ({"key": "a\x00"}, "key"),
    ({"key": "a" * 256}, "key"),
    ({"key": "a", "contxt": {}}, "contxt"),
    ({"key": "a", "context": []}, "context"),
    ({"key": "a", "started_at": "2020-01-01T10:00:00"}, "started_at"),
    ({"key": "a", "started_at": "0001-01-01T00:00:00+01:00"}, "started_at"),
    ({"key": "a", "started_at": 1600000000}, "started_at"),
    ([], "body"),
    (b"{", "body"),
    (b'{"key": "\\ud800"}', "body"),
    (b"[" * 100_000, "body"),
]


def test_bad_input_names_its_field_and_changes_nothing(api, subtests):
    experiment = api.create(context={"customer": {"values": ["public", "gov"]}})
    approve, before = f"/proposals/{api.proposal(experiment)['id']}/approve", api.get("/experiments")
    requests = [
        *(("/processes/other/experiments", experiment_body(**change), field) for change, field in BAD_EXPERIMENTS),
        *((approve, body, field) for body, field in BAD_APPROVALS),
        *(("/processes/loans/instances", body, field) for body, field in BAD_STARTS),
        ("/processes/loans/instances/bulk", {"instances": [{"key": "a"}] * 1001}, "instances"),
        ("/processes/loans/completions", {"key": "a", "outcome": "done"}, "outcome"),
        ("/processes/loans/completions", {"key": "a", "metrics": {"cost": NAN}}, "metrics.cost"),
        ("/processes/a%00b/instances", {"key": "a"}, "process"),
        (f"/experiments/{10**30}/stop", {}, "experiment_id"),
    ]

    for path, body, field in requests:
        with subtests.test(f"{path} {body!r:.80}"):
            problem = api.post(path, body, status=422)
            assert problem["field"] == field
            assert problem["detail"].startswith(field)

    assert api.get("/experiments") == before
    api.get("/processes/other/experiments", status=404)


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/experiments/7", None, 404),
        ("POST", "/processes/none/instances", {"key": "a"}, 404),
        ("GET", "/nothing", None, 404),
        ("PUT", "/experiments", None, 405),
        ("POST", "/processes/loans/instances", b" " * (2**20 + 1), 413),
    ],
    ids=lambda value: str(value)[:30],
)
def test_every_refusal_is_a_problem_document(api, method, path, body, status):
    response = api.send(method, path, body)

    assert (response.status_code, response.json["status"]) == (status, status)
    assert response.content_type == "application/problem+json"


@pytest.mark.parametrize("value", [b"0,", b"[],", b"["])
def test_a_body_with_millions_of_values_is_refused_unparsed(api, value):
    response = api.send("POST", "/processes/loans/experiments", b'{"history": {"durations": [' + value * 2_000_000)

    assert response.status_code == 413
    assert "2,000,000 values" in response.json["detail"]


def test_countless_unknown_fields_are_counted_and_not_described(api):
    body = experiment_body() | {f"field {number}": 0 for number in range(100_001)}

    response = api.send("POST", "/processes/loans/experiments", body)

    assert (response.status_code, response.json["detail"]) == (422, "body: Has 100,001 unknown or invalid fields")
