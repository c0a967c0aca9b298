import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.console.proposal.sheet import percentages
from tests.console.visitors import learned_experiment


def shares(allocation):
    return [list(row["probabilities"].values()) for row in allocation]


def approved(api, experiment):
    return api.get(f"/experiments/{experiment}/batch-policies")["items"][0]


@pytest.fixture
def experiment(api):
    return learned_experiment(api)


def test_the_proposal_and_the_report_lead_with_the_impact_in_time_and_money(admin, api, experiment):
    admin.open(f"/experiments/{experiment}/setup").press("Save settings", {"cost_per_day": "12.5"})
    proposal = api.learn(experiment, 1000)

    for path in (f"/proposals/{proposal['id']}", f"/experiments/{experiment}/report"):
        assert admin.open(path).texts("//*[@data-impact]//dt") == [
            "Time saved per case",
            "Money saved per year",
            "The gain is",
        ]
        assert admin.texts("//*[@data-impact]//dd")[2].startswith("Proven")

    admin.open(f"/experiments/{experiment}/setup").press("Save settings", {"cost_per_day": ""})
    assert api.get(f"/experiments/{experiment}")["settings"]["cost_per_day"] is None


def test_the_overview_leads_to_the_recommendation(admin, experiment):
    admin.open("/").follow("Review proposal")

    assert "Favour “old” where customer is public and “new” where customer is gov." in admin.text
    assert len(admin.page.xpath("//*[@class='range']")) == 4


def test_approving_unedited_applies_the_exact_numbers(admin, api):
    experiment = api.create(variants=[{"key": "old"}, {"key": "new"}, {"key": "third"}])

    admin.open("/proposals/1").press("Approve")

    assert shares(approved(api, experiment)["allocation"]) == [[1 / 3] * 3]


def test_an_edit_changes_its_segment_alone_and_is_audited(admin, api, experiment):
    proposed = shares(api.proposal(experiment)["allocation"])

    admin.open("/proposals/2").press(
        "Approve", {"edit-1": ["30", "70"], "lasts": "limited", "batch_size": "40", "comment": "Gently."}
    )

    policy = approved(api, experiment)
    assert (shares(policy["allocation"]), policy["batch_size"]) == ([proposed[0], [0.3, 0.7]], 40)
    assert policy["approved_by"] == "person:owner"
    assert "Approved batch 2 (40 cases), with 1 segment edited" in admin.follow("Activity").text
    assert "Gently." in admin.follow("Approved batch 2").text


@pytest.mark.parametrize("typed", [["30", "60"], ["-10", "110"], ["", "100"], ["nan", "50"]])
def test_wrong_shares_are_refused_and_everything_typed_is_kept(admin, api, experiment, typed):
    admin.open("/proposals/2").press("Approve", {"edit-1": typed, "comment": "Gently."}, status=422)

    assert "100" in admin.texts("//*[@id='error-1']")[0]
    assert (admin.page.xpath("//*[@name='edit-1']/@value"), admin.value("comment")) == (typed, "Gently.")
    assert approved(api, experiment)["number"] == 1


def test_edits_survive_paging_and_filtering_in_the_largest_experiment(admin, api):
    context = {"shop": {"values": [f"shop-{n}" for n in range(1000)]}}
    experiment = api.create(variants=[{"key": "old"}, *({"key": f"v{n}"} for n in range(19))], context=context)
    only_first, only_last = ["100"] + ["0"] * 19, ["0"] * 19 + ["100"]

    admin.open("/proposals/1").press("Next", {"edit-0": only_first})
    assert "Page 2 of 200" in admin.text
    admin.press("Show", {"find": "SHOP-987", "edit-5": ["50"] * 20})
    admin.press("Approve", {"edit-987": only_last}, status=422)
    assert admin.texts("//*[@data-segment]//h3") == ["shop: shop-5"]
    admin.press("Approve", {"edit-5": only_last})

    table = shares(approved(api, experiment)["allocation"])
    assert {n: row.index(1) for n, row in enumerate(table) if row != [0.05] * 20} == {0: 0, 5: 19, 987: 19}


def test_a_link_cannot_bring_edits_along(admin, experiment):
    assert "You edited" not in admin.open('/proposals/2?edit-0=0&edit-0=100&edits={"1":["100","0"]}').text


