"""What every engine must do. VARIANTRY_TEST_ENGINES, shaped like VARIANTRY_ENGINES, adds real ones to the fakes."""

import json
import os
import time
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from app.engines.clients import connect
from app.engines.errors import EngineRefused
from app.engines.interface import OUTCOME_VARIABLE
from app.engines.settings import EngineSettings
from tests.engines import specs
from tests.engines.fakes import FAKES
from tests.engines.models import model

REAL = json.loads(os.environ.get("VARIANTRY_TEST_ENGINES", "{}"))
YESTERDAY = datetime.now(UTC) - timedelta(days=1)
CANCELLATIONS = {
    "Camunda7": ("DELETE", "/process-instance/{}", {}),
    "Camunda8": ("POST", "/process-instances/{}/cancellation", {"json": {}}),
    "Flowable": ("DELETE", "/runtime/process-instances/{}", {}),
}


@pytest.fixture(params=[*FAKES, *(f"real-{name}" for name in REAL)])
def engine(request, monkeypatch):
    if request.param not in FAKES:
        monkeypatch.undo()  # A real engine needs real back-offs.
        yield connect(EngineSettings(**REAL[request.param.removeprefix("real-")]))
        return
    with FAKES[request.param]() as fake:
        yield connect(EngineSettings(**fake.settings()))
    if specs.FOLDER.is_dir():
        assert specs.violations(fake.kind, fake.exchanges) == []


@pytest.fixture
def definition():
    return f"variantry_test_{uuid.uuid4().hex}_with_a_name_too_long_for_an_id"


def eventually(read):
    """Camunda 8 shows its work only after a while."""
    deadline = time.monotonic() + (60 if REAL else 0)
    while not (value := read()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return value


def only_ended(engine, definition):
    [instance] = eventually(lambda: [row for page in engine.ended([definition], YESTERDAY) for row in page])
    return instance


def cancel(engine, instance_id):
    method, path, request = CANCELLATIONS[type(engine).__name__]
    engine._http.send(method, path.format(instance_id), repeatable=False, **request)


def test_a_check_names_the_release(engine):
    assert engine.check()[0].isdigit()


def test_each_deployment_becomes_the_newest_version(engine, definition):
    assert engine.newest(definition) is None

    first = engine.deploy(definition, model(definition))
    second = engine.deploy(definition, model(definition, name="Changed"))

    assert (first.number, second.number) == (1, 2)
    assert eventually(lambda: engine.newest(definition) == second)


def test_a_broken_model_is_refused_with_the_engines_reason(engine, definition):
    with pytest.raises(EngineRefused, match=r"answered [45]00: \w"):
        engine.deploy(definition, model(definition)[:-30])


def test_a_start_runs_the_version_asked_for_and_not_the_newest(engine, definition):
    at_once = engine.deploy(definition, model(definition, waits=False))
    engine.deploy(definition, model(definition, waits=True))

    instance_id = engine.start(at_once.id, "order-17", {})

    ended = only_ended(engine, definition)
    assert (ended.id, ended.key, ended.definition, ended.outcome) == (instance_id, "order-17", definition, "completed")
    assert YESTERDAY < ended.started_at <= ended.ended_at


@pytest.mark.parametrize("key", ["order-17", 'Müller & Söhne/7+1 "%_*" 注文'])
def test_a_started_instance_is_found_by_its_key(engine, definition, key):
    version = engine.deploy(definition, model(definition))

    instance_id = engine.start(version.id, key, {"amount": 12.5, "big": 2**40, "rush": True, "note": None})

    assert eventually(lambda: engine.find(definition, key)) == instance_id
    assert engine.find(definition, key[:-1]) is None
    assert [running for running, _ in engine.running(definition, YESTERDAY)] == [instance_id]
    assert list(engine.ended([definition], YESTERDAY)) == []
    cancel(engine, instance_id)


def test_a_cancelled_instance_is_no_success(engine, definition):
    version = engine.deploy(definition, model(definition))

    cancel(engine, engine.start(version.id, "order-17", {OUTCOME_VARIABLE: "completed"}))

    assert only_ended(engine, definition).outcome == "cancelled"


@pytest.mark.parametrize(
    ("terminates", "stated", "outcome"),
    [(True, None, "failed"), (True, "completed", "completed"), (False, "rejected", "failed"), (False, "void", "void")],
)
def test_a_terminate_end_is_a_failure_unless_the_model_states_its_outcome(
    engine, definition, terminates, stated, outcome
):
    version = engine.deploy(definition, model(definition, waits=False, terminates=terminates))

    engine.start(version.id, "order-17", {OUTCOME_VARIABLE: stated} if stated else {})

    assert eventually(lambda: only_ended(engine, definition).outcome == outcome)
