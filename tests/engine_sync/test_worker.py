"""The worker's rules, on each database. `tests/real_engines` runs it with the wrappers themselves."""

from datetime import datetime, timedelta

import pytest

from app.engine_sync.worker import do_jobs
from tests.engines.fakes.server import now
from tests.engines.scenes import VARIANTS, on, open_experiment, stored
from tests.support.api import at

pytestmark = on("camunda7")

ROUTE, REPORT = "variantry/route/loans", "variantry/report/loans"


@pytest.fixture
def offer(app, fake):
    """Leave a job in the engine, let the worker do its step, and return the engine's answer."""

    def step(topic, element, key, before=lambda job: None, **variables):
        job = fake.offer(topic, element, key, **variables)
        before(job)
        with app.app_context():
            do_jobs("main", topic.split("/")[1])
        answer = fake.answers.get(job, {})
        return answer.get("errorMessage") or {name: each["value"] for name, each in answer["variables"].items()}

    return step


def test_a_case_is_routed_by_its_context_and_ends_with_the_engines_times(api, fake, offer):
    open_experiment(api, fake, context={"customer": {"values": ["public", "gov"]}})
    started_at, ended_at = now() - timedelta(seconds=90), now()

    answer = offer(ROUTE, "route", "a", customer="gov")
    definition = answer["variantry_definition"]
    offer(REPORT, "report", "a", lambda wrapper: fake.add(definition, "a", started_at, ended_at, caller=wrapper))

    instance = stored(api, "a")
    assert (instance["segment"], f"loan-{instance['variant']}") == ({"customer": "gov"}, definition)
    assert [datetime.fromisoformat(instance[time]) for time in ("started_at", "ended_at")] == [started_at, ended_at]
    assert (instance["outcome"], fake.tasks) == ("completed", {})


def test_a_wrappers_cases_take_their_unit_from_a_variable(api, fake, offer):
    open_experiment(api, fake, unit_attribute="customer")

    assert len({offer(ROUTE, "route", f"case-{n}", customer=4711)["variantry_definition"] for n in range(12)}) == 1


def test_a_report_waits_while_the_history_lacks_the_end(api, fake, experiment, offer):
    offer(ROUTE, "route", "a")

    assert "engine check" in offer(REPORT, "report", "a")
    assert (stored(api, "a")["outcome"], len(fake.tasks)) == (None, 1)


def test_a_void_job_leaves_an_ended_or_unknown_case_alone(api, fake, experiment, offer):
    api.route("ended")
    api.complete("ended")

    offer(REPORT, "void", "ended")
    offer(REPORT, "void", "unknown")

    assert [each["outcome"] for each in api.get("/processes/loans/instances")["items"]] == ["completed"]
    assert fake.tasks == {}


def test_a_key_whose_case_is_long_over_is_not_given_its_old_variant(api, experiment, offer):
    api.route("a", started_at=at(0))
    api.complete("a", ended_at=at(100))

    assert "a key of its own" in offer(ROUTE, "route", "a")


def test_a_stopped_experiment_still_answers_with_its_default(api, experiment, offer):
    api.post(f"/experiments/{experiment}/stop")

    assert offer(ROUTE, "route", "a")["variantry_definition"] == "loan-old"


def test_a_job_says_why_if_the_current_experiment_names_no_engine(api, experiment, offer):
    api.post(f"/experiments/{experiment}/stop")
    api.create(variants=VARIANTS)

    assert "does not name the engine" in offer(ROUTE, "route", "a")
