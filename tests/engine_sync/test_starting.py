"""A start makes exactly one instance, or says that it cannot tell."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import update

from app.engine_sync import connections, starting
from app.runtime import now
from models import EngineStart, writing
from tests.engines.models import model
from tests.engines.scenes import VARIANTS, on, stored
from tests.support.live import eventually


@pytest.fixture
def follow_up(app):
    """The scheduler's step, as if the starts had been sent that many minutes ago."""

    def step(minutes_later=0):
        with app.app_context():
            with writing() as session:
                sent = update(EngineStart).where(EngineStart.sent_at.is_not(None))
                session.execute(sent.values(sent_at=now() - timedelta(minutes=minutes_later)))
            starting.follow_up("main", now() + timedelta(hours=2))

    return step


class Crash(BaseException):
    pass


def crash(*_):
    raise Crash


def start(api, key="a", status=None, **fields):
    return api.route(key, start=True, status=status, **fields)


def unsettled(api, experiment):
    return {row["key"]: row["state"] for row in api.get(f"/experiments/{experiment}/engine-starts")["items"]}


def test_the_chosen_variant_starts_once_with_its_key_and_variables(api, fake, experiment):
    first = start(api, status=201, variables={"amount": 12.5})
    again = start(api, status=200)

    [case] = fake.cases.values()
    assert first == again == stored(api, "a")
    assert (case.id, case.key, case.version.definition) == (
        first["engine_instance_id"],
        "a",
        f"loan-{first['variant']}",
    )
    assert case.variables == {"amount": 12.5, "variantry_variant": first["variant"]}
    assert unsettled(api, experiment) == {}


def test_a_version_deployed_after_the_experiment_began_is_not_used(api, fake, experiment):
    for variant in VARIANTS:
        fake.install(model(variant["definition"]))

    assert fake.cases[start(api)["engine_instance_id"]].version.number == 1


@on("camunda7")
def test_a_bulk_starts_those_that_ask_and_reports_each_failure_alone(api, fake, experiment):
    items = [{"key": f"k{i}", "start": True} for i in range(25)]
    items += [items[0], {"key": "plain"}, {"key": "long", "start": True, "variables": {"note": "x" * 4001}}]

    *started, plain, long = api.bulk("instances", items)

    assert {result["engine_instance_id"]: result["key"] for result in started} == {
        case.id: case.key for case in fake.cases.values()
    }
    assert (len(fake.cases), plain["engine_instance_id"], long["error"]["status"]) == (25, None, 422)


def test_repeats_that_arrive_together_share_one_instance(api, fake, experiment):
    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(lambda _: start(api)["engine_instance_id"], range(6)))

    assert answers == [*fake.cases] * 6


@pytest.mark.parametrize("status", [None, 500, 504])
def test_a_start_whose_answer_was_lost_is_found_and_not_repeated(api, fake, experiment, status):
    fake.fail("start", status=status, acts=True)
    assert start(api, status=202)["engine_instance_id"] is None

    again = start(api, status=200)

    assert [again["engine_instance_id"]] == list(fake.cases)


@on("camunda7", "flowable")
def test_a_start_that_never_arrived_is_sent_again_once_the_engine_has_had_time(api, fake, experiment, follow_up):
    for variant in VARIANTS:
        fake.add(variant["definition"], "earlier")
    fake.fail("start")
    assert start(api, status=202)["engine_start"]["state"] == "unknown"

    follow_up(minutes_later=4)
    assert fake.calls["start"] == 1

    follow_up(minutes_later=7)
    assert stored(api, "a")["engine_instance_id"] in fake.cases
    assert len(fake.cases) == 3


@on("camunda7", "flowable")
def test_an_engine_without_history_is_never_sent_a_second_start(api, fake, experiment, follow_up):
    fake.new_cases_visible = False
    fake.fail("start", acts=True)
    start(api, status=202)

    follow_up(minutes_later=600)

    assert (len(fake.cases), unsettled(api, experiment)) == (1, {"a": "unknown"})


@on("camunda8")
def test_an_engine_that_shows_starts_late_leaves_the_start_unknown_until_it_shows(api, fake, experiment, follow_up):
    start(api, "earlier")
    fake.new_cases_visible = False
    fake.fail("start", status=500, acts=True)
    start(api, status=202)

    follow_up(minutes_later=600)
    assert "not known whether" in start(api, status=202)["engine_start"]["detail"]

    *_, late = fake.cases.values()
    late.visible = True
    follow_up()
    assert (stored(api, "a")["engine_instance_id"], len(fake.cases)) == (late.id, 2)


