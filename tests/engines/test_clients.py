"""The traps that only a fake can set on demand."""

import threading
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from app.engines.clients import connect
from app.engines.errors import AnswerLost, EngineFailed, EngineRefused, EngineUnavailable
from app.engines.interface import KEY_VARIABLE
from app.engines.settings import EngineSettings
from tests.engines import specs
from tests.engines.models import model
from tests.engines.scenes import on

MORNING = datetime(2026, 3, 1, 10, 0, 0, 123456, UTC)
OAUTH = {"client_id": "variantry", "client_secret": "s3cret&=", "audience": "zeebe.camunda.io"}


@pytest.fixture
def version(fake):
    return fake.install(model("loan"))[0]


def ended_keys(engine, since=MORNING):
    return [row.key for page in engine.ended(["loan"], since) for row in page]


def add_ended(fake, milliseconds):
    keys = [f"case-{index}" for index in range(len(milliseconds))]
    for key, offset in zip(keys, milliseconds, strict=True):
        fake.add("loan", key, MORNING, MORNING + timedelta(milliseconds=offset))
    return keys


@settings(max_examples=15, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([0, 1, 876, 877, 1000, 2500, 60_000]), max_size=25), st.integers(2, 6))
def test_paging_yields_each_instance_once_however_many_end_together(fake, engine, version, milliseconds, page_size):
    fake.cases.clear()
    keys = add_ended(fake, milliseconds)
    engine._page_size = page_size

    assert sorted(ended_keys(engine)) == sorted(keys)


def test_paging_makes_the_engine_read_each_row_about_once(fake, engine, version):
    add_ended(fake, range(0, 300_000, 1000))
    engine._page_size = 30

    assert len(ended_keys(engine)) == 300
    assert fake.rows_sent + fake.rows_skipped < 330


def test_times_are_the_engines_own_whatever_its_zone(fake, engine, version):
    case = fake.add("loan", "a", MORNING, MORNING + timedelta(seconds=5))
    fake.add("loan", "earlier", MORNING - timedelta(days=1), MORNING - timedelta(seconds=2))

    [[ended]] = engine.ended(["loan"], MORNING)

    assert (ended.started_at, ended.ended_at) == (case.started_at, case.ended_at)


def test_variables_arrive_with_their_types(fake, engine, version):
    variables = {"rush": True, "count": 3, "big": 2**40, "amount": 1.5, "name": "Zoë", "none": None, "tree": {"a": [1]}}

    arrived = fake.cases[engine.start(version.id, "a", variables)].variables

    assert arrived == variables
    assert arrived["rush"] is True


def test_a_tenant_sees_only_its_own_versions_and_instances(fake, client_for, version):
    fake.add("loan", "foreign", MORNING, MORNING)
    engine = client_for(tenant="north")
    assert engine.newest("loan") is None

    own = engine.deploy("loan", model("loan", waits=False))
    engine.start(own.id, "own", {})

    assert engine.newest("loan") == own
    assert ended_keys(engine) == ["own"]


@on("camunda7")
def test_pages_shrink_to_the_operators_result_limit(fake, engine, version):
    keys = add_ended(fake, range(25))
    fake.result_limit = 10

    assert ended_keys(engine) == keys


@on("camunda7", "flowable")
def test_an_ignored_filter_brings_in_no_foreign_instance(fake, engine, version):
    fake.install(model("other"))
    fake.add("other", "foreign", MORNING, MORNING)
    fake.add("loan", "own", MORNING, MORNING)
    fake.ignored_filters = ("processDefinitionKeyIn", "processInstanceBusinessKey", "processBusinessKey", "variables")

    assert [(row.key, row.outcome) for page in engine.ended(["loan"], MORNING) for row in page] == [
        ("own", "completed")
    ]
    assert engine.find("loan", "absent") is None


@on("camunda7", "flowable")
def test_an_empty_history_proves_nothing(fake, engine, version):
    assert not engine.shows_any("loan")

    fake.add("loan", "a")

    assert engine.shows_any("loan")


@on("camunda8")
def test_release_8_8_carries_the_key_in_a_variable(fake, engine):
    fake.release = "8.8.4"
    version = engine.deploy("loan", model("loan", waits=False))

    instance_id = engine.start(version.id, "order-17", {})

    assert fake.cases[instance_id].variables == {KEY_VARIABLE: "order-17"}
    assert engine.find("loan", "order-17") == instance_id
    assert ended_keys(engine) == ["order-17"]


@on("camunda8")
def test_a_release_before_8_8_is_turned_down(fake, engine):
    fake.release = "8.7.1"

    with pytest.raises(EngineUnavailable, match=r"8\.8 or later"):
        engine.check()


@pytest.mark.parametrize(
    ("kind", "status", "text"),
    [
        ("camunda8", 503, "RESOURCE_EXHAUSTED"),
        ("camunda8", 500, "RESOURCE_EXHAUSTED"),
        ("camunda7", 500, "Entity was updated by another transaction concurrently"),
        ("flowable", 429, "Too many requests"),
    ],
)
def test_a_start_backs_off_while_the_engine_says_it_did_nothing(fake, engine, version, pauses, status, text):
    fake.fail("start", status=status, text=text, times=3)

    engine.start(version.id, "a", {})

    assert len(fake.cases) == 1
    assert len(pauses) == 3
    assert pauses == sorted(pauses)


