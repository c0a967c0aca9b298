"""Learning needs no callback."""

from datetime import datetime, timedelta

import pytest
from sqlalchemy import update

from models import Collection, writing
from tests.engines.fakes.server import now
from tests.engines.models import model
from tests.engines.scenes import on, stored

SECOND, HOUR = timedelta(seconds=1), timedelta(hours=1)


@pytest.fixture
def engine_runs(api, fake):
    """A case that the engine routed and ran by itself."""

    def run(key, *, ended_ago=SECOND, seconds=50, **more):
        started_at = now() - ended_ago - seconds * SECOND
        variant = api.route(key, started_at=started_at.isoformat())["variant"]
        return fake.add(f"loan-{variant}", key, started_at + SECOND, now() - ended_ago, **more)

    return run


def test_a_run_collects_ends_with_the_engines_own_times(api, fake, experiment, engine_runs):
    case = engine_runs("quick")
    engine_runs("cancelled", cancelled=True)
    api.route("running", start=True)

    api.learn(experiment)

    quick = stored(api, "quick")
    assert (quick["outcome"], quick["reward"], quick["engine_instance_id"]) == ("completed", 1, case.id)
    assert [datetime.fromisoformat(quick[name]) for name in ("started_at", "ended_at")] == [
        case.started_at,
        case.ended_at,
    ]
    assert (stored(api, "cancelled")["outcome"], stored(api, "cancelled")["reward"]) == ("cancelled", 0)
    assert stored(api, "running")["outcome"] is None


def test_only_the_instance_itself_ends_a_case(api, fake, experiment):
    instance = api.route("a", start=True)
    fake.install(model("wrapper"))
    for definition in ("wrapper", "loan-old", "loan-new"):
        fake.add(definition, "a", ended_at=now())
    fake.add("loan-old", None, ended_at=now())

    api.learn(experiment)

    assert stored(api, "a") == instance


@on("camunda7")
def test_an_end_that_a_callback_reported_stays(api, experiment, engine_runs):
    case = engine_runs("a")
    reported = api.complete("a", outcome="failed")

    api.learn(experiment)

    assert stored(api, "a") == reported | {"engine_instance_id": case.id}


@on("flowable")
def test_a_wrappers_report_of_success_is_overruled_if_the_variant_was_terminated(api, experiment, engine_runs):
    engine_runs("a", end_event="terminate")
    api.complete("a")

    api.learn(experiment), api.learn(experiment)

    counts = api.get(f"/experiments/{experiment}")["counts"]
    assert (stored(api, "a")["reward"], counts["completed"], counts["failed"]) == (0, 0, 1)


@on("camunda8")
def test_late_rows_are_found_by_the_overlap_or_else_by_the_daily_sweep(app, api, experiment, engine_runs):
    late = engine_runs("late", ended_ago=HOUR / 2, visible=False)
    very_late = engine_runs("very-late", ended_ago=5 * HOUR, visible=False)
    engine_runs("prompt")
    api.learn(experiment)
    late.visible = very_late.visible = True

    api.learn(experiment)
    assert (stored(api, "late")["outcome"], stored(api, "very-late")["outcome"]) == ("completed", None)

    with app.app_context(), writing() as session:
        session.execute(update(Collection).values(swept_at=now() - 25 * HOUR))
    api.learn(experiment)
    assert stored(api, "very-late")["outcome"] == "completed"


def test_a_later_run_reads_only_what_is_new(api, fake, experiment, engine_runs):
    api.route("stuck", started_at=(now() - 100 * HOUR).isoformat())
    for hours in range(20):
        engine_runs(f"case-{hours}", ended_ago=(2 * hours) * HOUR + SECOND)
    api.learn(experiment)
    fake.rows_sent = 0

    api.learn(experiment)

    assert fake.rows_sent <= 4  # Up to three of these only show that the history can be read.
    assert api.get(f"/experiments/{experiment}")["counts"]["completed"] == 20


@on("flowable")
def test_a_case_routed_after_its_end_is_collected(api, experiment, engine_runs):
    engine_runs("first")
    api.learn(experiment)

    engine_runs("replayed", ended_ago=50 * HOUR)
    api.learn(experiment)

    assert stored(api, "replayed")["outcome"] == "completed"


@on("camunda7")
def test_while_the_engine_fails_that_shows_and_time_stands_still_for_learning(api, fake, experiment, engine_runs):
    api.route("running", start=True)
    api.learn(experiment)
    collected_at = api.get(f"/experiments/{experiment}/engine")["collected_at"]
    engine_runs("a")
    fake.fail("search", status=500, text="The database is down", times=4)

    assert api.learn(experiment)["as_of"] == collected_at
    assert "The database is down" in api.get(f"/experiments/{experiment}/engine")["collection_error"]
    assert "The database is down" in api.get("/engines")["items"][0]["error"]

    assert api.learn(experiment)["as_of"] != collected_at
    status = api.get(f"/experiments/{experiment}/engine")
    assert (status["collection_error"], status["engine"]["error"], stored(api, "a")["outcome"]) == (
        None,
        None,
        "completed",
    )


@on("camunda7", "flowable")
@pytest.mark.parametrize("begun_by", ["variantry", "wrapper", None])
def test_a_history_that_hides_started_cases_is_an_error(api, fake, experiment, begun_by):
    fake.new_cases_visible = False
    api.route("a", started_at=(now() - HOUR).isoformat(), start=begun_by == "variantry")
    if begun_by == "wrapper":
        fake.install(model("loans-wrapper"))
        fake.add("loans-wrapper", "a", visible=False)

    api.learn(experiment)

    error = api.get(f"/experiments/{experiment}/engine")["collection_error"]
    assert "Check its history level" in error if begun_by else error is None
