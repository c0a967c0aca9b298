"""Writing an experiment's wrapper, and checking an engine."""

import json
import subprocess

import pytest
from lxml import etree

from app.engines import bpmn
from tests.engines.models import model
from tests.engines.scenes import VARIANTS, on, open_experiment
from tests.support.live import COMMAND, environment


def wrapper(api, experiment, query=""):
    response = api.send("GET", f"/experiments/{experiment}/wrapper{query}")
    assert response.status_code == 200, response.text
    return response.data


def problems(api):
    findings = api.post("/engines/main/check")["findings"]
    return {each["subject"]: each["detail"] for each in findings if each["state"] == "problem"}


@on("camunda7")
def test_the_commands_write_the_apis_wrapper_and_name_what_to_fix(api, fake, experiment, database_url, tmp_path):
    def run(*arguments):
        env = environment(database_url, engines=json.dumps({"main": fake.settings()}))
        return subprocess.run([COMMAND, "engine", *map(str, arguments)], env=env, capture_output=True, text=True)

    run("wrap", experiment, "--wait-seconds", 5, "--output", tmp_path / "wrapper.bpmn")
    fake.clock_ahead_seconds = -3600
    checked = run("check")

    written = (tmp_path / "wrapper.bpmn").read_bytes()
    assert written == wrapper(api, experiment, "?wait_seconds=5")
    assert etree.fromstring(written).findtext(".//{*}timeDuration") == "PT5S"
    assert checked.returncode == 1
    assert "behind Variantry's" in checked.stdout


def test_a_wrapper_needs_an_engine_that_has_every_variant(api, fake):
    fake.install(model("loan-old"))
    without_engine, lacking = api.create("plain"), api.create(engine="main", variants=VARIANTS)

    assert "names no engine" in api.get(f"/experiments/{without_engine}/wrapper", status=409)["detail"]
    assert "loan-new" in api.get(f"/experiments/{lacking}/wrapper", status=422)["detail"]
    assert list(problems(api)) == ["loan-new"]


@on("flowable")
def test_a_flowable_too_old_for_the_wrapper_is_named(api, fake, experiment):
    fake.release = "6.8.1"

    assert "7.1 or later" in api.get(f"/experiments/{experiment}/wrapper", status=409)["detail"]


@on("camunda8")
def test_camunda_8_cannot_wrap_two_versions_of_one_process(api, fake):
    experiment = open_experiment(api, fake, variants=[variant | {"definition": "loan-old"} for variant in VARIANTS])

    assert "its own process id" in api.get(f"/experiments/{experiment}/wrapper", status=422)["detail"]


@on("camunda7", "camunda8")
def test_a_check_notices_a_wrapper_that_no_longer_fits(api, fake, experiment):
    written = wrapper(api, experiment, "?wait_seconds=5")
    fake.install(written)
    assert (bpmn.executable_processes(written), problems(api)) == (["loans-wrapper"], {})

    api.post(f"/experiments/{experiment}/stop")
    later = api.create(engine="main", variants=VARIANTS, default_variant="new")

    assert f"engine wrap {later}" in problems(api)["loans-wrapper"]


@on("camunda8")
def test_a_check_notices_that_camunda_8_would_call_a_newer_version(api, fake, experiment):
    fake.install(wrapper(api, experiment))
    fake.install(model("loan-new"))

    assert "version 2 of loan-new" in problems(api)["loans-wrapper"]


@on("flowable")
def test_a_check_notices_that_jobs_cannot_be_fetched(api, fake, experiment):
    fake.install(wrapper(api, experiment))  # This fake serves no jobs.

    assert "jobs cannot be fetched" in problems(api)["loans-wrapper"]


@on("camunda7")
@pytest.mark.parametrize(
    ("definition", "is_recorded", "detail"),
    [
        ("loan-new", False, "not in the history"),
        ("loans-wrapper", False, "not in the history"),
        ("loan-new", True, "no variables"),
    ],
)
def test_a_check_notices_too_low_a_history_level(api, fake, experiment, definition, is_recorded, detail):
    fake.install(wrapper(api, experiment))
    fake.records_variables = False
    fake.add(definition, "a", variables={"amount": 1}, visible=is_recorded)

    [(subject, found)] = problems(api).items()

    assert subject == definition
    assert detail in found
