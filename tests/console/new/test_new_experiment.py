import io
import json
import subprocess

import pytest

DETAILS = "/experiments/new/details?observe=50"
BASICS = {"process": "loans", "variant-1": "fast"}


def upload(admin, text, status=200, **answers):
    return admin.press("Read the file", {"file": (io.BytesIO(text.encode()), "history.csv"), **answers}, status)


def test_an_ambiguous_file_is_asked_about_and_then_shown(admin, api):
    text = "case,customer,duration\n" + "".join(f"{n},{['public', 'gov'][n % 2]},{n % 5 + 1}\n" for n in range(100))

    assert "One question" in upload(admin.open("/experiments/new"), text).text
    upload(admin, text, unit="days")

    assert "Typical duration3 d" in admin.text
    assert admin.page.xpath("//*[@class='column']")
    admin.press("+ customer").press("Create", BASICS)
    experiment = api.get("/experiments/1")
    assert sorted(experiment["settings"]["context"]["customer"]["values"]) == ["gov", "public"]
    assert experiment["history"]["quantiles"][-1] == 5 * 86400


def test_an_unreadable_file_is_explained(admin):
    assert "is a PDF" in upload(admin.open("/experiments/new"), "%PDF-1.7", status=422).text


@pytest.mark.parametrize("durations", [[0, 0], [5], [0.001, 0.002], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3e9]])
def test_odd_histories_can_be_drawn(admin, durations):
    upload(admin.open("/experiments/new"), json.dumps({"durations": durations}), unit="seconds")

    assert admin.page.xpath("//*[@class='column']")
    assert "nan" not in admin.response.text.replace("Antananarivo", "")


def test_rows_become_settings(admin, api):
    admin.open(DETAILS).press("Add a variant", BASICS).press("Add a variant").press("Add an attribute")

    admin.press(
        "Create",
        {"variant-3": " third ", "goal": "decide_soonest", "guardrails": [], "batch_size": "30"}
        | {"attribute-0": "city", "values-0": '"Washington, D.C."\r\nOslo'}
        | {"attribute-1": "amount", "kind-1": "bins", "values-1": "1000, 2500.5"},
    )

    settings = api.get("/experiments/1")["settings"]
    assert [variant["key"] for variant in settings["variants"]] == ["current", "fast", "third"]
    assert settings["context"] == {"city": {"values": ["Washington, D.C.", "Oslo"]}, "amount": {"bins": [1000, 2500.5]}}
    assert (settings["goal"], settings["guardrails"], settings["batch_size"]) == ("decide_soonest", False, 30)


@pytest.mark.parametrize(
    ("typed", "field", "words"),
    [
        ({"process": "my loans"}, "process", "letter or digit"),
        ({"process": "taken"}, "process", "still open"),
        ({"variant-1": "current"}, "variant-1", "of its own"),
        ({"variant-1": ""}, "variant-1", "Fill this in"),
        ({"batch_size": "1.5"}, "batch_size", "whole number"),
        ({"values-0": "a, b"}, "attribute-0", "a name"),
        ({"attribute-0": "a.b", "values-0": "x, X"}, "values-0", "letter case"),
        ({"attribute-0": "amount", "kind-0": "bins", "values-0": "1,500"}, "values-0", "plain numbers"),
    ],
)
def test_an_error_stands_beside_its_field_and_keeps_what_was_typed(admin, api, typed, field, words):
    api.create("taken")
    typed = BASICS | {"name": "A trial"} | typed

    admin.open(DETAILS).press("Create", typed, status=422)

    assert words in admin.error_beside(field)
    assert {name: admin.value(name) for name in typed} == typed


def test_the_form_says_how_long_a_batch_takes(admin):
    admin.open(DETAILS).press("Add a variant", {"batch_size": "90", "per_day": "20"})

    assert "about 4 d 12 h" in admin.text


def test_the_calls_for_the_engine_record_nothing_until_they_are_given_a_case(admin, api):
    admin.open(DETAILS).press("Create", BASICS | {"attribute-0": "owner's", "values-0": "$HOME 'x', other"})

    def paste(call, **variables):
        """Run the command in a real shell, whose `curl` only prints its arguments."""
        script, variables = 'curl() { printf "%s\\0" "$@"; }\n' + call, {"VARIANTRY_TOKEN": "", **variables}
        if printed := subprocess.run(["/bin/sh", "-c", script], env=variables, capture_output=True, text=True).stdout:
            url, *_, body = printed.removesuffix("\0").split("\0")
            return api.post(url.removeprefix("http://localhost/api/v1"), json.loads(body))
        return None

    calls = admin.page.xpath("//pre/text()")
    assert [paste(call) for call in calls] == [{"results": []}, None, None]
    assert api.get("/experiments/1")["counts"]["started"] == 0

    *_, instance = (paste(call, CASE_KEY="trial 1", OUTCOME="void") for call in calls)

    assert (instance["key"], instance["segment"], instance["outcome"]) == ("trial 1", {"owner's": "$HOME 'x'"}, "void")


def test_statuses_that_leave_too_many_cases_open_are_refused_beside_the_file(admin, api):
    ends = ["Paid"] * 3 + ["Closed"] * 97
    log = "case,activity,time\n" + "".join(
        f"{n},Open,2024-01-01T00:00:00Z\n{n},{end},2024-01-{2 + n % 20:02}T00:00:00Z\n" for n, end in enumerate(ends)
    )

    upload(admin.open("/experiments/new"), log, finished_status="Paid", status=422)

    assert "Name every status or activity that ends a case" in admin.texts("//*[@id='reading']")[0]
    assert api.get("/histories")["items"] == []
    assert "Your history" in upload(admin, log, finished_status=["Paid", "Closed"]).text
