from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import pytest

from tests.support.api import at, experiment_body

HOUR, DAY = 3600, 86400
QUICK = {"durations": list(range(1, 20))}  # Its windows last an hour while cases are frequent.
CUSTOMERS = {"customer": {"values": ["public", "gov"]}}
OPEN = {"context": {"amount": {"type": "number"}}}
TUNED = {"variants": [{"key": "old"}, {"key": "new", "parameters": {"days": {"min": 1, "max": 5, "initial": 2}}}]}


def shared(api, **settings):
    return api.create(**{"shared_capacity": True, "history": QUICK, "approval": "automatic"} | settings)


def routed(api, seconds, **fields):
    return api.bulk("instances", [{"key": f"case-{each}", "started_at": at(each)} | fields for each in seconds])


def variants_by_hour(api, seconds):
    found = {}
    for second, instance in zip(seconds, routed(api, seconds), strict=True):
        found.setdefault(second // HOUR, set()).add(instance["variant"])
    return found


def test_cases_that_start_in_one_window_get_one_variant_and_the_variants_take_turns(api):
    experiment = shared(api)

    found = variants_by_hour(api, range(0, 7 * HOUR, 60))

    assert [found[hour] | found[hour + 1] for hour in (1, 3, 5)] == [{"old", "new"}] * 3
    assert all(len(variants) == 1 for variants in found.values())
    window = api.get(f"/experiments/{experiment}")["window"]
    assert {window["variant"]} == found[6]
    assert (window["starts_at"][11:16], window["ends_at"][11:16]) == ("06:00", "07:00")


def test_with_a_calendar_a_window_holds_enough_working_time(api):
    def length(process, **settings):
        experiment = shared(api, process=process, history={"durations": [500, 700]}, **settings)
        api.route("first", process, started_at=at(0))
        window = api.get(f"/experiments/{experiment}")["window"]
        return (datetime.fromisoformat(window["ends_at"]) - datetime.fromisoformat(window["starts_at"])).days

    office = {"timezone": "UTC", "days": ["mon", "tue", "wed", "thu", "fri"], "hours": ["09:00", "17:00"]}
    assert (length("always"), length("office", calendar=office)) == (1, 7)


def test_a_window_outlasts_its_batch_and_takes_cases_that_are_reported_late(api):
    experiment = shared(api)
    first = variants_by_hour(api, range(2 * HOUR, 6 * HOUR, 60))
    api.learn(experiment, 6 * HOUR)

    late = variants_by_hour(api, range(6 * HOUR - 1, 0, -600))

    assert {hour: late[hour] for hour in first} == first
    assert [len(late[hour]) for hour in (0, 1)] == [1, 1]


def test_requests_at_the_same_time_open_one_window(api):
    shared(api)

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda second: routed(api, [second])[0]["variant"], range(12)))

    assert len(set(found)) == 1


def test_a_variant_whose_share_is_taken_away_loses_its_window_at_once(api):
    experiment = shared(api, approval="manual")
    api.approve(experiment)
    [first] = routed(api, [0])
    other = "old" if first["variant"] == "new" else "new"
    api.learn(experiment, 10)

    api.approve(experiment, allocation=[{"segment": {}, "probabilities": {first["variant"]: 0, other: 1}}])

    assert routed(api, [20])[0]["variant"] == other


def test_outside_a_batch_cases_get_the_default_and_still_count_as_load(api):
    experiment = shared(api, approval="manual", context=CUSTOMERS)
    api.approve(experiment, batch_size=200)

    found = routed(api, range(0, 5 * HOUR, 60), context={"customer": "gov"}) + routed(api, [1])

    assert {(each["variant"], each["reason"]) for each in found[200:]} == {
        ("old", "no_batch"),
        ("old", "unknown_segment"),
    }
    public, gov = api.learn(experiment, 5 * HOUR)["allocation"]
    assert [sum(each["started"] for each in row["evidence"].values()) for row in (public, gov)] == [0, 200]
    assert "Windows that count so far: 3." in gov["explanation"]


def test_segments_cannot_have_different_shares(api):
    experiment = shared(api, approval="manual", context=CUSTOMERS)
    rows = api.proposal(experiment)["allocation"]
    rows[0]["probabilities"] = {"old": 1, "new": 0}

    refusal = api.send("POST", f"/proposals/{api.proposal(experiment)['id']}/approve", {"allocation": rows})

    assert refusal.status_code == 422
    assert "give every segment the same shares" in refusal.text


def test_a_quicker_variant_is_proven_by_its_windows(api):
    experiment, rng = shared(api), np.random.default_rng(0)
    seconds = range(0, 20 * HOUR, 60)
    ends = [
        {"key": each["key"], "ended_at": at(second + rng.uniform(1, 19 if each["variant"] == "old" else 10))}
        for second, each in zip(seconds, routed(api, seconds), strict=True)
    ]
    api.bulk("completions", ends)

    proposal = api.learn(experiment, DAY)

    assert (proposal["impact"]["proven"], proposal["warnings"]) == (True, [])
    assert proposal["impact"]["time_saved"]["estimate"] == pytest.approx(4.5, abs=1.2)


def test_turning_it_on_starts_windows_and_drops_the_proof_from_single_cases(api):
    experiment = api.create(approval="automatic")
    api.play(200, lambda case: 170 if case["variant"] == "old" else 110)
    assert api.learn(experiment, 1000)["impact"]["proven"]

    api.call("PATCH", f"/experiments/{experiment}", {"shared_capacity": True})

    proposal = api.learn(experiment, 1000)
    assert (proposal["impact"], proposal["allocation"][0]["probabilities"]) == (None, {"old": 0.5, "new": 0.5})
    assert len({each["variant"] for each in routed(api, range(DAY, DAY + 30))}) == 1


def test_turning_it_off_raises_no_warning_about_the_cases_that_windows_served(api):
    experiment = shared(api)
    routed(api, range(100))
    api.call("PATCH", f"/experiments/{experiment}", {"shared_capacity": False})

    assert api.learn(experiment, 1000)["warnings"] == []

    later = routed(api, range(DAY, DAY + 100))
    api.bulk("completions", [{"key": each["key"], "outcome": "void"} for each in later if each["variant"] == "new"])
    assert "new got 0 of the latest" in api.learn(experiment, 2 * DAY)["warnings"][0]


@pytest.mark.parametrize(("given", "cause"), [(OPEN, "open attributes"), (TUNED, "continuous parameters")])
def test_it_cannot_go_with_choices_per_case(api, given, cause):
    created = api.send("POST", "/processes/loans/experiments", experiment_body(shared_capacity=True, **given))
    changed = api.send("PATCH", f"/experiments/{api.create(**given)}", {"shared_capacity": True})

    for refusal in (created, changed):
        assert refusal.status_code == 422
        assert f"An experiment with {cause} cannot have shared capacity" in refusal.text


def test_a_later_decision_cannot_have_it(api):
    api.create()

    refusal = api.send("POST", "/processes/review/experiments", experiment_body(shared_capacity=True, follows="loans"))

    assert refusal.status_code == 422
    assert "cannot have shared capacity" in refusal.text


def test_its_windows_are_deleted_with_the_experiment(api):
    experiment = shared(api)
    routed(api, [0])
    api.post(f"/experiments/{experiment}/stop")

    api.call("DELETE", f"/experiments/{experiment}")

    api.get(f"/experiments/{experiment}", status=404)