def test_a_viewer_pages_through_segments_too(viewer, api):
    api.create(context={"shop": {"values": list(range(50))}})

    assert viewer.open("/proposals/1").press("Next").texts("//*[@data-segment]//h3")[0] == "shop: 20"


def test_the_estimate_shows_what_an_edit_would_cost(admin, api, experiment):
    admin.open("/proposals/2").press("Estimate", {"edit-0": ["0", "100"], "edit-1": ["100", "0"]})

    default, proposed, edited = map(float, admin.texts("//*[@data-estimate]//td/span/span"))
    assert edited < default < proposed
    assert api.proposal(experiment)["id"] == 2


def test_a_proposal_that_someone_else_answered_meanwhile_is_not_applied_twice(admin, api, experiment):
    admin.open("/proposals/2")
    api.approve(experiment)

    assert "Approved batch 2" in admin.press("Approve").text
    assert approved(api, experiment)["number"] == 2


def test_an_older_proposal_says_that_a_later_one_was_rejected(admin, api, experiment):
    admin.open("/proposals/2")
    api.post(f"/proposals/{api.learn(experiment, 1000)['id']}/reject")

    assert "Rejected a proposal" in admin.press("Approve").text
    assert "Approve batch" not in admin.open("/proposals/2").text
    assert "Rejected by" in admin.follow("Read the latest proposal").text


def test_a_decision_is_not_made_once_a_newer_proposal_has_arrived(admin, api, experiment):
    api.post(f"/experiments/{experiment}/cool-off")
    admin.open(f"/experiments/{experiment}").follow("Decide early")
    api.learn(experiment, 1000)

    assert "The latest is now proposal 3" in admin.press("Make this decision", status=422).text
    assert api.get(f"/experiments/{experiment}")["state"] == "cool_off"

    admin.follow("Read the latest proposal").press("Make this decision")
    assert api.get(f"/experiments/{experiment}/audit")["items"][0]["details"]["proposal_id"] == 3


def test_a_batch_form_never_turns_into_a_decision(admin, api, experiment):
    admin.open("/proposals/2")
    api.post(f"/experiments/{experiment}/cool-off")

    assert "Started the cool-off" in admin.press("Approve").text
    assert "Make this decision" not in admin.text


def test_a_rejection_keeps_its_comment(admin, api, experiment):
    admin.open("/proposals/2").press("Reject", {"comment": "Not before the audit."})

    assert "Rejected by owner. Not before the audit." in admin.open("/proposals/2").text


def test_a_guardrail_flag_is_shown_from_the_overview_down(admin, api):
    experiment = api.create(batch_size=300)
    api.approve(experiment)
    api.play(300, lambda instance: (150, "failed" if instance["variant"] == "new" else "completed"))
    api.learn(experiment, 1000)

    assert "“new” did clearly worse than “old”" in admin.open("/").text
    assert "Fails more often" in admin.follow("Review proposal").text


def test_a_decision_may_overrule_the_final_proposal(admin, api, experiment):
    admin.open(f"/experiments/{experiment}").follow("Start cool-off").press("Start the cool-off")

    admin.press("Learn now").press("Make this decision", {"edit-1": "0", "comment": "Legal objects."})

    assert [winner["variant"] for winner in api.get(f"/experiments/{experiment}")["winners"]] == ["old", "old"]
    for words in ("Keep “old” for all cases.", "Decided by owner", "Legal objects.", "Proposed: new"):
        assert words in admin.text


def test_an_early_decision_says_that_it_was_early(admin, api, experiment):
    api.post(f"/experiments/{experiment}/cool-off")

    admin.open(f"/experiments/{experiment}").follow("Decide early").press("Make this decision")

    assert "decided before the final proposal" in admin.text
    assert api.route("next", context={"customer": "gov"})["variant"] == "new"


@given(st.lists(st.floats(0, 1), min_size=2, max_size=20).filter(lambda weights: sum(weights) > 0.01))
def test_shown_percentages_add_up_and_stay_close(weights):
    probabilities = [weight / math.fsum(weights) for weight in weights]

    shown = [float(text) for text in percentages(probabilities)]

    assert math.fsum(shown) == pytest.approx(100)
    assert shown == pytest.approx([100 * each for each in probabilities], abs=0.1001)
