"""The Python client against the real service. CI also runs this on Python 3.15, so it imports none of the service."""

import itertools
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial

import pytest

from tests.client.relay import Call, answering, running_relay
from tests.support.api import ADMIN_TOKEN, at
from tests.support.live import eventually, running_service
from variantry_client import Assignment, Client, Refused, Unavailable

FALLBACK = Assignment("usual", is_fallback=True)
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    with running_service(folder, f"sqlite:///{folder}/test.db", "--workers", "1", "--no-scheduler") as service:
        yield service


class Process:
    """A process with an open batch, and a client for it that goes through the relay."""

    def __init__(self, api, client):
        self.api, self.key = api, f"anträge-{next(NUMBERS)}"
        variants = [{"key": key, "parameters": {"limit": {"min": 1, "max": 9, "initial": 5}}} for key in ("old", "new")]
        self.experiment = api.create(self.key, variants=variants, context={"tier": {"values": ["gold", "basic"]}})
        api.approve(self.experiment)
        self.use(client)

    def use(self, client):
        self.route = partial(client.route, self.key, fallback="usual", context={"tier": "gold"})
        self.complete = partial(client.complete, self.key)

    def stored(self):
        return {each["key"]: each for each in self.api.get(f"/processes/{self.key}/instances")["items"]}

    def outcomes(self):
        return {key: each["outcome"] for key, each in self.stored().items()}

    def routes_again(self):
        return eventually(lambda: not self.route(f"later-{next(NUMBERS)}").is_fallback)


@pytest.fixture
def relay(service):
    with running_relay(service.url) as relay:
        yield relay


@pytest.fixture
def loans(service, relay):
    """Its client waits so long that a busy machine never makes it fall back."""
    with Client(f"{relay.url}/", f"{ADMIN_TOKEN}\n", timeout=60, patience=60) as client:
        yield Process(service.api, client)


@pytest.fixture
def hurried(loans, relay):
    with Client(relay.url, ADMIN_TOKEN, timeout=0.3, patience=60) as client:
        loans.use(client)
        yield loans


def test_a_units_cases_get_one_variant(loans):
    assert len({loans.route(case, unit=4711).variant for case in range(12)}) == 1


def test_a_case_gets_its_variant_and_parameters_and_its_end_is_stored(loans):
    assignment = loans.route(17, started_at=datetime.fromisoformat(at(0)))
    loans.complete(17, outcome="failed", ended_at=datetime.fromisoformat(at(120)), metrics={"cost": 3.5})

    stored = loans.stored()["17"]
    assert assignment == Assignment(stored["variant"], is_fallback=False, parameters=stored["parameters"])
    assert (stored["reason"], stored["segment"], list(stored["parameters"])) == ("batch", {"tier": "gold"}, ["limit"])
    assert (stored["started_at"], stored["ended_at"]) == ("2000-01-01T00:00:00Z", "2000-01-01T00:02:00Z")
    assert (stored["outcome"], stored["metrics"]) == ("failed", {"cost": 3.5})


def test_threads_share_a_client(loans):
    def handle(key):
        loans.route(key)
        loans.complete(key)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(handle, range(20)))

    assert loans.outcomes() == {str(key): "completed" for key in range(20)}


@pytest.mark.parametrize("fault", [Call.hang, Call.trickle, Call.hang_up, *map(answering, (200, 429, 502, 503))])
def test_only_the_first_case_of_an_outage_is_sent_and_all_get_the_fallback(hurried, relay, fault, caplog):
    relay.fault = fault

    assert [hurried.route(key) for key in range(50)] == [FALLBACK] * 50

    assert {json.loads(body)["key"] for body in eventually(lambda: relay.bodies)} == {"0"}
    assert caplog.text.count("until the service is back") == 1


def test_a_service_that_is_not_running_gives_the_fallback_and_an_end_raises():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with Client(f"http://127.0.0.1:{unused.getsockname()[1]}", ADMIN_TOKEN, patience=0.3) as client:
            assert client.route("loans", "a", fallback="usual") == FALLBACK
            for key in ("a", "routed earlier"):
                with pytest.raises(Unavailable, match="did not answer"):
                    client.complete("loans", key)


def test_a_stored_call_that_timed_out_is_voided_before_its_case_ends(hurried, relay):
    relay.faults = [Call.store_and_hang]

    assert hurried.route("a") == FALLBACK

    assert eventually(lambda: hurried.outcomes() == {"a": "void"})
    assert hurried.routes_again()
    assert hurried.route("a") == FALLBACK
    hurried.complete("a", outcome="completed", metrics={"cost": 1})
    assert (hurried.stored()["a"]["outcome"], hurried.stored()["a"]["metrics"]) == ("void", {})


