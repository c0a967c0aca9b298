import io
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import make_url

from app.experiments.history_uploads import delete_history
from app.lifecycle import creation
from app.server.factory import create_app
from config import Settings
from models import db, erasure
from models.schema import migrate
from tests.console.visitors import signed_in
from tests.support.api import ADMIN_TOKEN, Api, experiment_body
from tests.support.postgres import INITDB, private_postgres


def upload(api, clerk="someone"):
    rows = "".join(f"{n},{[clerk, 'other'][n % 2]},{100 + n}\n" for n in range(100))
    file = io.BytesIO(f"case,clerk,duration\n{rows}".encode()), "export.csv"
    return api.send("POST", "/histories", data={"file": file, "unit": "seconds"}).json["id"]


def holds(files, text):
    return any(text.encode() in file.read_bytes() for file in files if file.is_file())


@pytest.fixture
def sqlite_file(database_url):
    if not database_url.startswith("sqlite"):
        pytest.skip("this is about SQLite's files")
    return Path(make_url(database_url).database)


def test_only_a_history_that_no_experiment_uses_can_be_deleted(api):
    used, unused = upload(api), upload(api)
    experiment = api.create(history={"id": used})
    listed = api.get("/histories")["items"]
    assert [(each["id"], each["experiment_ids"]) for each in listed] == [(unused, []), (used, [experiment])]

    assert api.call("DELETE", f"/histories/{unused}") == listed[0]

    assert f"Experiment {experiment} uses" in api.call("DELETE", f"/histories/{used}", status=409)["detail"]
    api.call("DELETE", f"/histories/{unused}", status=404)
    assert api.get("/histories")["items"] == listed[1:]


def test_the_console_lists_histories_and_deletes_an_unused_one(api, app):
    used, unused = upload(api), upload(api)
    api.create(history={"id": used})
    admin = signed_in(app, "owner", "admin").follow("Histories")
    assert admin.texts("//main//button") == ["Delete"]

    admin.press("Delete")

    assert admin.texts("//tbody//th") == [f"History {used} CSV"]
    api.get(f"/histories/{unused}", status=404)


def test_a_history_that_is_deleted_while_an_experiment_is_created_is_named_as_missing(api, monkeypatch):
    history, read = upload(api), creation.source_quantiles

    def read_and_lose(*arguments):
        quantiles = read(*arguments)
        delete_history(history, "someone else")
        return quantiles

    monkeypatch.setattr(creation, "source_quantiles", read_and_lose)

    refusal = api.post("/processes/loans/experiments", experiment_body(history={"id": history}), status=404)
    assert refusal["detail"] == f"There is no history {history}"


@pytest.mark.parametrize("deleted", ["history", "instance", "instances", "experiment"])
def test_what_is_deleted_is_in_none_of_sqlites_files(api, sqlite_file, deleted):
    history = upload(api, "a-private-name" if deleted in ("history", "experiment") else "someone")
    if deleted != "history":
        api.create(history={"id": history})
        api.route("a-private-name")
        api.post("/experiments/1/stop")
    assert holds(sqlite_file.parent.iterdir(), "a-private-name")

    paths = {"history": "/histories/1", "instance": "/processes/loans/instances?key=a-private-name"}
    api.call("DELETE", (paths | {"instances": "/experiments/1/instances"}).get(deleted, "/experiments/1"))

    assert not holds(sqlite_file.parent.iterdir(), "a-private-name")


def test_a_long_reader_does_not_keep_a_history_from_being_deleted(api, sqlite_file, monkeypatch):
    monkeypatch.setattr(erasure, "PATIENCE_SECONDS", 0.1)
    history = upload(api)

    with closing(sqlite3.connect(sqlite_file)) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM histories")
        api.call("DELETE", f"/histories/{history}")

    api.get(f"/histories/{history}", status=404)


@pytest.mark.skipif(INITDB is None, reason="PostgreSQL's initdb is not installed")
def test_a_deleted_history_is_in_none_of_postgresqls_tables():
    with private_postgres() as server:
        app = create_app(Settings(database_url=server.url, admin_token=ADMIN_TOKEN))
        app.testing, api = True, Api.in_process(app)

        def is_on_disk():
            with app.app_context():
                db.session.connection().exec_driver_sql("CHECKPOINT")
            return holds(Path(server.folder, "data/base").rglob("*"), "a-private-name")

        with app.app_context():
            migrate()
        history, _kept = upload(api, "a-private-name"), upload(api)
        assert is_on_disk()

        api.call("DELETE", f"/histories/{history}")

        assert not is_on_disk()
