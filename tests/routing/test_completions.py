import pytest

from tests.support.api import at


@pytest.fixture
def experiment(api):
    experiment = api.create()
    api.approve(experiment)
    api.route("a", started_at=at(1000))
    return experiment


@pytest.mark.parametrize(
    ("seconds", "outcome", "reward"),
    [
        (99.999999, "completed", 1),
        (100, "completed", 0.77),
        (105, "completed", 0.74),
        (199.999999, "completed", 0.2),
        (200, "completed", 0),
        (1, "failed", 0),
        (1, "cancelled", 0),
        (1, "void", None),
    ],
)
def test_the_reward_follows_from_duration_and_outcome(api, experiment, seconds, outcome, reward):
    instance = api.complete("a", ended_at=at(1000 + seconds), outcome=outcome, status=200)

    assert instance["reward"] == reward
    assert api.get("/processes/loans/instances?key=a")["items"] == [instance]
    counts = api.get(f"/experiments/{experiment}")["counts"]
    assert (counts[outcome], counts["running"]) == (1, 0)


def test_the_engines_own_start_replaces_the_routings(api, experiment):
    assert api.complete("a", started_at=at(0), ended_at=at(100))["reward"] == 0.77


def test_a_repeat_changes_nothing(api, experiment):
    first = api.complete("a", ended_at=at(1100))

    assert api.complete("a", ended_at=at(1100)) == api.complete("a") == first
    assert api.get(f"/experiments/{experiment}")["counts"]["completed"] == 1


@pytest.mark.parametrize("change", [{"outcome": "failed"}, {"ended_at": at(1101)}, {"started_at": at(0)}])
def test_a_contradiction_is_refused(api, experiment, change):
    first = api.complete("a", ended_at=at(1100))

    assert api.complete("a", status=409, **change)["field"] in change
    assert api.route("a") == first


@pytest.mark.parametrize("ended_at", [at(699), at(4e9)])
def test_an_end_well_before_the_start_or_in_the_future_is_refused(api, experiment, ended_at):
    assert api.complete("a", ended_at=ended_at, status=422)["field"] == "ended_at"
    assert api.route("a")["outcome"] is None


def test_an_instance_can_end_after_its_experiment(api, experiment):
    api.post(f"/experiments/{experiment}/stop")
    api.create(history={"durations": [1]})

    assert api.complete("a", ended_at=at(1100))["reward"] == 0.77


def test_bulk_counts_a_repeated_key_once(api, experiment):
    results = api.bulk("completions", [{"key": "a"}, {"key": "?"}, {"key": "a"}, {"key": "a", "outcome": "void"}])

    assert [each.get("outcome") or each["error"]["status"] for each in results] == ["completed", 404, "completed", 409]
    assert api.get(f"/experiments/{experiment}")["counts"]["completed"] == 1
