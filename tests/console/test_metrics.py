import pytest

from tests.experiments.test_metrics import COST, LATER, REWORK, quicker_when_new, report, started

DETAILS = "/experiments/new/details?observe=50"
BASICS = {"process": "loans", "variant-1": "fast"}


def test_metric_rows_become_settings(admin, api):
    admin.open(DETAILS).press("Add a metric", BASICS).press("Add a metric").press("Add a metric")

    admin.press(
        "Create",
        {"metric-0": " cost ", "weight-0": "0.5", "history-0": "80\r\n95.5, 120\r\n", "wait-0": "1.5"}
        | {"metric-2": "rating", "better-2": "higher", "guardrail-2": "on"},
    )

    assert api.get("/experiments/1")["settings"]["metrics"] == {
        "cost": {"better": "lower", "weight": 0.5, "history": [80, 95.5, 120], "guardrail": False, "wait": 129_600},
        "rating": {"better": "higher", "weight": 0, "history": None, "guardrail": True, "wait": None},
    }
    assert "cost: lower is better, 33% of the reward" in admin.text
    assert '"metrics":{"cost":0,"rating":0}' in admin.text.replace(" ", "")


@pytest.mark.parametrize(
    ("typed", "wrong", "cause"),
    [
        ({"weight-0": "1"}, "history-0", "needs a history"),
        ({"weight-0": "1", "history-0": "1,500"}, "history-0", "plain numbers"),
        ({"weight-0": "1", "history-0": "Cost\r\n80\r\n95"}, "history-0", "“Cost” cannot be read"),
        ({"weight-0": "-1"}, "weight-0", "greater than or equal to 0"),
        ({"wait-0": "soon"}, "wait-0", "plain numbers"),
        ({"metric-0": "", "guardrail-0": "on"}, "metric-0", "a name of its own"),
        ({"metric-0": 'a"b'}, "metric-0", "double quote"),
    ],
)
def test_a_mistake_in_a_metric_is_shown_beside_its_input(admin, typed, wrong, cause):
    admin.open(DETAILS).press("Add a metric", BASICS).press("Create", {"metric-0": "cost"} | typed, status=422)

    assert cause in admin.error_beside(wrong)


def test_the_pages_show_the_trade_the_evidence_and_the_flag_with_names_as_text(viewer, api):
    name = "<b>cost"
    experiment, instances = started(
        api, fate=quicker_when_new, metrics={name: COST | {"weight": 0.01}, "rework": REWORK}
    )
    report(api, instances, **{name: lambda variant, number: 92 if variant == "new" else 80})
    proposal = api.learn(experiment, LATER)["id"]
    trade = "10 s faster, 12 more <b>cost per case; too few reports of rework"

    cells = viewer.open(f"/proposals/{proposal}").texts("//table[contains(@class, 'metrics')]//tr[2]/td")

    assert cells[0].startswith("92 91.4 to 92")
    assert cells[1:] == ["– 0% reported", trade]
    assert trade in viewer.open(f"/experiments/{experiment}/report").texts("//td")
    assert "<b>cost 92" in viewer.open(f"/experiments/{experiment}/instances").text

    report(api, instances, rework=lambda variant, number: int(variant == "new"))
    assert "Worse on rework" in viewer.open(f"/proposals/{api.learn(experiment, LATER)['id']}").text


def test_a_tripped_guardrail_names_its_cause_and_does_not_hide_that_batches_have_halted(admin, api):
    experiment, instances = started(api, fate=quicker_when_new, metrics={"rework": REWORK})
    report(api, instances, rework=lambda variant, number: int(variant == "new"))
    proposal = api.learn(experiment, LATER)["id"]

    admin.open(f"/experiments/{experiment}")

    assert "A guardrail has tripped" in admin.text
    assert "Batch 1 is full; the next needs approval. Until then, every case gets “old”." in admin.text
    assert admin.texts("//td[@data-label='How sure']") == ["The only one not flagged new: Worse on rework"]
    admin.open(f"/proposals/{proposal}").press("Reject")
    assert "“new” did clearly worse than “old”. Nothing is being compared" in admin.text
