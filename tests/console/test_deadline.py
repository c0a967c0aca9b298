import pytest

from tests.console.test_metrics import BASICS, DETAILS


def test_a_deadline_is_typed_in_hours(admin, api):
    admin.open(DETAILS).press("Create", BASICS | {"deadline_hours": "1.5"})

    assert api.get("/experiments/1")["settings"]["deadline"] == {"within": 5400}
    assert "Within 1 h 30 min" in admin.text


@pytest.mark.parametrize(("typed", "cause"), [("0", "greater than 0"), ("soon", "plain numbers")])
def test_a_mistake_in_it_is_shown_beside_its_input(admin, typed, cause):
    admin.open(DETAILS).press("Create", BASICS | {"deadline_hours": typed}, status=422)

    assert cause in admin.error_beside("deadline_hours")


def test_late_cases_are_shown_and_take_a_quicker_variant_out(viewer, api):
    experiment = api.create(deadline={"within": 160}, approval="automatic", guardrails=False)
    api.play(400, lambda case: 150 if case["variant"] == "old" else None if case["key"][-1] in "05" else 101)

    proposal = api.learn(experiment, 1000)

    [row] = proposal["allocation"]
    assert row["evidence"]["new"]["mean_reward"] > row["evidence"]["old"]["mean_reward"]
    assert (row["evidence"]["new"]["flags"], row["probabilities"]["new"]) == (["misses_deadline"], 0)
    assert row["evidence"]["old"]["late_share"] == 0
    assert (late := row["evidence"]["new"]["late_share"]) == pytest.approx(0.2, abs=0.05)
    assert "new misses the deadline more often than old" in row["explanation"]
    page = viewer.open(f"/proposals/{proposal['id']}").text
    assert "Late more often" in page
    assert f"{late:.0%} late" in page


def test_the_final_proposal_waits_for_cases_that_may_yet_be_late(api):
    experiment = api.create(deadline={"within": 2000}, guardrails=False, batch_size=400)
    api.approve(experiment)
    api.play(400, lambda case: 170 if case["variant"] == "old" else None if case["key"][-1] in "05" else 100)
    api.post(f"/experiments/{experiment}/cool-off")

    assert api.learn(experiment, 800) is None
    assert api.learn(experiment, 2500)["allocation"][0]["recommended"] == "old"
