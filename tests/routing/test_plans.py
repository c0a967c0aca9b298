from sqlalchemy import select, update

from app.server.factory import create_app
from models import Experiment, Process, db, writing
from tests.support.api import Api


def test_a_stop_after_a_restore_reaches_a_worker_that_kept_its_plan(api, app, settings):
    experiment = api.create()
    with app.app_context():
        revision_in_backup = db.session.scalar(select(Process.revision))
    api.approve(experiment)
    assert api.route("before")["reason"] == "batch"
    with app.app_context(), writing() as session:
        session.execute(update(Process).values(revision=revision_in_backup))
        session.execute(update(Experiment).values(batch=0, batch_in_force=False))
    other_node = create_app(settings)

    Api.in_process(other_node).post(f"/experiments/{experiment}/stop")

    assert api.route("after")["reason"] == "stopped"
    with other_node.app_context():
        db.engine.dispose()
