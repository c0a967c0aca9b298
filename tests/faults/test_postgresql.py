from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psutil
import pytest
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from app.experiments.store import locked_experiment
from app.runs import lease
from app.runtime import now
from app.server.factory import create_app
from app.web.problems import problem_of
from config import Settings
from models import database, db, postgresql, writing
from models.schema import migrate
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.live import eventually, running_service
from tests.support.traffic import traffic_to


@pytest.fixture
def app(postgres, monkeypatch):
    """In this process, with its time limits shortened."""
    monkeypatch.setattr(database, "LOCK_TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr(postgresql, "ABANDONED_SECONDS", 2)
    app = create_app(Settings(database_url=postgres.url, admin_token=ADMIN_TOKEN))
    with app.app_context():
        migrate()
    yield app
    with app.app_context():
        db.engine.dispose()


def test_a_crash_and_restart_under_load_loses_nothing(postgres, tmp_path):
    with running_service(tmp_path, postgres.url, learning_interval=0.5) as service:
        experiment = service.api.create(batch_size=100_000)
        service.api.approve(experiment)

        with traffic_to(service.url) as traffic:
            postgres.crash()
            traffic.is_refused()
            postgres.start()
            traffic.flows()

        traffic.assert_nothing_lost(service.api, experiment)
        assert not traffic.unanswered
        # The scheduler carries on as well. A new experiment need not wait for a lease that the crash cut off.
        later = service.api.create("later")
        service.api.post(f"/experiments/{later}/cool-off")
        eventually(lambda: service.api.get(f"/experiments/{later}")["open_proposal_id"])


def test_the_first_request_after_a_restart_succeeds(postgres, app):
    api = Api.in_process(app)
    api.create("restarted")

    postgres.crash()
    postgres.start()

    api.route("a", "restarted", status=201)


def test_a_node_that_hangs_with_the_lock_causes_503s_and_then_loses_it(app, api):
    experiment = api.create("hung")

    def route():
        with ThreadPoolExecutor(1) as other_node:
            return other_node.submit(api.send, "POST", "/processes/hung/instances", {"key": "a"}).result()

    with app.app_context(), pytest.raises(DBAPIError) as ended, locked_experiment(experiment) as held:
        held.state = "stopped"
        assert route().status_code == 503
        eventually(lambda: route().status_code == 201)

    assert problem_of(ended.value)["status"] == 503
    assert api.get(f"/experiments/{experiment}")["state"] == "running"


def test_a_frozen_server_is_given_up_on(app, monkeypatch):
    monkeypatch.setattr(postgresql, "SILENCE_SECONDS", 0.5)
    with app.app_context():
        backend = psutil.Process(db.session.scalar(select(func.pg_backend_pid())))
        backend.suspend()
        try:
            with pytest.raises(DBAPIError) as ended:
                db.session.scalar(select(1))
            db.session.rollback()

            assert problem_of(ended.value)["status"] == 503
            assert db.session.scalar(select(func.pg_backend_pid())) != backend.pid
        finally:
            backend.resume()


def test_a_node_whose_clock_is_ahead_ends_no_live_run(app, api, monkeypatch):
    experiment = api.create("skewed")

    with app.app_context(), lease.leased_run(experiment, now(), "one node") as run_id:
        monkeypatch.setattr(lease, "now", lambda: now() + timedelta(hours=1))
        lease.release_dead_runs()
        with writing():
            lease.finish_run(run_id)

    assert api.get(f"/experiments/{experiment}/learning-runs")["items"][0]["status"] == "succeeded"
