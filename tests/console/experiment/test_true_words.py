"""What pages say about an experiment and its process is so."""

from datetime import datetime

import pytest

from app.runs.schedule import learn_if_news
from tests.console.visitors import learned_experiment
from tests.support.api import at


def decided(api, process="loans", **settings):
    experiment = api.create(process, **settings)
    api.post(f"/experiments/{experiment}/cool-off")
    api.learn(experiment)
    api.post(f"/experiments/{experiment}/decision")
    return experiment


def test_an_old_decision_cannot_be_stopped_and_says_what_routes_now(admin, api):
    old = decided(api)
    admin.open(f"/experiments/{old}/stop")
    api.create(name="Second try")

    admin.press("Stop the experiment")

    assert api.get(f"/experiments/{old}")["state"] == "decided"
    for tab in ("/stop", "", "/report"):
        assert "The newer experiment “Second try” routes this process" in admin.open(f"/experiments/{old}{tab}").text
        assert not [text for text in admin.texts("//a | //button") if text.startswith("Stop")]


def test_the_delete_page_foretells_what_the_api_does(admin, api):
    old, new = decided(api), decided(api)

    assert "cannot be deleted yet" in admin.open(f"/experiments/{new}/delete").text
    api.call("DELETE", f"/experiments/{new}", status=409)
    assert "New cases are not affected" in admin.open(f"/experiments/{old}/delete").text
    admin.press("Delete for good")
    assert "your engine gets an error when it asks" in admin.open(f"/experiments/{new}/delete").text
    admin.press("Delete for good")
    api.route("next", status=404)


def test_deleting_a_first_step_says_what_becomes_of_the_later_one(admin, api):
    first = decided(api, "triage")
    later = decided(api, "review", follows="triage")

    assert "review changes too: every case gets “old” there" in admin.open(f"/experiments/{first}/delete").text
    admin.press("Delete for good")

    assert api.route("next", "review")["reason"] == "unknown_segment"
    assert "because the step before, triage, has no experiment" in admin.open(f"/experiments/{later}").text


@pytest.mark.parametrize("move", ["stop", "cool-off"])
def test_the_report_counts_cases_that_no_run_has_seen(viewer, api, move):
    experiment = api.create()
    api.approve(experiment)
    api.play(30, lambda instance: None)
    api.post(f"/experiments/{experiment}/{move}")
    api.route("outside the batch")
    api.complete("case-0", ended_at=at(150))
    api.complete("case-1", outcome="void")

    assert "Cases compared2928 still running" in viewer.open(f"/experiments/{experiment}/report").text


def test_estimates_say_their_date_and_whether_cases_have_ended_since(viewer, api):
    experiment = api.create()
    api.approve(experiment)
    api.play(30, lambda instance: None)
    api.learn(experiment, 100)

    assert viewer.open(f"/experiments/{experiment}/report").texts("//*[@id='as-of']") == [
        "Counts are live. Estimates are as of 1 Jan 2000, 00:01 UTC."
    ]
    api.complete("case-0", ended_at=at(150))
    assert "Cases have started or ended since then" in viewer.open(f"/experiments/{experiment}").text


def learn_as_scheduler(app, experiment, seconds):
    with app.app_context():
        assert learn_if_news(experiment, datetime.fromisoformat(at(seconds)))


def test_after_a_stop_the_figures_take_in_the_cases_that_end(app, viewer, api):
    experiment = api.create()
    api.approve(experiment)
    instances = api.play(60, lambda instance: None)
    api.post(f"/experiments/{experiment}/stop")
    api.bulk("completions", [{"key": each["key"], "ended_at": at(n + 120)} for n, each in enumerate(instances)])

    learn_as_scheduler(app, experiment, 600)

    viewer.open(f"/experiments/{experiment}/report")
    assert viewer.texts("//td[@data-label='Typical duration']") == ["2 min"]
    assert "as of 1 Jan 2000, 00:10 UTC" in viewer.text and "since then" not in viewer.text
    assert "Final proposal" not in viewer.follow("Proposal").text


def test_figures_from_the_cool_off_do_not_pass_for_the_final_proposal(admin, api):
    experiment = api.create()
    api.approve(experiment)
    api.play(60, lambda instance: None)
    api.post(f"/experiments/{experiment}/cool-off")
    assert api.learn(experiment, 70) is None

    assert "That is expected about 1 Jan 2000" in admin.open(f"/experiments/{experiment}").text
    assert "The final proposal is not ready" in admin.follow("Decide early").text
    assert "decided before the final proposal" in admin.press("Make this decision").text

    api.learn(experiment, 600)
    assert "on the evidence of 1 Jan 2000, 00:01" in admin.open(f"/experiments/{experiment}/report").text


def test_watching_shows_how_far_it_has_come(viewer, api):
    experiment = api.create(history={"observe": 10})
    api.play(6, lambda instance: 100 if instance["key"] < "case-4" else None)

    assert "4 completed, 2 running, 4 to come" in viewer.open(f"/experiments/{experiment}").text
    assert "Watched to the end: 4 of 10" in viewer.open("/").text


def test_the_activity_lists_every_edit(viewer, api):
    experiment = api.create(context={"city": {"values": list("abcde")}})
    rows = [{"segment": {"city": city}, "probabilities": {"old": 0.9, "new": 0.1}} for city in "abcde"]
    api.approve(experiment, allocation=rows, batch_size=40)
    api.call("PATCH", f"/experiments/{experiment}", {"cost_per_day": 9, "goal": "decide_soonest"})

    text = viewer.open(f"/experiments/{experiment}/activity/audit").text

    assert text.count("to old 90%, new 10%") == 5
    assert "Batch size: from 100 to 40" in text
    assert "goal from “Lose least” to “Decide soonest” and cost per day from none to 9" in text


def test_long_names_are_given_whole_in_every_chart(viewer, api):
    long = ["approval-by-clerk-version", "approval-by-robot-version"]
    experiment = learned_experiment(api, variants=[{"key": key} for key in ("old", *long)])

    names = viewer.open(f"/experiments/{experiment}").texts("//*[@class='legend']/li")

    assert sorted(names) == sorted(["old", *long] * 3)


def test_an_exact_key_comes_first_and_only_once(viewer, api):
    experiment = api.create()
    api.bulk("instances", [{"key": key} for key in ("7", *(f"7{n}" for n in range(60)))])

    first = viewer.open(f"/experiments/{experiment}/instances?key=7").texts("//tbody//th")
    second = viewer.follow("Next page").texts("//tbody//th")

    assert (first[0], len(set(first + second)), len(first + second)) == ("7", 61, 61)
