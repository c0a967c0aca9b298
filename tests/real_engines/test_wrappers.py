"""What a wrapper does in its engine. These tests take the worker's steps themselves, to choose their order."""

from contextlib import suppress

import pytest

from app.engine_sync import worker
from app.engine_sync.wrapping import WrapperOptions, deploy_wrapper
from app.engines import camunda7, flowable
from app.engines.clients import connect
from tests.engines.models import AWKWARD
from tests.real_engines.scenes import variant_model
from tests.support.parameters import WAIT

LONG = 3600


class Crash(BaseException):
    pass


@pytest.fixture
def wrap(app, scene):
    def deploy(wait_seconds=LONG):
        with app.app_context():
            deploy_wrapper(scene.experiment, WrapperOptions(wait_seconds=wait_seconds))

    return deploy


@pytest.fixture
def work(app):
    def step(*kinds, engine="main"):
        with app.app_context():
            return sum(worker.do_jobs(engine, kind) for kind in kinds or ("route", "report"))

    return step


@pytest.fixture
def finish(scene, work):
    """Do Variantry's and the clerk's work until every case is closed."""

    def step(engine):
        work(engine=engine)
        with suppress(RuntimeError):  # The clerk may collide with the engine's own job on the same case.
            scene.work_off()
        return not scene.open_wrappers()

    return lambda engine="main": scene.until(lambda: step(engine))


@pytest.fixture
def crash_before_answering(scene, work, monkeypatch):
    def crash(*_):
        raise Crash

    def route_and_crash():
        with monkeypatch.context() as patch:
            patch.setattr(worker, "_answer", crash)
            for client in (camunda7, flowable):
                patch.setattr(client, "LOCK_SECONDS", 1)
            with pytest.raises(Crash):
                work("route")

    return route_and_crash


def test_a_variant_gets_its_cases_key_variables_and_parameters_in_the_pinned_version(
    api, scene, settings, wrap, finish
):
    scene.create({"key": AWKWARD, "parameters": {"wait": WAIT}}, context={"Größe der Firma": {"bins": [10]}})
    wrap()
    api.approve(scene.experiment)
    engine = connect(settings.engines["main"])
    newer = {engine.deploy(each, variant_model(each, needs_clerk=True)).id for each in (scene.slow, scene.quick)}
    keys = [f"Müller & Söhne/{number}" for number in range(12)]
    for number, key in enumerate(keys):
        scene.open_case(key, **{"Größe der Firma": 2 * number, "environment": "production"})

    finish()

    stored = scene.stored()
    assert {run.definition for run in scene.runs()} == {scene.slow, scene.quick}
    assert not newer & {run.version_id for run in scene.runs()}
    assert [stored[key]["segment"] == stored[keys[0]]["segment"] for key in keys] == [True] * 5 + [False] * 7
    for run in scene.runs():
        instance = stored[run.key]
        expected = {"variantry_variant": instance["variant"], "environment": "production", **instance["parameters"]}
        assert expected.items() <= scene.variables(run.id).items()
        assert instance["outcome"] == "completed"


def test_each_kind_of_end_is_reported_without_a_collection(scene, wrap, finish):
    scene.create()
    wrap()
    erring = scene.open_case("errs", fate="errs")
    scene.open_case("terminates", fate="terminates")
    scene.open_case("states", variantry_outcome="rejected")
    scene.open_case("ends well", fate="terminates", variantry_outcome="completed")
    without_key = scene.open_case(None)

    finish()

    assert {key: instance["outcome"] for key, instance in scene.stored().items()} == {
        "errs": "failed",
        "terminates": "failed",
        "states": "failed",
        "ends well": "completed",
        without_key: "completed",
    }
    assert scene.variables(erring)["variantry_error"] == "refused"


def test_a_case_that_gets_no_answer_runs_the_default_and_teaches_nothing(api, scene, wrap, finish):
    scene.create({"key": AWKWARD, "parameters": {"wait": WAIT}})
    wrap(wait_seconds=1)
    api.approve(scene.experiment)
    # This is what a crash leaves behind if the engine has not been answered yet.
    api.route("stored", scene.process)
    for key, fate in (("stored", ""), ("unseen", ""), ("errs", "errs")):
        scene.open_case(key, fate=fate)

    scene.until(lambda: len(scene.runs(scene.slow)) == 3)
    finish()

    assert {key: instance["outcome"] for key, instance in scene.stored().items()} == {"stored": "void"}
    assert sorted((run.key, run.definition) for run in scene.runs()) == [
        (key, scene.slow) for key in ("errs", "stored", "unseen")
    ]
    variables = scene.variables(scene.runs()[0].id)
    assert (variables["variantry_variant"], variables["wait"]) == (AWKWARD, WAIT["initial"])


