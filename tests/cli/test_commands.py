import re
import subprocess

import pytest
import requests
from requests.adapters import Retry

from app.cli import demo
from tests.support.live import COMMAND, environment, eventually, free_port, run, running_service


def test_a_first_start_migrates_and_shows_a_token_that_works(tmp_path, empty_database_url):
    with running_service(tmp_path, empty_database_url, "--no-scheduler", admin_token="") as service:
        [token] = re.findall(r"vt_\S+", service.log.read_text())

        assert service.api.using(token).get("/experiments") == {"items": [], "next": None}


def test_tokens_are_made_listed_and_revoked(api, database_url):
    viewer = api.using(run(database_url, "token", "create", "bi", "--role", "viewer").stdout.strip())
    viewer.get("/experiments")

    run(database_url, "token", "revoke", "bi")

    viewer.get("/experiments", status=401)
    assert run(database_url, "token", "list").stdout.startswith("bi\tviewer\trevoked")


def test_learn_proposes_once_for_the_same_news(api, database_url):
    experiment = api.create()
    api.approve(experiment)
    api.play(10, lambda _: 150)

    assert [run(database_url, "learn").returncode for _ in range(2)] == [0, 0]

    assert len(api.get(f"/experiments/{experiment}/proposals")["items"]) == 2


def test_worker_learns_until_it_is_told_to_stop(api, database_url):
    experiment = api.create()
    api.post(f"/experiments/{experiment}/cool-off")

    with subprocess.Popen([COMMAND, "worker"], env=environment(database_url)) as worker:
        try:
            eventually(lambda: api.get(f"/experiments/{experiment}")["open_proposal_id"])
        finally:
            worker.terminate()

    assert worker.returncode == 0


@pytest.mark.parametrize("command", ["learn", "token list", "export 1 audit"])
def test_a_command_in_the_wrong_folder_makes_no_database_of_its_own(tmp_path, command):
    result = run(f"sqlite:///{tmp_path}/variantry.db", *command.split())

    assert result.returncode == 1
    assert result.stderr.startswith("Error: There is no database at")
    assert not list(tmp_path.iterdir())


def test_a_token_for_a_new_database_says_so(tmp_path):
    result = run(f"sqlite:///{tmp_path}/variantry.db", "token", "create", "bi", "--role", "viewer")

    assert result.stdout.startswith("vt_")
    assert result.stderr == f"Making a new database at {tmp_path}/variantry.db\n"


def test_a_bad_setting_is_named(database_url):
    result = run(database_url, "token", "list", learning_interval="soon")

    assert result.returncode == 1
    assert result.stderr.startswith("Error: VARIANTRY_LEARNING_INTERVAL")


def test_the_demo_finds_the_rule_and_proves_its_gain(database_url):
    result = run(database_url, "demo")

    assert "a year. The gain is proven." in result.stdout
    assert re.search(r"New rules: amount .*; all other cases\.\nBatch .* \d+\.\d%, +\d+\.\d%", result.stdout)
    assert re.search(r"amount (below (9|10),\d+ -> fast-track|from (9|10),\d+ -> current)", result.stdout)
    assert result.stderr == ""


def test_the_demo_gives_its_service_most_of_a_minute_to_start(monkeypatch):
    pauses = []
    monkeypatch.setattr(Retry, "sleep", lambda retry: pauses.append(retry.get_backoff_time()))

    with pytest.raises(requests.ConnectionError):
        demo.Client(f"http://127.0.0.1:{free_port()}", "token").call("POST", "/experiments")

    assert 50 < sum(pauses) <= 60
