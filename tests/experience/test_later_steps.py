"""What the first experiment learns from later steps, through the service."""

import pytest

from app.runs.schedule import learn_if_news
from app.runtime import now
from tests.support.api import at

CASES, LONG_AFTER = 400, 10_000
TAKES = {("old", "old"): 150, ("old", "new"): 150, ("new", "old"): 300, ("new", "new"): 125}


@pytest.fixture
def steps(api):
    """The new triage is the best, but only with the new review. Both were served evenly."""
    first, later = api.create("triage"), api.create("review", follows="triage")
    for experiment in (first, later):
        api.approve(experiment, batch_size=CASES)
    firsts = api.bulk("instances", [{"key": str(i), "started_at": at(i)} for i in range(CASES)], "triage")
    laters = api.bulk("instances", [{"key": str(i), "started_at": at(i + 20)} for i in range(CASES)], "review")
    ends = [
        {"key": str(i), "ended_at": at(i + TAKES[one["variant"], two["variant"]] + i % 9)}
        for i, (one, two) in enumerate(zip(firsts, laters, strict=True))
    ]
    api.bulk("completions", ends, "triage")
    return first, later


def row_of(api, experiment):
    return api.learn(experiment, LONG_AFTER)["allocation"][0]


def test_the_first_choice_is_valued_by_the_policy_that_the_later_step_has_now(api, steps):
    first, later = steps
    exploring = row_of(api, first)
    api.learn(later, LONG_AFTER)
    api.approve(later)
    learned = row_of(api, first)
    api.post(f"/experiments/{later}/stop")
    stopped = row_of(api, first)

    assert exploring["evidence"]["new"]["mean_reward"] < exploring["evidence"]["old"]["mean_reward"]
    assert exploring["winner"] is None
    assert (learned["winner"], learned["evidence"]["new"]["flags"]) == ("new", [])
    assert "today's choices in review" in learned["explanation"]
    assert sum(each["started"] for each in learned["evidence"].values()) == CASES
    assert stopped["recommended"] == "old"
    assert stopped["evidence"]["new"]["mean_reward"] == pytest.approx(0, abs=0.01)


def test_a_decided_later_step_counts_with_its_winners_in_estimates_too(api, steps):
    first, later = steps
    api.post(f"/experiments/{later}/cool-off")
    winners = [{"segment": {"previous_variant": each}, "variant": "new"} for each in ("old", "new")]
    api.post(f"/experiments/{later}/decision", {"winners": winners})

    all_new = [{"segment": {}, "probabilities": {"old": 0, "new": 1}}]
    estimates = api.post(f"/proposals/{api.learn(first, LONG_AFTER)['id']}/what-if", {"allocation": all_new})

    assert estimates["edited"]["reward"] == pytest.approx(0.61, abs=0.02)


def test_cases_of_a_replaced_later_experiment_no_longer_count(api, steps):
    first, later = steps
    api.post(f"/experiments/{later}/stop")
    api.create("review", follows="triage", variants=[{"key": "a"}, {"key": "b"}], default_variant="a")

    row = row_of(api, first)

    assert (row["winner"], row["evidence"]["new"]["mean_reward"]) == (None, None)
    assert row["probabilities"] == {"old": 0.5, "new": 0.5}


def test_an_approval_in_the_later_step_is_news_for_the_first(app, api, steps):
    def has_news():
        with app.app_context():
            return learn_if_news(steps[0], now()) is not None

    assert [has_news(), has_news()] == [True, False]
    api.learn(steps[1])
    api.approve(steps[1])

    assert [has_news(), has_news()] == [True, False]


def test_the_later_steps_export_names_the_previous_variant(api, steps):
    header = api.send("GET", f"/experiments/{steps[1]}/exports/instances").text.splitlines()[0]

    assert "context.previous_variant" in header.split(",")
