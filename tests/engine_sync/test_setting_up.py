"""Checking an engine, deploying to it and importing its history."""

import io
from datetime import timedelta

import pytest

from tests.engines.fakes.server import now
from tests.engines.models import model
from tests.engines.scenes import VARIANTS, on

DAY = timedelta(days=1)


def deploy(api, experiment, content, variant="new"):
    return api.send(
        "PUT", f"/experiments/{experiment}/bpmn?variant={variant}", data={"file": (io.BytesIO(content), "a")}
    )


def versions(api, experiment):
    return [variant["version"] for variant in api.get(f"/experiments/{experiment}/engine")["variants"]]


def test_a_check_reports_the_release_or_what_is_wrong(api, fake):
    well = api.post("/engines/main/check")
    fake.go_down()
    down = api.post("/engines/main/check")

    assert (well["release"], well["error"]) == (fake.release, None)
    assert down["error"]
    assert down["reached_at"] == well["reached_at"]
    assert down.pop("findings") == [{"subject": "Connection", "state": "problem", "detail": down["error"]}]
    assert api.get("/engines")["items"] == [down]
    api.post("/engines/other/check", status=404)


@on("camunda7")
@pytest.mark.parametrize(
    ("changes", "field"),
    [({"engine": "other", "variants": VARIANTS}, "engine"), ({"engine": "main"}, "variants.0.definition")],
)
def test_an_experiment_needs_a_known_engine_and_definitions(api, changes, field):
    with pytest.raises(AssertionError, match=f'422.*"field":"{field}"'):
        api.create(**changes)


@on("camunda7")
def test_an_experiment_that_begins_while_the_engine_is_away_is_pinned_later(api, fake):
    fake.install(model("loan-old"))
    fake.fail("definitions")
    experiment = api.create(engine="main", variants=VARIANTS)
    assert versions(api, experiment) == [None, None]

    api.route("a", start=True, status=201)

    assert versions(api, experiment) == [1, None]


def test_a_deployed_file_is_pinned_and_kept_for_download(api, fake, experiment):
    content = model("loan-new", name="Schneller")

    first, again = deploy(api, experiment, content).json, deploy(api, experiment, content).json

    assert first == again == {"variant": "new", "definition": "loan-new", "version": 2, "has_file": True}
    assert api.send("GET", f"/experiments/{experiment}/bpmn?variant=new").data == content
    assert api.send("GET", f"/experiments/{experiment}/bpmn?variant=old").status_code == 404
    api.bulk("instances", [{"key": f"k{i}", "start": True} for i in range(30)])
    assert {case.version.number for case in fake.cases.values() if case.version.definition == "loan-new"} == {2}


@on("camunda7")
def test_two_variants_can_be_two_versions_of_one_definition(api, fake):
    fake.install(model("loan"))
    experiment = api.create(engine="main", variants=[variant | {"definition": "loan"} for variant in VARIANTS])

    deploy(api, experiment, model("loan", name="Faster"))

    assert versions(api, experiment) == [1, 2]


@on("camunda7")
def test_a_variant_that_has_been_tried_cannot_be_replaced(api, fake, experiment):
    variant = api.route("a", start=True)["variant"]

    assert deploy(api, experiment, model(f"loan-{variant}", name="Other"), variant).status_code == 409
    assert fake.calls["deploy"] == 0


@on("camunda7")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a BPMN file"),
        (model("other"), "id loan-new; it has other"),
        (model("loan-new").replace(b"</definitions>", b'<process id="loan-old"/></definitions>'), "another variant"),
        (model("loan-new").replace(b"?>", b'?><!DOCTYPE d [<!ENTITY e "e">]>'), "DOCTYPE"),
        (model("loan-new").replace(b'camunda:historyTimeToLive="1"', b""), "ENGINE-12018"),
    ],
    ids=["empty", "other-process", "two-variants", "doctype", "no-time-to-live"],
)
def test_a_faulty_file_is_refused_with_its_cause(api, experiment, content, cause):
    response = deploy(api, experiment, content)

    assert (response.status_code, versions(api, experiment)) == (422, [1, 1])
    assert cause in response.json["detail"]


def test_a_history_counts_open_cases_and_leaves_out_the_misleading(api, fake):
    fake.install(model("loan-old"))
    present = now()
    for days_ago in range(10, 30):
        fake.add("loan-old", None, present - days_ago * DAY, present - (days_ago - 1) * DAY)
    fake.add("loan-old", None, present - DAY / 2)
    fake.add("loan-old", None, present - 5 * DAY, present - 5 * DAY, cancelled=True)
    fake.add("loan-old", "survivor of a clean-up", present - 200 * DAY)
    fake.add("loan-old", "before the period", present - 400 * DAY, present - DAY)

    history = api.post("/engines/main/histories", {"definition": "loan-old"}, status=201)

    assert (history["cases"], history["open_cases"]) == (20, 1)
    assert history["durations"] == pytest.approx(dict.fromkeys(("min", "median", "mean", "max"), 86400))
    assert [skipped["count"] for skipped in history["skipped"]] == [2, 1]
    assert api.get(f"/experiments/{api.create(history={'id': history['id']})}")["history"]["quantiles"][-1] == 86400


@on("flowable")
def test_a_history_of_nothing_is_refused(api):
    assert api.post("/engines/main/histories", {"definition": "loan"}, status=422)["field"] == "definition"
