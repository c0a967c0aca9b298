import pytest

from app.engine_sync import diagram_fetching
from app.engines.bpmn import abrupt_ends
from app.jobs.engines import follow_up_all
from tests.bpmn.files import chain
from tests.console.visitors import signed_in
from tests.engines.models import model
from tests.engines.scenes import VARIANTS, on


@pytest.fixture
def do_queued(app):
    def run():
        with app.app_context():
            follow_up_all()

    return run


def versions(api):
    return {each["variant"]: each["version"] for each in api.get("/experiments/1/diagrams")["items"]}


def upload(api):
    assert api.upload("PUT", "/experiments/1/diagram?variant=new", chain("Check")).status_code == 200


def test_the_pinned_version_is_fetched_although_the_engine_has_a_newer_one(api, fake, experiment, do_queued):
    fake.install(model("loan-new", terminates=True))

    do_queued()
    assert versions(api) == {"old": 1, "new": 1}
    upload(api)
    fetched = api.post("/experiments/1/diagram/fetch?variant=new")

    assert (fetched["version"], fetched["filename"], fetched["changes"]) == (1, "loan-new.bpmn", [])
    assert "Prüfung" in api.send("GET", "/experiments/1/diagram?variant=new").text


@on("camunda7")
def test_a_variant_that_is_added_later_gets_its_diagram_and_keeps_it_when_retired(api, fake, experiment, do_queued):
    fake.install(model("loan-third"))

    api.post("/experiments/1/variants", {"key": "third", "definition": "loan-third"})
    do_queued()
    api.post("/experiments/1/variants/third/retire")

    assert versions(api) == {"old": 1, "new": 1, "third": 1}


@on("flowable")
def test_a_model_that_is_too_large_to_draw_is_still_read_for_its_ends(api, fake):
    large = model("loan-new", terminates=True).replace(b"<process", b"<!---->" * 2**20 + b"<process")
    fake.install(large)
    api.create(engine="main", variants=VARIANTS)

    assert "at most 4 MB" in api.post("/experiments/1/diagram/fetch?variant=new", status=413)["detail"]
    assert abrupt_ends(large, "loan-new") == ["terminate"]


@on("camunda8")
def test_a_deployed_file_becomes_the_diagram_without_another_call(api, fake, experiment, do_queued):
    do_queued()
    api.upload("PUT", "/experiments/1/bpmn?variant=new", model("loan-new", waits=False))
    fake.go_down()

    do_queued()

    [change] = api.get("/experiments/1/diagrams")["items"][1]["changes"]
    assert "it is now a manual task" in change["text"]
    assert versions(api) == {"old": 1, "new": 2}


@on("camunda7")
def test_a_fetch_does_not_replace_what_was_uploaded_while_it_ran(api, experiment, do_queued, monkeypatch):
    download = diagram_fetching._download

    def slow_download(experiment_id, variant):
        found = download(experiment_id, variant)
        if variant == "new":
            upload(api)
        return found

    monkeypatch.setattr(diagram_fetching, "_download", slow_download)
    do_queued()

    assert versions(api) == {"old": 1, "new": None}


@on("flowable")
def test_no_page_calls_the_engine_and_a_failed_fetch_shows_its_cause(app, api, fake, do_queued):
    fake.install(model("loan-old"))
    api.create(engine="main", variants=VARIANTS)
    admin, calls = signed_in(app, "owner", "admin"), len(fake.exchanges)

    admin.open("/experiments/1/diagrams").press("Fetch from the engine", {"variant": "new"})
    assert "The model of new is being fetched from main" in admin.text
    assert len(fake.exchanges) == calls
    do_queued()
    assert "could not be fetched. The engine has no process loan-new" in admin.open(admin.url).text

    fake.install(model("loan-new"))
    admin.press("Fetch from the engine", {"variant": "new"})
    do_queued()
    assert "It has the same steps and flows as old" in admin.open(admin.url).text
    assert "could not be fetched" not in admin.text
    assert "has no coordinates" in admin.text

    fake.go_down()
    api.post("/experiments/1/diagram/fetch?variant=new", status=503)
