import io
from datetime import timedelta

import pytest

from app.engines import transport
from app.engines.settings import EngineSettings
from app.runtime import now
from tests.engines.fakes import FAKES
from tests.engines.models import model
from tests.engines.scenes import open_experiment


@pytest.fixture
def fake(monkeypatch):
    monkeypatch.setattr(transport, "sleep", lambda seconds: None)
    with FAKES["camunda7"]() as fake:
        yield fake


@pytest.fixture
def settings(settings, fake):
    return settings.model_copy(update={"engines": {"main": EngineSettings(**fake.settings())}})


def test_an_experiment_is_set_up_from_the_engines_records_and_a_bpmn_file(admin, api, fake):
    fake.install(model("loan-old"))
    for days in range(10, 30):
        fake.add("loan-old", str(days), now() - timedelta(days=days), now() - timedelta(days=days, hours=-2))

    admin.open("/experiments/new").press("Import", {"definition": "unknown"}, status=422)
    assert "no completed instance" in admin.error_beside("definition")
    assert "Typical duration2 h" in admin.press("Import", {"definition": "loan-old"}).text
    admin.press("Create", {"process": "loans", "variant-1": "fast"}, status=422)
    assert "BPMN process id" in admin.error_beside("definition-1")
    admin.press("Create", {"definition-1": "loan-new"}).open("/experiments/1/engine")
    admin.press("Deploy", {"variant": "fast", "file": (io.BytesIO(model("other")), "wrong.bpmn")}, status=422)
    assert "loan-new" in admin.error_beside("file")
    admin.press("Deploy", {"file": (io.BytesIO(model("loan-new")), "fast.bpmn")})

    assert [variant["version"] for variant in api.get("/experiments/1/engine")["variants"]] == [1, 1]
    assert admin.client.get(admin.page.xpath("//a[text()='Download']/@href")[0]).data == model("loan-new")


def test_a_dead_engine_shows_wherever_it_matters(admin, api, fake):
    experiment = open_experiment(api, fake)
    assert "Answers" in admin.open("/engines").press("Check now").text
    fake.go_down()

    admin.press("Check now")

    error = api.get("/engines")["items"][0]["error"]
    assert error in admin.text
    assert "The engine main does not answer" in admin.open("/").text
    assert error in admin.open(f"/experiments/{experiment}").follow("See the details").text


def test_the_wrapper_is_downloaded_and_the_check_shows_its_findings(admin, api, fake):
    experiment = open_experiment(api, fake)
    fake.clock_ahead_seconds = 7200

    link = admin.open(f"/experiments/{experiment}/engine").page.xpath("//a[text()='Download the wrapper']/@href")[0]
    fake.install(admin.client.get(link).data)
    admin.open("/engines").press("Check now")

    assert f"fits experiment {experiment}" in admin.text
    assert "ahead of Variantry's" in admin.text


def test_a_start_in_doubt_can_be_sent_again(admin, api, fake):
    experiment = open_experiment(api, fake)
    fake.fail("start", status=504)
    api.route("order-1", start=True, status=202)

    admin.open(f"/experiments/{experiment}").follow("See the details").press("Send again")

    assert [case.key for case in fake.cases.values()] == ["order-1"]
    assert "Sent the start of order-1" in admin.follow("Activity").text