def test_a_call_that_reaches_the_service_only_after_its_case_has_ended_is_void_too(loans, relay, service):
    relay.faults = [Call.hang_up, Call.hang]  # The second holds up the attempt in the background.
    assert loans.route("a") == FALLBACK
    eventually(lambda: len(relay.bodies) == 2)

    loans.complete("a")
    late = service.api.send("POST", f"/processes/{loans.key}/instances", relay.bodies[0])

    assert (late.status_code, loans.outcomes()) == (200, {"a": "void"})


def test_a_case_that_was_routed_before_it_fell_back_is_void_and_one_never_sent_stays_unknown(loans, relay):
    loans.route("repeated")
    relay.fault = answering(503)
    assert [loans.route(key) for key in ("first", "repeated", "unsent")] == [FALLBACK] * 3
    relay.fault = Call.pass_on

    for key in ("first", "repeated", "unsent"):
        loans.complete(key)

    assert loans.outcomes() == {"first": "void", "repeated": "void"}


def test_another_program_can_void_a_case_whether_or_not_it_was_stored(loans, service):
    service.api.route("stored", loans.key)

    for key in ("stored", "unsent"):
        loans.complete(key, outcome="void")

    assert loans.outcomes() == {"stored": "void"}


def test_a_case_that_always_gets_500_does_not_keep_the_others_on_the_fallback(loans, relay, caplog):
    relay.fault = lambda call: call.answer(500) if b"cursed" in call.body else call.pass_on()

    assert loans.route("cursed") == FALLBACK

    assert loans.routes_again()
    assert "not yet reported as void" in caplog.text


def test_an_end_is_sent_until_it_is_heard_and_keeps_its_time(loans, relay):
    loans.route("a")
    relay.faults = [Call.hang_up, answering(500), answering(503), Call.forward]  # The last loses only the answer.

    loans.complete("a")

    [sent] = set(relay.bodies[1:])
    assert len(relay.bodies) == 6
    assert datetime.fromisoformat(loans.stored()["a"]["ended_at"]) == datetime.fromisoformat(
        json.loads(sent)["ended_at"]
    )


def test_an_end_may_be_repeated_and_bring_late_metrics_but_not_contradict_the_first(loans):
    loans.route("a")
    loans.complete("a", outcome="failed")
    first = loans.stored()["a"]

    loans.complete("a", outcome="failed")
    loans.complete("a", metrics={"cost": 2})

    assert loans.stored()["a"] == first | {"metrics": {"cost": 2}}
    for contradiction in ({"outcome": "completed"}, {"outcome": "failed", "ended_at": datetime.fromisoformat(at(0))}):
        with pytest.raises(Refused, match="already ended"):
            loans.complete("a", **contradiction)


def test_a_wrong_call_is_raised_with_its_cause_and_starts_no_outage(loans, relay):
    client, stranger = Client(relay.url, ADMIN_TOKEN, timeout=60), Client(relay.url, "wrong", timeout=60)

    for call, status, field in (
        (lambda: stranger.route(loans.key, "a", fallback="usual"), 401, None),
        (lambda: stranger.complete(loans.key, "a", outcome="void"), 401, None),
        (lambda: client.route("misspelt", "a", fallback="usual"), 404, "process"),
        (lambda: client.complete("misspelt", "a", outcome="void"), 404, "process"),
        (lambda: client.complete(loans.key, "never routed"), 404, "key"),
        (lambda: client.route(loans.key, "", fallback="usual"), 422, "key"),
    ):
        with pytest.raises(Refused) as refusal:
            call()
        assert (refusal.value.status, refusal.value.field) == (status, field)

    assert len(relay.bodies) == 6
    assert not client.route(loans.key, "a", fallback="usual").is_fallback


def test_a_redirect_is_not_followed(loans, relay):
    relay.faults = [answering(302)]

    with pytest.raises(Refused, match=r"302.*check the address"):
        loans.route("a")


@pytest.mark.parametrize(
    "wrong",
    [{"url": "127.0.0.1:8000"}, {"url": "http://me:secret@127.0.0.1"}, {"token": "secret\n1"}, {"timeout": 0}],
    ids=str,
)
def test_a_wrong_setting_is_named_and_not_shown(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))) as refusal:
        Client(**{"url": "http://127.0.0.1", "token": ADMIN_TOKEN} | wrong)

    assert "secret" not in str(refusal.value)
