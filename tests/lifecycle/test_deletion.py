from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sqlalchemy import UniqueConstraint, func, make_url, select

from app.experiments import tallies
from app.experiments.histories import store_history
from app.history.report import PastCases
from app.lifecycle import deletion
from models import db


def delete(api, path, **options):
    return api.call("DELETE", path, **options)


def filled_tables(app):
    with app.app_context():
        return {
            name
            for name, table in db.metadata.tables.items()
            if db.session.scalar(select(func.count()).select_from(table))
        }


def test_a_deleted_instance_leaves_the_counts_and_the_learning_but_keeps_its_place_in_the_batch(api, app):
    experiment = api.create(batch_size=3)
    api.approve(experiment)
    api.play(3, lambda instance: None if instance["key"] == "case-2" else 150)

    for key in ("case-0", "case-2"):
        with app.app_context():
            before = tallies.activity(experiment, in_batches=True)
            assert delete(api, f"/processes/loans/instances?key={key}") == {"instances": 1}
            db.session.rollback()
            assert tallies.activity(experiment, in_batches=True) > before

    view = api.get(f"/experiments/{experiment}")
    assert view["counts"] == tallies.NO_COUNTS | {"started": 1, "completed": 1}
    assert sum(each["started"] for each in api.learn(experiment)["allocation"][0]["evidence"].values()) == 1
    api.complete("case-2", status=404)
    assert api.route("case-0", status=201)["reason"] == "no_batch"
    trail = api.get(f"/experiments/{experiment}/audit")["items"]
    assert [entry["action"] for entry in trail].count("instance_deleted") == 2
    assert "case-" not in str(trail)


def test_deleting_a_key_touches_no_other_process(api):
    api.create(), api.create("tickets")
    api.route("a/b?c"), api.route("a/b?c", "tickets")

    delete(api, "/processes/loans/instances?key=a%2Fb%3Fc")

    delete(api, "/processes/loans/instances?key=a%2Fb%3Fc", status=404)
    delete(api, "/processes/tickets/instances", status=422)
    api.route("a/b?c", "tickets", status=200)


def test_a_deleted_key_is_gone_from_the_sqlite_file(api, app, database_url):
    if not database_url.startswith("sqlite"):
        pytest.skip("PostgreSQL frees the space when it vacuums")
    api.create()
    api.route("jane.doe@example.com"), api.route("kept@example.com")

    delete(api, "/processes/loans/instances?key=jane.doe@example.com")

    with app.app_context():
        db.engine.dispose()
    stored = Path(make_url(database_url).database).read_bytes()
    assert b"kept@" in stored
    assert b"jane.doe" not in stored


def test_a_service_that_stops_leaves_everything_in_the_sqlite_file_and_no_deleted_key_beside_it(live, database_url):
    if not database_url.startswith("sqlite"):
        pytest.skip("PostgreSQL keeps its own log")
    live.api.create()
    live.api.route("jane.doe@example.com"), live.api.route("kept@example.com")
    delete(live.api, "/processes/loans/instances?key=jane.doe@example.com")

    live.process.terminate()
    live.process.wait()

    file = Path(make_url(database_url).database)
    assert b"kept@" in file.read_bytes()
    assert not [each for each in file.parent.glob(f"{file.name}*") if b"jane.doe" in each.read_bytes()]


def test_a_closed_experiments_instances_go_in_chunks_while_it_routes_on(api, monkeypatch):
    earlier = api.create()
    api.route("earlier")
    api.post(f"/experiments/{earlier}/stop")
    experiment = api.create(batch_size=20)
    api.approve(experiment)
    api.play(25, lambda instance: (150, "failed") if instance["variant"] == "new" else None)
    delete(api, f"/experiments/{experiment}/instances", status=409)
    api.post(f"/experiments/{experiment}/stop")
    meanwhile = []

    def route_in_the_pause(_seconds):
        with ThreadPoolExecutor(1) as engine:
            meanwhile.append(engine.submit(api.route, f"meanwhile-{len(meanwhile)}").result()["key"])

    monkeypatch.setattr(deletion, "CHUNK_ROWS", 10)
    monkeypatch.setattr(deletion, "time", SimpleNamespace(sleep=route_in_the_pause))
    assert delete(api, f"/experiments/{experiment}/instances") == {"instances": 25}

    assert {each["key"] for each in api.get("/processes/loans/instances")["items"]} == {"earlier", *meanwhile}
    assert api.get(f"/experiments/{experiment}")["counts"] == tallies.NO_COUNTS | {"started": 3, "running": 3}
    assert api.get(f"/experiments/{experiment}/audit")["items"][0]["details"] == {"instances": 25}


def test_a_deleted_experiment_leaves_no_row_and_a_shared_history_stays_until_its_last_user_goes(api, app):
    before = filled_tables(app)
    with app.app_context():
        history = store_history(PastCases(np.arange(100.0, 200), np.ones(100, bool)), {})
    experiments = {process: api.create(process, history={"id": history}) for process in ("loans", "tickets")}

    for process, experiment in experiments.items():
        assert "histories" in filled_tables(app)
        api.approve(experiment)
        api.play(5, lambda _: 150, process=process)
        api.learn(experiment)
        delete(api, f"/experiments/{experiment}", status=409)
        api.post(f"/experiments/{experiment}/stop")
        assert delete(api, f"/experiments/{experiment}") == {"instances": 5}
        api.get(f"/experiments/{experiment}", status=404)
        api.route("next", process, status=404)

    assert filled_tables(app) - before == {"processes"}
    api.create()
    api.route("case-0", status=201)


def test_deleting_never_puts_an_earlier_experiment_back_in_charge(api):
    experiments = []
    for _ in range(2):
        experiments.append(api.create())
        api.post(f"/experiments/{experiments[-1]}/stop")
    api.route("a")

    assert "would route" in delete(api, f"/experiments/{experiments[1]}", status=409)["detail"]

    delete(api, f"/experiments/{experiments[0]}")
    api.route("a", status=200)


def test_every_table_lets_go_of_a_deleted_instance_experiment_or_proposal_by_an_index():
    for table in db.metadata.tables.values():
        keys = [table.primary_key, *(each for each in table.constraints if isinstance(each, UniqueConstraint))]
        keys += [index for index in table.indexes if index.dialect_options["sqlite"]["where"] is None]
        for column in table.columns:
            parents = {key.column.table.name: key.ondelete for key in column.foreign_keys}
            if column.name in ("instance_id", "experiment_id") or parents.keys() & {
                "instances",
                "experiments",
                "proposals",
            }:
                assert set(parents.values()) in ({"CASCADE"}, {"SET NULL"}), column
                assert any(key.columns[0] is column for key in keys), column


@pytest.mark.parametrize(
    "path",
    [
        "/experiments/{}/instances?key=case-0",
        "/experiments/{}?key=case-0",
        "/processes/loans/instances?key=case-0&key=case-1",
    ],
)
def test_a_deletion_that_would_ignore_a_key_deletes_nothing(api, path):
    experiment = api.create()
    api.play(3, lambda _: 150)
    api.post(f"/experiments/{experiment}/stop")

    assert delete(api, path.format(experiment), status=422)["field"] == "key"

    assert api.get(f"/experiments/{experiment}")["counts"]["started"] == 3