def test_a_long_retry_after_is_passed_on_and_not_slept(fake, engine, version, pauses):
    fake.fail("start", status=429, headers={"Retry-After": "120"})

    with pytest.raises(EngineUnavailable) as caught:
        engine.start(version.id, "a", {})

    assert (type(caught.value), caught.value.retry_after_seconds, pauses) == (EngineUnavailable, 120, [])


@pytest.mark.parametrize(
    ("status", "error"),
    [(None, AnswerLost), (504, AnswerLost), (200, AnswerLost), (500, EngineFailed), (503, EngineFailed)],
)
def test_a_start_that_may_have_happened_is_never_repeated(fake, engine, version, status, error):
    fake.fail("start", status=status, acts=True)

    with pytest.raises(EngineFailed) as caught:
        engine.start(version.id, "a", {})

    assert (type(caught.value), fake.calls["start"]) == (error, 1)


def test_a_query_is_repeated_after_a_failure(fake, engine):
    fake.fail("check", status=502, times=2)

    assert engine.check() == fake.release


def test_a_slow_engine_times_out(fake, client_for):
    gate = threading.Event()
    fake.fail("check", gate=gate)

    with pytest.raises(AnswerLost, match=r"within 0\.05 s"):
        client_for(timeout_seconds=0.05).check()
    gate.set()


def test_a_refused_connection_leaves_no_doubt(fake, engine, version):
    fake.go_down()

    with pytest.raises(EngineUnavailable, match="cannot be reached") as caught:
        engine.start(version.id, "a", {})

    assert not isinstance(caught.value, EngineFailed)


def test_an_unknown_version_is_refused(engine):
    with pytest.raises(EngineRefused, match="No process definition"):
        engine.start("12", "a", {})


@on("camunda7")
def test_a_redirect_is_not_followed(fake, engine):
    fake.fail("check", status=307, headers={"Location": f"{fake.url}/version"})

    with pytest.raises(EngineUnavailable, match="redirect"):
        engine.check()


@on("flowable")
def test_basic_credentials_are_sent_but_never_shown(fake, client_for):
    fake.basic = ("rest-admin", "pässwörd€")
    engine = client_for(username="rest-admin", password="pässwörd€")
    assert engine.check() == fake.release
    fake.fail("check", status=400, text=f"Bad header {fake.exchanges[0].request.headers['Authorization']}, pässwörd€")

    with pytest.raises(EngineRefused, match=r"Bad header Basic \*\*\*, \*\*\*$"):
        engine.check()
    with pytest.raises(EngineUnavailable, match="Check its credentials"):
        client_for(username="rest-admin", password="wrong").check()


@on("camunda8")
def test_a_token_is_kept_until_it_expires_or_is_revoked(fake, client_for):
    fake.oauth = OAUTH
    engine = client_for(token_url=f"{fake.origin}/token", **OAUTH)

    engine.check(), engine.check()
    assert fake.calls["token"] == 1

    fake.tokens.clear()
    fake.token_seconds = 0
    engine.check(), engine.check()
    assert fake.calls["token"] == 3


@on("camunda8")
def test_a_refused_client_secret_is_not_quoted(fake, client_for):
    fake.oauth = OAUTH | {"client_secret": "another"}

    with pytest.raises(EngineUnavailable, match="gave no token") as caught:
        client_for(token_url=f"{fake.origin}/token", **OAUTH).check()

    assert "s3cret" not in str(caught.value)


@on("camunda7")
def test_an_engine_of_another_kind_fails_the_check(fake):
    with pytest.raises(EngineRefused, match="404"):
        connect(EngineSettings(kind="flowable", url=fake.url)).check()


@pytest.mark.parametrize(
    "wrong",
    [
        {"url": "http://admin:hunter2@127.0.0.1/engine-rest"},
        {"url": "127.0.0.1:8080"},
        {"password": "hunter2"},
        {"pasword": "hunter2"},
        {"client_id": "a", "client_secret": "hunter2"},
    ],
)
def test_faulty_settings_are_refused_without_quoting_secrets(wrong):
    with pytest.raises(ValidationError) as caught:
        EngineSettings(**{"kind": "camunda7", "url": "http://127.0.0.1/engine-rest"} | wrong)

    assert "hunter2" not in str(caught.value)


@pytest.mark.skipif(not specs.FOLDER.is_dir(), reason="The makers' specs are not beside this checkout.")
def test_the_spec_check_notices_a_misspelt_field_and_a_wrong_reply(kind, fake, engine, version):
    engine.start(version.id, "a", {})
    exchange = fake.exchanges.pop()
    exchange.request.json["busynessKey"] = "a"
    exchange.reply = dict.fromkeys(exchange.reply, 7)

    found = specs.violations(kind, [exchange])

    assert any("busynessKey" in fault for fault in found)
    assert any(": 7 is not" in fault for fault in found)


def test_without_a_tenant_no_tenants_versions_or_instances_are_seen(fake, engine):
    fake.install(model("loan"), tenant="leeds")
    fake.add("loan", "theirs", MORNING, MORNING)

    assert (engine.newest("loan"), engine.shows_any("loan"), list(engine.ended(["loan"], MORNING))) == (None, False, [])
