"""Correcting, reopening and putting back instances."""

import random
from collections import Counter
from datetime import timedelta

import pytest

from app.lifecycle import corrections
from app.runs import findings
from app.runs.schedule import learn_if_news
from tests.support.api import LONG_AGO, at

BULK = "/processes/loans/instances/bulk"


def z(seconds):
    return at(seconds).replace("+00:00", "Z")


def correct(api, key, process="loans", status=200, **change):
    return api.call("PATCH", f"/processes/{process}/instances?key={key}", change, status=status)


def correct_span(api, experiment, first, before, status=200, **more):
    span = {"started_from": at(first), "started_before": at(before), "outcome": "void"}
    return api.call("PATCH", f"/experiments/{experiment}/instances", span | more, status=status)


def undo(api, experiment, audit_id, **options):
    return api.post(f"/experiments/{experiment}/corrections/{audit_id}/undo", **options)


def instances(api, process="loans"):
    return {each["key"]: each for each in api.get(f"/processes/{process}/instances?limit=1000")["items"]}


def audit(api, experiment):
    return api.get(f"/experiments/{experiment}/audit")["items"]


def look(app, experiment, seconds=1000):
    with app.app_context():
        return learn_if_news(experiment, LONG_AGO + timedelta(seconds=seconds))


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(corrections, "CHUNK_ROWS", 40)


@pytest.fixture
def experiment(api):
    """`ended` took 200 seconds, and `running` has not ended."""
    experiment = api.create()
    api.approve(experiment, batch_size=1000)
    for key in ("ended", "running"):
        api.route(key, started_at=at(0))
    api.complete("ended", ended_at=at(200), metrics={"cost": 5})
    return experiment


def test_a_correction_changes_the_reward_and_is_audited_once_with_before_and_after(api, experiment):
    for _ in range(2):
        assert correct(api, "ended", ended_at=at(50), comment="A typo")["reward"] == 1

    entry, earlier, *_ = audit(api, experiment)
    before = {"started_at": z(0), "ended_at": z(200), "outcome": "completed", "metrics": {"cost": 5}}
    sides = {"before": before, "after": before | {"ended_at": z(50)}}
    assert (entry["action"], earlier["action"]) == ("instance_corrected", "proposal_approved")
    assert entry["details"] == {"key": "ended", "comment": "A typo", "instances": 1, **sides}
    assert api.get(f"/experiments/{experiment}/corrections?key=ended")["items"][0].items() >= sides.items()


@pytest.mark.parametrize(
    ("key", "change", "status", "field"),
    [
        ("nobody", {"outcome": "void"}, 404, "key"),
        ("ended", {"comment": "Nothing else"}, 422, "body"),
        ("ended", {"outcome": "lost"}, 422, "outcome"),
        ("ended", {"started_at": at(201)}, 422, "started_at"),
        ("ended", {"ended_at": at(-1)}, 422, "ended_at"),
        ("ended", {"ended_at": "2199-01-01T00:00:00Z"}, 422, "ended_at"),
        ("ended", {"outcome": None, "ended_at": at(5)}, 422, "ended_at"),
        ("running", {"ended_at": at(5)}, 422, "ended_at"),
        ("running", {"metrics": {"cost": 1}}, 422, "metrics"),
    ],
)
def test_a_bad_correction_names_its_cause_and_changes_nothing(api, experiment, key, change, status, field):
    before = instances(api)

    assert correct(api, key, status=status, **change)["field"] == field
    assert instances(api) == before


def test_a_retry_of_the_old_report_neither_fails_nor_undoes_a_correction(api, experiment):
    fixed = correct(api, "ended", outcome="failed", ended_at=at(90), metrics={"cost": 7})

    assert api.complete("ended", ended_at=at(200), metrics={"cost": 5}) == fixed
    assert api.complete("ended", metrics={"rework": 1})["metrics"] == {"cost": 7, "rework": 1}


def test_a_reopened_case_ignores_its_old_end_and_takes_a_new_one(api, experiment):
    reopened = correct(api, "ended", outcome=None)

    assert (reopened["ended_at"], reopened["metrics"]) == (None, {})
    assert api.complete("ended", ended_at=at(200), metrics={"cost": 5}) == reopened
    ended = api.complete("ended", ended_at=at(300), metrics={"cost": 6})
    assert (ended["ended_at"], ended["metrics"]) == (z(300), {"cost": 6})
    assert api.complete("ended", ended_at=at(200), metrics={"cost": 5}) == ended


def test_a_corrected_start_prevails_over_the_one_that_comes_with_the_end(api, experiment):
    correct(api, "running", started_at=at(100))

    assert api.complete("running", started_at=at(0), ended_at=at(150))["started_at"] == z(100)


