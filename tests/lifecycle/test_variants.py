import pytest

from tests.support.api import at

RANGE = {"min": 0, "max": 10, "initial": 4}


def shares(proposal):
    return proposal["allocation"][0]["probabilities"]


def test_an_added_variant_gets_an_even_share_beside_a_proven_winner(api):
    experiment = api.create(batch_size=300)
    api.approve(experiment)
    api.play(300, lambda case: 110 if case["variant"] == "new" else 170)
    earlier = api.learn(experiment)
    assert earlier["allocation"][0]["winner"] == "new"

    api.post(f"/experiments/{experiment}/variants", {"key": "late"}, status=201)

    proposal = api.learn(experiment)
    assert shares(proposal)["late"] == pytest.approx(1 / 3, abs=0.1)
    assert shares(proposal)["old"] >= 0.25
    assert proposal["impact"]["proven"]
    assert proposal["allocation"][0]["winner"] is None
    assert "late is new" in proposal["allocation"][0]["explanation"]
    assert api.get(f"/proposals/{earlier['id']}")["allocation"] == earlier["allocation"]


@pytest.mark.parametrize(
    ("design", "fields"),
    [
        ({"context": {"tier": {"values": ["a", "b"]}}}, {"context": {"tier": "a"}}),
        ({"context": {"amount": {"type": "number"}}}, {"context": {"amount": 5}}),
        ({"unit_attribute": "customer"}, {}),
        ({"shared_capacity": True}, {}),
    ],
    ids=["segments", "rules", "units", "windows"],
)
def test_every_kind_of_experiment_goes_through_changes_and_a_holdout(api, design, fields):
    experiment = api.create(**design)
    path, played = f"/experiments/{experiment}", []

    def play():
        first = 120 * len(played)
        starts = [
            {"key": f"c{i}", "started_at": at(2000 * i), "context": fields.get("context", {"customer": i % 200})}
            for i in range(first, first + 120)
        ]
        played.append(api.bulk("instances", starts))
        api.bulk(
            "completions",
            [{"key": f"c{i}", "ended_at": at(2000 * i + 100 + i % 97)} for i in range(first, first + 120)],
        )
        api.learn(experiment)
        return {(case["variant"], case["reason"]) for case in played[-1]}

    api.approve(experiment, until_next=True)
    play()
    api.post(f"{path}/variants", {"key": "a/b"})
    api.learn(experiment)
    api.approve(experiment, until_next=True)
    play()
    api.post(f"{path}/variants/new/retire")
    assert "new" not in dict(play())
    api.post(f"{path}/cool-off")
    winners = [{"segment": row["segment"], "variant": "a/b"} for row in api.learn(experiment)["allocation"]]
    api.post(f"{path}/decision", {"winners": winners, "holdout": 0.5})
    assert play() - {("old", "batch")} <= {("a/b", "decided"), ("old", "holdout")}
    api.post(f"{path}/variants/a/b/retire", status=409)
    assert len(api.get(f"{path}/batch-policies")["items"]) == 4


def test_an_added_variant_may_have_parameters(api):
    experiment = api.create(variants=[{"key": "old"}, {"key": "new", "parameters": {"limit": RANGE}}])
    api.approve(experiment)
    api.play(50, lambda case: 150)
    api.post(f"/experiments/{experiment}/variants", {"key": "late", "parameters": {"a": RANGE, "b": RANGE}})
    assert api.route("meanwhile")["variant"] != "late"
    api.learn(experiment)
    api.approve(experiment)

    cases = api.play(50, lambda case: 150, first=50)

    assert {tuple(case["parameters"]) for case in cases if case["variant"] == "late"} == {("a", "b")}
    assert api.learn(experiment)["allocation"][0]["parameters"].keys() == {"new", "late"}


def test_a_retired_variant_gives_the_rest_of_its_batch_to_the_default_and_never_comes_back(api):
    experiment = api.create(variants=[{"key": key} for key in ("old", "new", "other")], batch_size=100)
    path = f"/experiments/{experiment}"
    api.approve(experiment)
    api.play(60, lambda case: 100 if case["variant"] == "new" else 190)
    earlier = api.learn(experiment)

    api.post(f"{path}/variants/new/retire")

    cases = api.play(60, lambda case: 190, first=60)
    assert [case["reason"] for case in cases] == ["batch"] * 40 + ["no_batch"] * 20
    assert {case["variant"] for case in cases} == {"old", "other"}
    api.post(f"/proposals/{earlier['id']}/approve", status=409)
    proposal = api.learn(experiment)
    assert shares(proposal)["new"] == 0
    assert proposal["allocation"][0]["recommended"] != "new"
    revived = [{"segment": {}, "probabilities": {"old": 0.5, "new": 0.5, "other": 0}}]
    assert "retired" in api.post(f"/proposals/{proposal['id']}/approve", {"allocation": revived}, status=422)["detail"]
    api.approve(experiment, allocation=[{"segment": {}, "probabilities": {"old": 0.5, "other": 0.5}}])
    api.post(f"{path}/cool-off")
    api.post(f"{path}/decision", {"winners": [{"segment": {}, "variant": "new"}]}, status=422)


def test_retiring_the_only_rival_proves_nothing(api):
    experiment = api.create()
    api.approve(experiment)
    api.play(20, lambda case: 150 if case["variant"] == "old" else 151)
    api.post(f"/experiments/{experiment}/variants/new/retire")

    [row] = api.learn(experiment)["allocation"]

    assert (row["winner"], row["probabilities"]) == (None, {"old": 1, "new": 0})


def test_changes_that_cannot_be_made_name_their_cause(api):
    path = f"/experiments/{api.create()}"
    api.create("later", follows="loans")

    assert "already" in api.post(f"{path}/variants", {"key": "new"}, status=409)["detail"]
    assert "later step" in api.post(f"{path}/variants", {"key": "late"}, status=409)["detail"]
    assert "default" in api.post(f"{path}/variants/old/retire", status=409)["detail"]
    assert "old, new" in api.post(f"{path}/variants/none/retire", status=404)["detail"]
