import pytest

from tests.support.api import experiment_body

CUSTOMERS = {"customer": {"values": ["public", "gov"]}}


def by_customer(i):
    return {"customer": ("public", "gov")[i % 2]}


def new_suits_gov(instance):
    return 110 if (instance["variant"] == "new") == (instance["segment"]["customer"] == "gov") else 190


def test_a_new_experiment_proposes_an_even_split(api):
    experiment = api.create(context=CUSTOMERS | {"amount": {"bins": [1000]}})

    proposal = api.proposal(experiment)

    assert (proposal["kind"], proposal["status"], proposal["batch_size"]) == ("batch", "open", 100)
    assert proposal["allocation"][1]["segment"] == {"customer": "public", "amount": "1000 or more"}
    assert [(row["probabilities"], row["winner"]) for row in proposal["allocation"]] == [
        ({"old": 0.5, "new": 0.5}, None)
    ] * 4


def test_a_process_has_one_open_experiment_at_a_time(api):
    first = api.create()

    api.post("/processes/loans/experiments", experiment_body(), status=409)
    api.create("tickets")
    api.post(f"/experiments/{first}/stop")

    assert api.create() != first


def test_an_experiment_runs_from_first_batch_to_decision(api):
    experiment = api.create(context=CUSTOMERS, batch_size=200)
    api.approve(experiment)
    api.play(200, new_suits_gov, context=by_customer)
    api.post(f"/experiments/{experiment}/cool-off")

    final = api.learn(experiment)
    decided = api.post(f"/experiments/{experiment}/decision")

    assert final["kind"] == "final"
    assert [row["variant"] for row in decided["winners"]] == ["old", "new"]
    served = api.route("later", context={"customer": "gov"})
    assert (served["variant"], served["reason"], served["probability"]) == ("new", "decided", 1)
    trail = api.get(f"/experiments/{experiment}/audit")["items"]
    assert [entry["action"] for entry in trail] == ["decided", "cool_off_started", "proposal_approved", "created"]
    assert {entry["actor"] for entry in trail} == {"token:VARIANTRY_ADMIN_TOKEN"}


def test_a_person_can_overrule_the_final_proposal_for_one_segment(api):
    experiment = api.create(context=CUSTOMERS)
    api.post(f"/experiments/{experiment}/cool-off")
    api.learn(experiment)

    decided = api.post(
        f"/experiments/{experiment}/decision", {"winners": [{"segment": {"customer": "gov"}, "variant": "new"}]}
    )

    assert [row["variant"] for row in decided["winners"]] == ["old", "new"]


def test_a_decision_needs_cool_off_and_a_winner_for_every_segment(api):
    experiment = api.create(context=CUSTOMERS)
    path, gov = f"/experiments/{experiment}/decision", {"segment": {"customer": "gov"}, "variant": "new"}

    api.post(path, status=409)
    api.post(f"/experiments/{experiment}/cool-off")
    api.post(path, status=409)

    assert "public" in api.post(path, {"winners": [gov]}, status=422)["detail"]


def test_instances_that_never_end_hold_up_the_final_proposal_only_until_their_rewards_are_known(api):
    experiment = api.create()
    api.approve(experiment)
    api.play(60, lambda instance: None)
    api.post(f"/experiments/{experiment}/cool-off")

    assert api.learn(experiment, as_of=60) is None
    assert api.learn(experiment, as_of=260)["kind"] == "final"


def test_calling_off_the_cool_off_does_not_revive_the_batch_or_the_final_proposal(api):
    experiment = api.create()
    api.approve(experiment)
    api.post(f"/experiments/{experiment}/cool-off")
    final = api.learn(experiment)

    assert api.post(f"/experiments/{experiment}/resume")["state"] == "running"

    assert api.route("a")["reason"] == "no_batch"
    api.post(f"/proposals/{final['id']}/approve", status=409)
    assert api.learn(experiment)["kind"] == "batch"


@pytest.mark.parametrize("steps", [[], ["cool-off"], ["cool-off", "learning-runs", "decision"]])
def test_stopping_works_from_every_state(api, steps):
    experiment = api.create()
    api.approve(experiment)
    for step in steps:
        api.post(f"/experiments/{experiment}/{step}")

    assert api.post(f"/experiments/{experiment}/stop")["state"] == "stopped"

    assert (api.route("a")["variant"], api.route("a")["reason"]) == ("old", "stopped")
    api.get(f"/experiments/{experiment}/proposal", status=404)
    api.post(f"/experiments/{experiment}/learning-runs", status=409)


def test_a_change_of_settings_is_audited(api):
    experiment = api.create()

    api.call("PATCH", f"/experiments/{experiment}", {"batch_size": 7, "approval": "manual"})

    entry = api.get(f"/experiments/{experiment}/audit")["items"][0]
    assert entry["details"] == {"before": {"batch_size": 100}, "after": {"batch_size": 7}}
    assert api.learn(experiment)["batch_size"] == 7


def test_the_largest_experiment_routes_and_learns(api):
    variants = [{"key": f"v{i}"} for i in range(20)]
    context = {"a": {"values": list(range(40))}, "b": {"bins": list(range(24))}}
    experiment = api.create(variants=variants, default_variant="v0", context=context, batch_size=500)
    api.approve(experiment)

    served = api.play(500, lambda _: 150, context=lambda i: {"a": i % 40, "b": i % 25})

    assert len({instance["variant"] for instance in served}) == 20
    assert len(api.learn(experiment)["allocation"]) == 1000


def test_observing_takes_the_history_from_the_first_instances_to_start(api):
    experiment = api.create(history={"observe": 40})
    api.get(f"/experiments/{experiment}/proposal", status=404)
    served = api.play(60, lambda instance: 10 if int(instance["key"][5:]) % 2 else 1000)

    assert {instance["reason"] for instance in served} == {"observing"}
    assert api.learn(experiment, as_of=100) is None  # Only the quick half has ended.
    assert api.learn(experiment, as_of=2000)["kind"] == "batch"
    quantiles = api.get(f"/experiments/{experiment}")["history"]["quantiles"]
    assert (quantiles[0], quantiles[9], quantiles[11], quantiles[20]) == (10, 10, 1000, 1000)


def test_a_decision_on_a_proposal_that_is_no_longer_the_latest_is_refused(api):
    experiment, foreign = api.create(), api.proposal(api.create("tickets"))["id"]
    api.post(f"/experiments/{experiment}/cool-off")
    seen, latest = api.learn(experiment)["id"], api.learn(experiment)["id"]
    path = f"/experiments/{experiment}/decision"

    for stale in (seen, foreign):
        assert f"proposal {latest}" in api.post(path, {"proposal_id": stale}, status=409)["detail"]

    assert api.post(path, {"proposal_id": latest})["state"] == "decided"
    assert api.get(f"/proposals/{latest}")["status"] == "approved"


def test_an_early_decision_is_recorded_against_the_proposal_that_was_read(api):
    experiment = api.create()
    seen = api.proposal(experiment)["id"]
    api.post(f"/experiments/{experiment}/cool-off")

    winners = [{"segment": {}, "variant": "old"}]
    api.post(f"/experiments/{experiment}/decision", {"proposal_id": seen, "winners": winners})

    details = api.get(f"/experiments/{experiment}/audit")["items"][0]["details"]
    assert (details["proposal_id"], details["early"]) == (seen, True)
