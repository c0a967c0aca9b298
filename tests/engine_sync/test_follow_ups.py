"""An engine runs the inherited winner on the version that won."""

import pytest
from lxml import etree

from app.engine_sync.worker import do_jobs
from tests.engines.fakes.server import now
from tests.engines.models import model
from tests.engines.scenes import VARIANTS, on, open_experiment, stored
from tests.support.api import experiment_body
from tests.support.decisions import CUSTOMER, FOLLOW_UP, by_customer, decide, serve_only

BUSINESS = {"customer": "business"}


@pytest.fixture
def decided(api, fake):
    """Business customers get version 1 of loan-new, which is no longer the newest."""
    experiment = open_experiment(api, fake, context=CUSTOMER)
    decide(api, experiment, by_customer("new", "old"))
    fake.install(model("loan-new", name="Second"))
    fake.install(model("loan-next"))
    return experiment


def follow_up(api, key="next", definition="loan-next"):
    variants = [{"key": "decided"}, {"key": key, "definition": definition}]
    return api.create(**FOLLOW_UP | {"variants": variants}, engine="main")


def test_a_winner_is_started_on_its_own_version_and_collected(api, fake, decided):
    won = fake.cases[api.route("before", context=BUSINESS, start=True)["engine_instance_id"]]
    heir = follow_up(api, "new", "loan-new")
    api.call("DELETE", f"/experiments/{decided}")

    inherited = fake.cases[api.route("inherited", context=BUSINESS, start=True)["engine_instance_id"]]
    api.route("routed", context={"customer": "private"})
    fake.add("loan-old", "routed", now(), now())
    serve_only(api, heir, "new")
    own = fake.cases[api.route("own", context=BUSINESS, start=True)["engine_instance_id"]]
    api.learn(heir)

    assert inherited.version == won.version != own.version
    assert inherited.variables["variantry_variant"] == "new"
    assert stored(api, "routed")["outcome"] == "completed"
    versions = api.get(f"/experiments/{heir}/engine")["variants"]
    assert [(each["variant"], each["version"], each.get("counts_for")) for each in versions] == [
        ("new", 1, "decided"),
        ("old", 1, "decided"),
        ("new", 2, None),
    ]


@on("camunda7")
def test_a_wrappers_job_is_answered_from_the_inherited_attributes(app, api, fake, decided):
    follow_up(api, "new", "loan-next")

    job = fake.offer("variantry/route/loans", "route", "a", **BUSINESS)
    with app.app_context():
        do_jobs("main", "route")

    answer = {name: each["value"] for name, each in fake.answers[job]["variables"].items()}
    assert [answer[f"variantry_{name}"] for name in ("variant", "definition", "version")] == ["new", "loan-new", 1]


@on("camunda7")
@pytest.mark.parametrize(("private", "fallback"), [("old", "loan-old"), ("new", "loan-new")])
def test_without_an_answer_a_wrapper_runs_a_winner_only_if_it_won_everywhere(api, fake, private, fallback):
    decide(api, open_experiment(api, fake, context=CUSTOMER), by_customer("new", private))
    fake.install(model("loan-next"))

    wrapper = api.send("GET", f"/experiments/{follow_up(api)}/wrapper").data

    assert etree.fromstring(wrapper).find(".//*[@id='run_default']").get("calledElement") == fallback


@on("camunda8")
def test_camunda8s_wrapper_calls_what_the_answer_names_so_it_fits_winners_and_added_variants(api, fake, decided):
    heir = follow_up(api, "new", "loan-next")
    wrapper = api.send("GET", f"/experiments/{heir}/wrapper").text
    inherited = api.route("inherited", context=BUSINESS)
    fake.install(model("loan-late"))
    api.post(f"/experiments/{heir}/variants", {"key": "late", "definition": "loan-late"})
    api.learn(heir)
    serve_only(api, heir, "late")

    assert (inherited["definition"], api.route("added")["definition"]) == ("loan-new", "loan-late")
    assert api.send("GET", f"/experiments/{heir}/wrapper").text == wrapper
    assert all(each in wrapper for each in ("`customer`", "variantry_definition: response.body.definition"))


@on("camunda8")
def test_camunda8s_wrapper_is_refused_where_it_would_run_a_winner_on_a_newer_version(api, decided):
    heir = follow_up(api, "new", "loan-new")

    assert "by its version" in api.get(f"/experiments/{heir}/wrapper", status=422)["detail"]


@on("camunda7")
@pytest.mark.parametrize(("private", "status"), [("old", 404), ("new", 200)])
def test_the_defaults_diagram_is_that_of_a_sole_winner(api, fake, private, status):
    decide(api, open_experiment(api, fake, context=CUSTOMER), by_customer("new", private))

    fetched = api.post(f"/experiments/{follow_up(api)}/diagram/fetch?variant=decided", status=status)

    assert ("loan-new.bpmn" if status == 200 else "several winners") in str(fetched)


@on("camunda7")
def test_the_default_takes_no_file(api, decided):
    refusal = api.upload("PUT", f"/experiments/{follow_up(api)}/bpmn?variant=decided", model("loan-old"))

    assert (refusal.status_code, "last decision" in refusal.text) == (404, True)


@on("camunda7")
def test_a_winner_without_a_definition_borrows_its_namesakes(api, fake):
    decide(api, api.create(), [{"segment": {}, "variant": "new"}])
    fake.install(model("loan-new"))
    lacking = experiment_body(**FOLLOW_UP | {"variants": [{"key": "decided"}, VARIANTS[0]]}, engine="main")

    assert "'new'" in api.post("/processes/loans/experiments", lacking, status=422)["detail"]
    follow_up(api, "new", "loan-new")
    assert api.route("a", start=True)["engine_instance_id"] in fake.cases