@on("camunda8")
def test_a_person_can_send_an_unknown_start_again_or_give_it_up(api, fake, experiment, follow_up):
    fake.fail("start", status=504, times=2)
    start(api, "wanted", status=202), start(api, "dropped", status=202)

    sent = api.post(f"/experiments/{experiment}/engine-starts/send-again", {"key": "wanted"})
    api.complete("dropped", outcome="void")
    follow_up()

    assert [sent["engine_instance_id"]] == list(fake.cases)
    assert unsettled(api, experiment) == {}


@on("camunda8")
def test_a_start_waits_out_back_pressure_without_the_caller(api, fake, experiment, follow_up):
    fake.fail("start", status=503, text="RESOURCE_EXHAUSTED", times=4)

    answer = start(api, status=202, variables={"amount": 3})
    follow_up()

    [case] = fake.cases.values()
    assert answer["engine_start"]["state"] == "waiting"
    assert (stored(api, "a")["engine_instance_id"], case.variables["amount"]) == (case.id, 3)


@on("camunda8")
def test_no_start_is_put_in_doubt_by_an_engine_known_to_hang(api, fake, experiment, follow_up):
    fake.fail("start", times=1), fake.fail("check", times=2)
    api.post("/engines/main/check")

    assert start(api, status=202)["engine_start"]["state"] == "waiting"
    assert fake.calls["start"] == 0


@pytest.mark.parametrize("crash_in", ["send", "_record_answers"])
def test_a_crash_before_or_after_the_call_leads_to_one_instance(
    api, fake, experiment, follow_up, monkeypatch, crash_in
):
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(starting, crash_in, crash)
        start(api)

    follow_up(minutes_later=7)

    assert [stored(api, "a")["engine_instance_id"]] == list(fake.cases)


def test_a_refused_start_is_void_until_it_is_put_right(api, fake, experiment):
    fake.fail("start", status=400, text="Cannot convert amount")

    assert "Cannot convert amount" in start(api, status=422, variables={"amount": "much"})["detail"]
    assert stored(api, "a")["outcome"] == "void"

    again = start(api, status=200, variables={"amount": 3})
    assert again == stored(api, "a")
    assert fake.cases[again["engine_instance_id"]].variables["amount"] == 3
    counts = api.get(f"/experiments/{experiment}")["counts"]
    assert (counts["running"], counts["void"]) == (1, 0)


@on("camunda7")
def test_a_routed_case_that_the_engine_began_itself_is_not_started_again(api, fake, experiment):
    case = fake.add(f"loan-{api.route('a')['variant']}", "a")

    assert start(api)["engine_instance_id"] == case.id
    assert len(fake.cases) == 1


@on("camunda7")
def test_a_missing_definition_is_named(api):
    api.create(engine="main", variants=VARIANTS)

    assert "no process loan-old; deploy it" in start(api, status=422)["detail"]


@on("camunda7")
def test_a_start_that_can_never_work_stores_no_decision(api, experiment):
    api.create("plain")

    assert api.route("a", "plain", start=True, status=422)["field"] == "start"
    assert start(api, status=422, variables={"amount": [float("nan")]})["field"] == "variables"
    assert api.get("/processes/plain/instances")["items"] == api.get("/processes/loans/instances")["items"] == []


@on("camunda7")
def test_a_hanging_engine_holds_no_lock_and_only_its_share_of_threads(api, fake, experiment, follow_up):
    places, gate = connections.WAITING_REQUESTS, threading.Event()
    fake.fail("start", gate=gate, acts=True, times=places)

    with ThreadPoolExecutor(places) as threads:
        held = [threads.submit(start, api, f"held-{i}", 202) for i in range(places)]
        eventually(lambda: fake.calls["start"] == places)
        api.route("plain", status=201)
        assert start(api, "extra", status=202)["engine_start"]["state"] == "waiting"
        assert not any(request.done() for request in held)
        gate.set()
    follow_up()

    assert unsettled(api, experiment) == {}
    assert len(fake.cases) == places + 1


@on("camunda7", "flowable")
def test_a_start_that_the_engine_keeps_failing_is_given_up_after_an_hour(app, api, fake, experiment, follow_up):
    fake.fail("start", status=500, text="Unknown property used in expression", times=float("inf"))
    start(api, status=202)
    for _ in range(starting.MOST_FAILED_SENDS):
        follow_up()
    assert unsettled(api, experiment) == {"a": "waiting"}

    with app.app_context(), writing() as session:
        session.execute(update(EngineStart).values(asked_at=now() - starting.LONGEST_FAILING))
    follow_up()
    sends = fake.calls["start"]
    follow_up()

    [given_up] = api.get(f"/experiments/{experiment}/engine-starts")["items"]
    assert (given_up["state"], stored(api, "a")["outcome"], fake.calls["start"]) == ("refused", "void", sends)
    assert "Unknown property" in given_up["detail"]