def test_a_bad_item_of_a_list_does_not_hold_up_the_others(api, experiment):
    changes = [{"key": "ended", "outcome": None}, {"key": "nobody", "outcome": "void"}, {"key": "running"}]
    changes.append({"key": "running", "outcome": "failed", "ended_at": at(9)})

    results = api.call("PATCH", BULK, {"instances": changes})["results"]

    assert [each["error"]["status"] if "error" in each else each["outcome"] for each in results] == [
        None,
        404,
        422,
        "failed",
    ]
    details = audit(api, experiment)[0]["details"]
    assert (details["before"], details["after"]) == ({"completed": 1, "running": 1}, {"running": 1, "failed": 1})


def test_a_span_is_counted_first_then_corrected_under_one_audit_entry(api, experiment):
    api.play(120, lambda instance: None if instance["key"].endswith("0") else 150)
    before = instances(api)

    counted = correct_span(api, experiment, 10, 110, dry_run=True)
    assert (counted["by_former_outcome"], instances(api)) == ({"running": 10, "completed": 90}, before)

    done, entry = correct_span(api, experiment, 10, 110), audit(api, experiment)[0]
    assert done == counted | {"audit_id": entry["id"]}
    assert (entry["details"]["instances"], entry["details"]["after"]) == (100, {"void": 100})
    assert {key for key, each in instances(api).items() if each != before[key]} == {f"case-{i}" for i in range(10, 110)}
    assert correct_span(api, experiment, 10, 110)["instances"] == 0


def test_a_selection_is_refused_unless_it_is_clear(api, experiment):
    path = f"/experiments/{experiment}/instances"
    for body in (
        {},
        {"started_from": at(0)},
        {"started_from": at(5), "started_before": at(0)},
        {"keys": ["ended", "x"]},
    ):
        api.call("PATCH", path, body | {"outcome": "void"}, status=422)
    api.call("PATCH", path, {"keys": ["ended"]}, status=422)

    only_running = {"keys": ["ended", "running"], "only": "running", "outcome": "void"}
    assert api.call("PATCH", path, only_running)["by_former_outcome"] == {"running": 1}


def test_an_undo_puts_cases_back_with_the_ends_that_were_reported_meanwhile(api, experiment):
    api.play(50, lambda _: None)
    before, done = instances(api), correct_span(api, experiment, 0, 100)
    assert api.complete("running", ended_at=at(70), outcome="failed")["outcome"] == "void"
    changed_again = correct(api, "case-3", outcome="cancelled")

    assert undo(api, experiment, done["audit_id"])["instances"] == 51

    reported = before["running"] | {"ended_at": z(70), "outcome": "failed", "reward": 0}
    assert instances(api) == before | {"running": reported, "case-3": changed_again}
    assert undo(api, experiment, done["audit_id"])["instances"] == 0
    undo(api, experiment, audit(api, experiment)[-1]["id"], status=404)


def test_the_tallies_stay_exact_through_any_mix_of_reports_and_corrections(api, experiment):
    chance, outcomes = random.Random(0), [None, "completed", "failed", "cancelled", "void"]
    keys = [each["key"] for each in api.play(12, lambda _: None)]
    for _ in range(15):
        api.bulk("completions", [{"key": chance.choice(keys), "outcome": chance.choice(outcomes)} for _ in range(3)])
        changes = [{"key": chance.choice(keys), "outcome": chance.choice(outcomes)} for _ in range(6)]
        api.call("PATCH", BULK, {"instances": changes})
        done = correct_span(api, experiment, first := chance.randrange(12), first + 4, outcome=chance.choice(outcomes))
        if done["audit_id"] and chance.random() < 0.5:
            undo(api, experiment, done["audit_id"])

        found = Counter(each["outcome"] or "running" for each in instances(api).values())
        assert Counter(api.get(f"/experiments/{experiment}")["counts"]) == found + Counter(started=14)


def test_a_corrected_time_alone_is_news_for_the_scheduler(api, app, experiment):
    api.complete("running", ended_at=at(100))
    api.learn(experiment, 1000)
    api.approve(experiment)
    assert look(app, experiment) is None

    correct(api, "ended", ended_at=at(50))

    assert look(app, experiment)


def test_the_next_proposal_drops_a_flag_that_an_outage_caused(api, app):
    experiment = api.create()
    api.approve(experiment, batch_size=300)
    api.play(100, lambda _: 150)
    api.play(200, lambda instance: (5, "failed") if instance["variant"] == "new" else 150, first=100)
    misled = api.learn(experiment, 1000)

    correct_span(api, experiment, 100, 300)

    assert api.get(f"/proposals/{misled['id']}")["status"] == "superseded"
    look(app, experiment)
    old, new = (each["allocation"][0]["evidence"] for each in (misled, api.proposal(experiment)))
    assert (old["new"]["flags"] != [], new["new"]["flags"]) == (True, [])
    assert sum(each["started"] for each in new.values()) == 100


