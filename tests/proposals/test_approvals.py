from concurrent.futures import ThreadPoolExecutor

import pytest


def split(old, new, segment=None):
    return {"segment": segment or {}, "probabilities": {"old": old, "new": new}}


def test_an_edited_approval_is_served_and_audited_and_leaves_the_proposal_as_written(api):
    experiment = api.create()

    policy = api.approve(experiment, batch_size=5, allocation=[split(0, 1)], comment="all in")

    assert [api.route(f"k{i}")["variant"] for i in range(6)] == ["new"] * 5 + ["old"]
    assert api.get(f"/proposals/{policy['proposal_id']}")["allocation"][0]["probabilities"]["new"] == 0.5
    details = api.get(f"/experiments/{experiment}/audit")["items"][0]["details"]
    assert details["edits"] == [{"segment": {}, "proposed": {"old": 0.5, "new": 0.5}, "approved": {"old": 0, "new": 1}}]
    assert (details["batch_size"], details["comment"]) == (5, "all in")


def test_a_proposals_rows_can_be_sent_back_with_their_evidence(api):
    experiment = api.create(context={"amount": {"bins": [10]}})
    rows = api.proposal(experiment)["allocation"]
    rows[1]["probabilities"] = {"new": 0.25, "old": 0.75}

    policy = api.approve(experiment, allocation=rows[::-1])

    assert [row["probabilities"]["new"] for row in policy["allocation"]] == [0.5, 0.25]


def test_an_older_proposal_is_applied_as_it_was_read(api):
    experiment = api.create()
    api.approve(experiment)
    read = api.learn(experiment)
    api.play(100, lambda instance: 110 if instance["variant"] == "new" else 190)
    newer = api.learn(experiment)

    policy = api.post(f"/proposals/{read['id']}/approve", status=201)

    assert policy["allocation"][0]["probabilities"] == read["allocation"][0]["probabilities"]
    assert newer["allocation"][0]["probabilities"] != read["allocation"][0]["probabilities"]
    api.post(f"/proposals/{newer['id']}/approve", status=409)


@pytest.mark.parametrize("act", ["/proposals/{p}/reject", "/proposals/{p}/approve", "/experiments/{e}/cool-off"])
def test_a_proposal_cannot_be_approved_after(api, act):
    experiment = api.create()
    proposal = api.proposal(experiment)["id"]

    api.post(act.format(p=proposal, e=experiment))

    api.post(f"/proposals/{proposal}/approve", status=409)


def test_of_simultaneous_approvals_one_wins(api):
    path = f"/proposals/{api.proposal(api.create())['id']}/approve"

    with ThreadPoolExecutor(6) as pool:
        statuses = sorted(pool.map(lambda _: api.send("POST", path).status_code, range(6)))

    assert statuses == [201] + [409] * 5


def test_an_approval_replaces_what_is_left_of_the_batch(api):
    experiment = api.create()
    api.approve(experiment)
    api.route("first")
    api.learn(experiment)

    api.approve(experiment, batch_size=2)

    assert [api.route(key)["batch"] for key in "abc"] == [2, 2, None]


def test_automatic_approval_leaves_no_gap_between_batches(api):
    experiment = api.create(approval="automatic", batch_size=2)

    assert [api.route(key)["batch"] for key in "abc"] == [1, 1, 1]
    assert api.learn(experiment)["status"] == "approved"
    assert api.route("d")["batch"] == 2
    assert api.get(f"/experiments/{experiment}/audit")["items"][0]["actor"] == "automatic approval"


def test_what_if_ranks_allocations_by_the_logged_rewards(api):
    experiment = api.create(batch_size=300)
    api.approve(experiment)
    api.play(300, lambda instance: 102 if instance["variant"] == "new" else 197)
    proposal = api.learn(experiment)

    answer = api.post(f"/proposals/{proposal['id']}/what-if", {"allocation": [split(0.5, 0.5)]})

    assert answer["edited"]["low"] <= (0.77 + 0.2) / 2 <= answer["edited"]["high"]
    assert answer["default"]["reward"] < answer["edited"]["reward"] < answer["proposed"]["reward"]


def test_an_older_proposal_cannot_override_a_later_rejection(api):
    experiment = api.create()
    older, later = api.proposal(experiment)["id"], api.learn(experiment)["id"]
    api.post(f"/proposals/{later}/reject")
    newest = api.learn(experiment)["id"]

    problem = api.post(f"/proposals/{older}/approve", status=409)

    assert f"proposal {later} was rejected by VARIANTRY_ADMIN_TOKEN" in problem["detail"]
    assert api.route("a")["reason"] == "no_batch"
    api.post(f"/proposals/{newest}/approve", status=201)


def test_an_older_proposal_cannot_promote_a_variant_that_was_flagged_since(api):
    experiment = api.create(batch_size=300)
    api.approve(experiment)
    older = api.learn(experiment)["id"]
    api.play(300, lambda instance: (150, "failed" if instance["variant"] == "new" else "completed"))
    later = api.learn(experiment)["id"]

    problem = api.post(f"/proposals/{older}/approve", status=409)

    assert f"proposal {later} flagged “new”" in problem["detail"]
    assert api.proposal(experiment)["id"] == later
    api.post(f"/proposals/{older}/approve", {"allocation": [split(1, 0)]}, status=201)


def test_a_rejection_that_comes_after_a_later_approval_says_that_the_batch_runs(api):
    experiment = api.create()
    older, later = api.proposal(experiment)["id"], api.learn(experiment)["id"]
    api.approve(experiment)

    problem = api.post(f"/proposals/{older}/reject", status=409)

    assert f"proposal {later} was approved by VARIANTRY_ADMIN_TOKEN" in problem["detail"]
    assert api.get(f"/proposals/{older}")["status"] == "superseded"
