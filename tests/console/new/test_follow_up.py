"""Starting a follow-up from a decided experiment."""

from tests.support.decisions import CUSTOMER, by_customer, decide

CALENDAR = {"timezone": "Europe/Berlin", "days": ["tue", "sat"], "hours": ["00:00", "18:30"]}
SETTINGS = {
    "context": {"customer": {"values": ["business", "Leeds, North"]}, "amount": {"bins": [1.125, 1000]}},
    "batch_size": 250,
    "approval": "automatic",
    "goal": "decide_soonest",
    "cost_per_day": 12.125,
    "guardrails": False,
    "deadline": {"within": 5400},
    "calendar": CALENDAR,
    "unit_attribute": "customer_number",
    "reward": {"steps": 10, "upper": 0.9, "lower": 0.1},
    "metrics": {"cost": {"better": "lower", "weight": 0.5, "history": [1.125, 80], "guardrail": True, "wait": 43200}},
}
NEW = {"key": "new", "parameters": {"wait": {"min": 0, "max": 1.125, "initial": 1}}}


def test_a_follow_up_starts_with_the_settings_and_a_fresh_history(api, admin):
    old = api.create(variants=[{"key": "old"}, NEW, {"key": "poor"}], **SETTINGS)
    api.post(f"/experiments/{old}/variants/poor/retire")
    segments = [{"customer": c, "amount": a} for c in ("business", "Leeds, North") for a in (0, 2, 1000)]
    decide(api, old, [{"segment": segment, "variant": "new"} for segment in segments])
    api.play(60, lambda _: 500, context=lambda _: segments[0])

    admin.open(f"/experiments/{old}").follow("Start a follow-up").press("Use these cases")
    offered = admin.texts("//button[starts-with(@value, 'add_again')]")
    admin.press("+ new").press("Create experiment")

    heir, before = api.get("/experiments")["items"]
    assert offered == ["+ old", "+ new"]
    assert {name: heir["settings"][name] for name in SETTINGS} == {name: before["settings"][name] for name in SETTINGS}
    assert heir["settings"]["variants"][1:] == [NEW | {"definition": None}]
    assert (heir["settings"]["inherits"], set(heir["history"]["quantiles"])) == (True, {500})
    assert "What “last-decision” stands for" in admin.text


def test_with_few_cases_it_watches_instead_and_the_pages_say_what_is_served(api, admin):
    old = api.create(context=CUSTOMER)
    decide(api, old, by_customer("new", "old"))

    admin.open(f"/experiments/{old}").follow("Start a follow-up").press("Use these cases")
    assert "needs 50 ended cases" in admin.text
    admin.press("Continue without a file").press(
        "Create experiment", {"variant-1": "next", "attribute-0": "", "values-0": ""}
    )
    assert '"customer":"business"' in admin.text
    api.route("a", context={"customer": "business"})

    heir = api.get("/experiments")["items"][0]["id"]
    assert admin.open(f"/experiments/{heir}/instances").texts("//td[@data-label='Variant']") == ["last-decision as new"]
    assert "Start a follow-up" not in admin.open(f"/experiments/{old}").text


def test_a_plain_experiment_warns_that_it_would_undo_the_decision(api, admin):
    decide(api, api.create(), [{"segment": {}, "variant": "new"}])
    admin.open("/experiments/new/details?observe=10")

    assert "undo a decision" not in admin.press("Add a variant", {"process": "claims"}).text
    assert "undo a decision" in admin.press("Add a variant", {"process": "loans"}).text
    assert admin.follow("start a follow-up").press("Continue without a file").value("variant-0") == "last-decision"
