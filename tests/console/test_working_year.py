"""What an owner does over the months, with the console alone."""

from tests.console.visitors import learned_experiment


def open_every_tab(visitor, experiment):
    tabs = visitor.open(f"/experiments/{experiment}?segment=0").page.xpath("//nav[@aria-label='Experiment']//a/@href")
    assert len(tabs) > 5
    for tab in tabs:
        visitor.open(tab)


def test_shares_serve_until_the_next_approval_unless_the_owner_limits_them(api, admin):
    experiment = api.create(batch_size=10)
    admin.open(f"/experiments/{experiment}").follow("Review proposal").press("Approve")

    cases = api.play(30, lambda case: 150)

    assert {case["reason"] for case in cases} == {"batch"}
    assert "30 cases so far, until the next approval" in admin.open("/").text
    admin.open(f"/experiments/{experiment}").press("Learn now").press(
        "Approve", {"lasts": "limited", "batch_size": "7"}
    )
    assert api.get(f"/experiments/{experiment}")["batch"]["places_left"] == 7


def test_a_rejection_that_stalls_the_experiment_is_listed_as_waiting(api, admin):
    api.create()
    admin.open("/").follow("Review proposal").press("Reject")

    assert "The proposal was rejected" in admin.open("/").text
    assert "Approve batch 1" in admin.follow("Open the experiment").press("Ask for a new proposal").text


def test_variants_are_added_and_retired_and_every_page_still_opens(api, admin):
    experiment = learned_experiment(api)
    earlier = api.approve(experiment, until_next=True)["proposal_id"]
    tuned = {"parameter-0": "limit", "min-0": "0", "max-0": "10", "initial-0": "40"}

    admin.open(f"/experiments/{experiment}").follow("Change variants").press("Add", {"key": "late"} | tuned, status=422)
    assert "between" in admin.error_beside("initial-0")
    admin.press("Add", {"initial-0": "4"})
    open_every_tab(admin, experiment)
    admin.open(f"/experiments/{experiment}/variants").follow("Retire").press("Retire the variant")
    api.learn(experiment)
    assert "A variant waits for its share" in admin.open("/").text
    admin.follow("Review proposal").press("Approve")

    assert {
        case["variant"] for case in api.play(40, lambda case: 150, first=300, context=lambda i: {"customer": "gov"})
    } == {"old", "late"}
    open_every_tab(admin, experiment)
    assert "late" not in admin.open(f"/proposals/{earlier}").texts("//span[@class='variant']")
    activity = admin.open(f"/experiments/{experiment}/activity/audit").text
    assert "Added the variant late" in activity
    assert "Retired the variant new" in activity


def test_a_holdout_shows_the_gain_and_a_winner_that_turns_bad_can_be_replaced_or_rolled_back(api, admin):
    experiment = api.create(cost_per_day=86400)
    path = f"/experiments/{experiment}"
    api.post(f"{path}/cool-off")
    api.learn(experiment)
    admin.open(path).follow("Decide").press("Make this decision", {"edit-0": "1", "holdout": "80"}, status=422)
    admin.press("Make this decision", {"holdout": "20"})
    api.play(200, lambda case: 160 if case["variant"] == "old" else 120)

    admin.open(path).press("Change decision")
    assert (admin.value("holdout"), admin.page.xpath("//input[@name='edit-0'][@checked]/@value")) == ("20", ["1"])
    assert "Time saved per case" in admin.open(path).texts("//*[@data-realised]")[0]

    api.play(300, lambda case: 120 if case["variant"] == "old" else 180, first=200)
    api.learn(experiment)
    money = admin.open(path).texts("//*[@data-realised]/div")[-1]
    assert money.startswith("Money lost")
    assert "to -" not in money
    assert "A winner has turned bad" in admin.open("/").text
    admin.follow("Review proposal").press("Make this decision")
    assert api.route("after")["variant"] == "old"

    admin.open(path).press("Change decision").press("Make this decision", {"edit-0": "1"})
    assert api.route("again")["variant"] == "new"
    admin.open(path).follow("Roll back").press("Roll the decision back")
    assert api.route("last")["variant"] == "old"
    assert "Rolled back Every case gets “old”, until you decide again" in admin.text
    open_every_tab(admin, experiment)
    assert "Rolled the decision back" in admin.open(f"{path}/activity/audit").text