def test_a_crash_between_storing_and_answering_doubles_nothing(api, scene, wrap, crash_before_answering, finish):
    scene.create()
    wrap()
    api.approve(scene.experiment)
    for key in "abcdef":
        scene.open_case(key)

    crash_before_answering()
    chosen = [(key, f"{scene.process}-{each['variant']}") for key, each in sorted(scene.stored().items())]
    finish()

    assert len(chosen) == 6
    assert sorted((run.key, run.definition) for run in scene.runs()) == chosen
    assert api.get(f"/experiments/{scene.experiment}")["counts"]["completed"] == 6


def test_a_case_that_leaves_while_it_is_routed_is_void(host, scene, wrap, work, monkeypatch):
    scene.create()
    wrap()
    wrapper, route = scene.open_case("a"), worker.route
    monkeypatch.setattr(worker, "route", lambda *arguments: host.cancel(wrapper) or route(*arguments))

    work("route")

    assert (scene.stored()["a"]["outcome"], scene.runs()) == ("void", [])


def test_a_refused_case_shows_why_in_the_engine_and_holds_up_no_other(host, scene, wrap, work):
    scene.create()
    wrap()
    refused = scene.open_case("two\nlines")
    scene.open_case("fine")

    work("route")

    if host.kind == "flowable":
        [job] = host.call("GET", "/../external-job-api/jobs", processInstanceId=refused)["data"]
    else:
        [job] = host.call("GET", "/external-task", processInstanceId=refused)
    assert (job.get("errorMessage") or job["exceptionMessage"]).startswith("key: ")
    assert list(scene.stored()) == ["fine"]
    assert not work("route")


def test_a_tenants_cases_are_left_to_its_own_connection(scene, wrap, work, finish):
    scene.create(engine="branch")
    wrap()
    scene.open_case("a", tenant="leeds")

    assert not work(engine="main")
    finish("branch")

    assert scene.stored()["a"]["outcome"] == "completed"


def test_a_check_names_each_missing_permission_and_those_suffice(api, host, scene, engines, wrap, finish):
    if host.kind == "flowable":
        pytest.skip("Flowable has no permissions per process")
    user = engines["limited"]["username"]

    def grant(definition, *permissions):
        body = {"type": 1, "userId": user, "resourceType": 6, "resourceId": definition, "permissions": permissions}
        host.call("POST", "/authorization/create", body)

    def problems():
        findings = api.post("/engines/limited/check")["findings"]
        return {each["subject"]: each["detail"] for each in findings if each["state"] == "problem"}

    scene.create()
    wrap()
    api.post(f"/experiments/{scene.experiment}/stop")
    host.call("POST", "/user/create", {"profile": {"id": user}, "credentials": {"password": "demo"}})
    for definition in (scene.slow, scene.quick, scene.wrapper):
        grant(definition, "READ")
    variants = [{"key": "slow", "definition": scene.slow}, {"key": "quick", "definition": scene.quick}]
    experiment = api.create(scene.process, engine="limited", variants=variants, default_variant="slow")
    api.route("running", scene.process)

    api.learn(experiment)

    assert "lacks READ_HISTORY" in api.get(f"/experiments/{experiment}/engine")["collection_error"]
    advice = "Grant Variantry's user {} on this process definition."
    assert problems() == {
        scene.slow: advice.format("READ_HISTORY"),
        scene.quick: advice.format("READ_HISTORY"),
        scene.wrapper: advice.format("READ_INSTANCE, UPDATE_INSTANCE, READ_HISTORY"),
    }

    for each in host.call("GET", "/authorization", userIdIn=user, resourceType=6):
        more = ["READ_INSTANCE", "UPDATE_INSTANCE"] if each["resourceId"] == scene.wrapper else []
        host.call("PUT", f"/authorization/{each['id']}", each | {"permissions": ["READ", "READ_HISTORY", *more]})
    scene.open_case("errs", fate="errs")
    scene.open_case("states", variantry_outcome="cancelled")
    assert problems() == {}
    finish("limited")
    assert [scene.stored()[key]["outcome"] for key in ("errs", "states")] == ["failed", "cancelled"]
