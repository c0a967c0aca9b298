from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import at

CUSTOMERS = {"customer": {"values": ["public", "gov"]}}


def test_outside_a_batch_the_default_is_served(api):
    api.create()

    instance = api.route("a", started_at="2020-03-01T10:00:00.123+0100", status=201)

    assert (instance["variant"], instance["probability"], instance["reason"]) == ("old", 1, "no_batch")
    assert (instance["segment"], instance["started_at"]) == ({}, "2020-03-01T09:00:00.123000Z")


def test_the_same_key_gets_the_same_answer_and_no_second_place(api):
    experiment = api.create(batch_size=2, context=CUSTOMERS)
    api.approve(experiment)
    first = api.route("a", context={"customer": "gov"}, status=201)

    assert api.route("a", context={"customer": "public"}, status=200) == first
    assert api.route("b", context={"customer": "gov"})["reason"] == "batch"

    api.post(f"/experiments/{experiment}/stop")
    api.create(variants=[{"key": "x"}, {"key": "y"}], default_variant="x")
    assert api.route("a", status=200) == first


@pytest.mark.parametrize("context", [None, {}, {"customer": "alien"}, {"customer": None}, {"customer": "a\x00"}])
def test_an_unknown_context_gets_the_default_and_no_place_in_the_batch(api, context):
    experiment = api.create(context=CUSTOMERS)
    api.approve(experiment)

    instance = api.route("a", context=context)

    assert (instance["variant"], instance["reason"], instance["segment"]) == ("old", "unknown_segment", None)
    assert api.get(f"/experiments/{experiment}")["batch"]["admitted"] == 0


def test_variants_are_served_at_their_segments_probabilities(api):
    experiment = api.create(context=CUSTOMERS, batch_size=3000)
    shares = {"public": 0.2, "gov": 1}
    rows = [{"segment": {"customer": c}, "probabilities": {"old": 1 - p, "new": p}} for c, p in shares.items()]
    api.approve(experiment, allocation=rows)

    served = api.play(3000, lambda _: None, context=lambda i: {"customer": "public" if i < 2500 else " GOV", "x": i})

    seen = Counter((each["segment"]["customer"], each["variant"], each["probability"]) for each in served)
    assert seen.keys() == {("public", "old", 0.8), ("public", "new", 0.2), ("gov", "new", 1)}
    assert seen["public", "new", 0.2] == pytest.approx(500, abs=120)  # Six standard deviations.


def test_bulk_answers_in_order_and_a_bad_item_costs_only_itself(api):
    api.approve(api.create(batch_size=2))
    items = [
        {"key": "a"},
        {"key": "b\x00"},
        7,
        {"key": "c", "started_at": at(4e9)},
        {"key": "a"},
        {"key": "d"},
        {"key": "e"},
    ]

    results = api.bulk("instances", items)

    assert [each.get("reason") or each["error"]["field"] for each in results] == [
        *["batch", "key", "body", "started_at", "batch", "batch", "no_batch"]
    ]
    assert api.post("/processes/loans/instances/bulk", {"instances": []}) == {"results": []}


def test_instances_are_listed_in_pages_and_found_by_key(api):
    api.create()
    api.play(5, lambda _: None)

    first = api.get("/processes/loans/instances?limit=3")
    second = api.get(f"/processes/loans/instances?limit=3&cursor={first['next']}")

    assert [each["key"][-1] for each in first["items"] + second["items"]] == list("43210")
    assert second["next"] is None
    assert [each["key"] for each in api.get("/processes/loans/instances?key=case-2")["items"]] == ["case-2"]


def test_concurrent_workers_admit_exactly_the_batch_and_agree_on_each_key(live):
    experiment = live.api.create(batch_size=20)
    live.api.approve(experiment)

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda i: live.api.route(f"k{i // 3}"), range(180)))

    distinct = {(each["key"], each["variant"], each["reason"]) for each in answers}
    assert Counter(reason for *_, reason in distinct) == {"batch": 20, "no_batch": 40}
    assert live.api.get(f"/experiments/{experiment}")["counts"]["started"] == 60
