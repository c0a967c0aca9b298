import csv
import io
import json
import re
from datetime import datetime

import pytest
import vowpalwabbit
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from app.cli.main import cli
from app.history.options import ReadOptions
from app.history.pipeline import read_file
from app.learning.policy.vw_text import INTERACTIONS
from app.reporting import exports
from app.web import responses
from models import db
from tests.support.api import ADMIN_TOKEN, at

TIERS = {"tier": {"values": ["=gold|x:2", -5]}}
FATES = [120.25, 300, None, (110, "failed"), (110, "void"), 50]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(exports, "PART_ROWS", 4)
    monkeypatch.setattr(exports, "_PROPOSALS_PER_PART", 1)
    monkeypatch.setattr(responses, "HEAD_BYTES", 1)


@pytest.fixture
def experiment(api):
    experiment = api.create(context=TIERS)
    api.approve(experiment, batch_size=10)
    fates = iter(FATES * 2)
    api.play(12, lambda _: next(fates), context=lambda i: {"tier": ["=gold|x:2", -5, "other"][i % 3]})
    return experiment


def download(api, experiment, kind):
    response = api.send("GET", f"/experiments/{experiment}/exports/{kind}")
    assert response.status_code == 200
    return response.data


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_the_instances_file_says_what_the_api_says(api, experiment):
    api.complete("case-2", ended_at=at(150), metrics={"cost, €": 2.5})
    api.create("other")
    api.route("elsewhere", "other")

    rows = table(download(api, experiment, "instances"))

    for row, instance in zip(rows, reversed(api.get("/processes/loans/instances")["items"]), strict=True):
        for name in ("key", "variant", "probability", "reason", "batch", "outcome", "reward"):
            assert row[name] == ("" if instance[name] is None else str(instance[name]))
        for name in ("started_at", "ended_at"):
            assert (row[name] and datetime.fromisoformat(row[name])) == (
                datetime.fromisoformat(instance[name]) if instance[name] else ""
            )
        assert json.loads(row["metrics"] or "{}") == instance["metrics"]
    assert [row["context.tier"] for row in rows[:3]] == ["'=gold|x:2", "-5", ""]
    assert rows[0]["duration_seconds"] == "120.25"


def test_users_text_cannot_become_a_formula(api):
    experiment = api.create(variants=[{"key": "old"}, {"key": "@new"}], default_variant="@new")
    for key in ("=1+1", " +1", "a;=1", 'plain, "quoted" é', "'kept"):
        api.route(key)

    rows = table(download(api, experiment, "instances"))

    assert [row["key"] for row in rows] == ["'=1+1", "' +1", "a;'=1", 'plain, "quoted" é', "''kept"]
    assert rows[0]["variant"] == "'@new"


@given(st.text("=+-@;'\t\r\n \"a"))
def test_no_cell_starts_a_formula_wherever_a_spreadsheet_splits_it(text):
    safe = exports.as_text(text)

    assert not any(cell.lstrip(' "').startswith(tuple("=+-@")) for cell in re.split("[;\t\r\n]", safe))
    assert safe.replace("'", "") == text.replace("'", "")


def test_the_instances_file_can_be_the_next_history(api, experiment, tmp_path):
    (tmp_path / "file").write_bytes(download(api, experiment, "instances"))

    reading = read_file(tmp_path / "file", ReadOptions())

    assert reading.durations[reading.finished].tolist() == [120.25, 300, 50] * 2
    assert reading.report.open_cases == 2


def test_proposals_and_the_audit_trail_are_whole_and_oldest_first(api, experiment):
    api.learn(experiment)
    api.approve(experiment)

    proposals = json.loads(download(api, experiment, "proposals"))
    trail = json.loads(download(api, experiment, "audit"))

    assert proposals == [api.get(f"/proposals/{number}") for number in (1, 2)]
    assert trail == api.get(f"/experiments/{experiment}/audit")["items"][::-1]


def test_vowpal_wabbit_learns_each_segments_winner_from_the_file(api, tmp_path):
    experiment = api.create(context=TIERS)
    api.approve(experiment, batch_size=600)
    api.play(
        600,
        lambda instance: 110 if (instance["variant"] == "new") == (instance["segment"]["tier"] == -5) else 190,
        context=lambda i: {"tier": TIERS["tier"]["values"][i % 2]},
    )
    (tmp_path / "data.vw").write_bytes(download(api, experiment, "experience"))

    agent = vowpalwabbit.Workspace(f"--cb_explore_adf {INTERACTIONS} --quiet --data {tmp_path / 'data.vw'}")

    assert agent.get_weighted_examples() == 600
    chances = [agent.predict([f"shared |Context s{segment}", "|Variant v0", "|Variant v1"]) for segment in (0, 1)]
    assert chances[0][0] > 0.9 and chances[1][1] > 0.9


@pytest.mark.parametrize("kind", exports.FORMATS)
def test_a_download_holds_no_connection_between_its_parts(app, api, experiment, kind):
    path, headers = f"/api/v1/experiments/{experiment}/exports/{kind}", {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    with app.app_context():
        pool = db.engine.pool

    with app.test_client().get(path, headers=headers) as response:
        in_use = [pool.checkedout() for _ in response.response]

    assert len(in_use) > 1
    assert not any(in_use)


def test_what_cannot_be_exported_is_refused_before_the_first_byte(api):
    observing = api.create(history={"observe": 5})
    api.route("first")
    api.complete("first")

    api.get(f"/experiments/{observing}/exports/experience", status=409)
    api.get(f"/experiments/{observing}/exports/everything", status=422)
    api.get("/experiments/99/exports/instances", status=404)
    assert json.loads(download(api, observing, "proposals")) == []
    assert table(download(api, observing, "instances"))[0]["reward"] == ""


def test_the_command_writes_what_the_api_sends(api, experiment, database_url, tmp_path):
    def run(*arguments):
        return CliRunner(env={"VARIANTRY_DATABASE_URL": database_url}).invoke(cli, ["export", *map(str, arguments)])

    target = tmp_path / "instances.csv"

    assert run(experiment, "audit").stdout_bytes == download(api, experiment, "audit")
    assert run(experiment, "instances", "-o", target).exit_code == 0
    assert "no experiment 99" in run(99, "instances", "-o", target).stderr
    assert target.read_bytes() == download(api, experiment, "instances")