def test_with_shared_capacity_whole_windows_can_be_voided_and_a_start_moved_out_of_its_window(api):
    experiment = api.create(shared_capacity=True)
    api.approve(experiment, batch_size=200)
    routed = api.bulk("instances", [{"key": i, "started_at": at(600 * i)} for i in range(200)])
    api.bulk("completions", [{"key": i, "ended_at": at(600 * i + 150)} for i in range(200)])

    correct_span(api, experiment, 600 * 50, 600 * 150)
    for key, start in ((160, 600 * 10), (161, -5000)):
        moved = correct(api, key, started_at=at(start), ended_at=at(start + 150))
        assert moved["variant"] == routed[key]["variant"]

    [row] = api.learn(experiment, 200_000)["allocation"]
    assert (sum(each["started"] for each in row["evidence"].values()), row["winner"]) == (100, None)


def test_a_proof_does_not_outlive_the_cases_that_it_rested_on(api):
    experiment = api.create()
    api.approve(experiment, batch_size=300)
    api.play(300, lambda instance: 110 if instance["variant"] == "new" else 170)
    assert api.learn(experiment, 1000)["impact"]["proven"]

    correct_span(api, experiment, 6, 300)

    proposal = api.learn(experiment, 1000)
    assert not (proposal["allocation"][0]["winner"] or (proposal["impact"] or {}).get("proven"))


def test_a_final_proposal_on_the_old_data_cannot_be_decided_on(api, experiment):
    api.post(f"/experiments/{experiment}/cool-off")
    assert api.learn(experiment)["kind"] == "final"

    correct(api, "ended", outcome="failed")

    api.post(f"/experiments/{experiment}/decision", status=409)
    api.learn(experiment)
    assert api.post(f"/experiments/{experiment}/decision")["state"] == "decided"


def test_a_correction_after_the_decision_can_raise_a_doubt_which_stays_open_until_it_is_disproved(api, app):
    experiment = api.create()
    api.approve(experiment, batch_size=300)
    routed = api.play(300, lambda instance: 110 if instance["variant"] == "new" else 170)
    api.post(f"/experiments/{experiment}/cool-off")
    api.learn(experiment, 1000)
    api.post(f"/experiments/{experiment}/decision")
    assert look(app, experiment) is None

    def flags():
        look(app, experiment)
        return api.proposal(experiment)["allocation"][0]["evidence"]["new"]["flags"]

    failed = {"keys": [each["key"] for each in routed if each["variant"] == "new"], "outcome": "failed"}
    done = api.call("PATCH", f"/experiments/{experiment}/instances", failed)
    assert flags()
    first = api.proposal(experiment)["id"]
    correct(api, "case-0", started_at=at(1))
    assert flags()
    assert api.proposal(experiment)["id"] > first
    undo(api, experiment, done["audit_id"])
    assert not flags()


def test_a_run_that_a_correction_overtakes_writes_no_proposal(api, app, experiment, monkeypatch):
    advise = findings.advise

    def advise_then_correct(*arguments):
        advice = advise(*arguments)
        with app.app_context():
            correct(api, "ended", outcome="void")
        return advice

    monkeypatch.setattr(findings, "advise", advise_then_correct)

    assert api.learn(experiment) is None


def test_a_history_that_is_being_observed_takes_the_corrected_durations(api):
    experiment = api.create(history={"observe": 10}, reward={"steps": 1})
    api.play(11, lambda instance: 100)
    correct(api, "case-0", outcome="void", ended_at=at(5000))
    correct(api, "case-1", ended_at=at(41))

    api.learn(experiment)

    assert audit(api, experiment)[0]["details"]["quantiles"] == [40, 100]


def test_later_steps_follow_their_case_unless_they_ended_by_themselves(api, experiment):
    later = api.create("review", follows="loans")
    for key in ("together", "alone"):
        api.route(key, started_at=at(0))
        api.route(key, "review", started_at=at(10))
    alone = api.complete("alone", "review", ended_at=at(20))
    api.bulk("completions", [{"key": key, "ended_at": at(50)} for key in ("together", "alone")])

    def steps_after(**change):
        api.call("PATCH", BULK, {"instances": [{"key": key} | change for key in ("together", "alone")]})
        steps = instances(api, "review")
        assert (steps["alone"]["outcome"], steps["alone"]["ended_at"]) == (alone["outcome"], alone["ended_at"])
        return steps["together"]["outcome"], steps["together"]["ended_at"], steps["together"]["metrics"]

    assert steps_after(ended_at=at(90), metrics={"cost": 1}) == ("completed", z(90), {"cost": 1})
    assert steps_after(outcome="failed", metrics={"cost": 2}) == ("failed", z(90), {"cost": 2})
    assert steps_after(outcome=None) == (None, None, {})
    assert api.get(f"/experiments/{later}")["counts"]["running"] == 1
    assert audit(api, later)[0]["action"] == "instances_corrected"
    api.complete("together", ended_at=at(120))
    assert instances(api, "review")["together"]["ended_at"] == z(120)


def test_a_deleted_instance_leaves_no_key_among_the_corrections(api, experiment):
    correct(api, "ended", outcome="void")

    api.call("DELETE", "/processes/loans/instances?key=ended")

    assert api.get(f"/experiments/{experiment}/corrections")["items"] == []
    assert audit(api, experiment)[1]["details"]["key"] is None
