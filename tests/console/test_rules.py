"""Open attributes and their rules in the console."""

import io

from tests.support.rules import LARGE, NORTH, dictate, only, played

MANY = {"branch": {"in": ["<b>Avon</b>", "Bath", "Derby", "Ely", "Hull", "Kent", "Rye"]}}


def test_a_files_columns_are_added_as_open_attributes(admin, api):
    rows = "".join(f"{n},{n % 5 + 1},{n * 17},town {n % 30},{'ab'[n % 2]}\n" for n in range(100))
    file = io.BytesIO(f"case,days,amount,branch,tier\n{rows}".encode()), "history.csv"
    admin.open("/experiments/new").press("Read the file", {"file": file})

    admin.press("+ tier").press("+ All columns, left open").press("Create", {"process": "loans", "variant-1": "fast"})

    context = {"tier": {"values": ["a", "b"]}, "amount": {"type": "number"}, "branch": {"type": "category"}}
    assert api.get("/experiments/1")["settings"]["context"] == context
    assert admin.texts("//dd/p")[-3:] == ["tier: a, b", "Open numbers: amount", "Open categories: branch"]


def test_an_open_attribute_ignores_typed_values_and_shows_its_refusal(admin, api):
    admin.open("/experiments/new/details?observe=50").press("Add a number to tune")
    typed = {"process": "loans", "variant-1": "fast", "attribute-0": "amount", "kind-0": "number", "values-0": "x"}
    tuned = {"parameter-0": "limit", "min-0": "0", "max-0": "9", "initial-0": "1"}

    assert "cannot have open attributes" in admin.press("Create", typed | tuned, status=422).error_beside("kind-0")
    admin.press("Create", dict.fromkeys(tuned, ""))
    assert api.get("/experiments/1")["settings"]["context"] == {"amount": {"type": "number"}}


def test_rules_are_read_edited_and_approved(admin, api, monkeypatch):
    experiment = played(api)
    dictate(monkeypatch, LARGE)
    admin.open(f"/proposals/{api.learn(experiment, 1000)['id']}")
    assert admin.texts("//*[@class='headline']") == [
        "Favour “new” for amount from 6,000, and “old” for all other cases."
    ]

    admin.press("Estimate my shares", {"edit-1": ["70", "30"]}).press("Approve")

    api.route("a", context={"amount": 5, "branch": "Ely"})
    assert "All other cases Attributesamount: 5branch: Ely" in admin.follow("Instances").text
    assert "with 1 rule edited" in admin.follow("Activity").text
    assert "All other cases: from old" in admin.text
    assert "approved share in this rule" in admin.follow("Results").press("Show", {"segment": "1"}).text


def test_a_new_rule_shows_the_range_of_shares_that_its_cases_had(admin, api, monkeypatch):
    experiment = played(api)
    dictate(monkeypatch, LARGE)
    api.learn(experiment, 1000)
    api.approve(experiment, allocation=only("new", "old", rules=[LARGE, {}]))
    dictate(monkeypatch, LARGE | NORTH, MANY)

    admin.open(f"/proposals/{api.learn(experiment, 1000)['id']}")

    assert admin.texts("//section[@data-segment]//h3") == [
        "1. amount from 6,000 and branch Leeds or York",
        "2. branch <b>Avon</b>, Bath, Derby, Ely or 3 others",
        "3. All other cases",
    ]
    assert "Ely, Hull, Kent or Rye" in admin.texts("//details")[-1]
    assert admin.texts("//td[@class='before']")[:4] == ["0%", "100%", "0% to 100%", "0% to 100%"]


def test_a_rule_is_overruled_in_an_early_decision_and_reported(admin, api, monkeypatch):
    experiment = played(api)
    dictate(monkeypatch, LARGE, MANY)
    api.learn(experiment, 1000)
    api.post(f"/experiments/{experiment}/cool-off")

    admin.open(f"/experiments/{experiment}").follow("Decide early").press("Make this decision", {"edit-1": "1"})

    assert [row["variant"] for row in api.get(f"/experiments/{experiment}")["winners"]] == ["new", "new", "old"]
    assert admin.texts("//article//tbody//th")[::2] == ["amount from 6,000", "All other cases"]
    assert admin.page.xpath("//article//details[@open]")
