"""A database that a release wrote opens whole, and its experiments go on.

These tests use only what clients see, and assert nothing that depends on how the learner works.
"""

import pytest

from app.runtime.bootstrap import bare_app
from config import Settings
from models import db
from models.schema import migrate
from tests.console.visitors import PASSWORD, Visitor
from tests.support.api import at
from tests.support.live import run
from tests.upgrades.recordings import RELEASES, restore

GOV = {"customer": "gov", "amount": 5000}


@pytest.fixture(params=sorted(each.name for each in RELEASES.iterdir()))
def release(request):
    return request.param


@pytest.fixture(params=["in place", "copied to PostgreSQL"])
def upgrade(request, release, empty_database_url):
    """The upgraded database's URL, and the recording's facts."""
    recorded = restore(release, empty_database_url)
    if request.param == "in place":
        with bare_app(Settings(database_url=empty_database_url)).app_context():
            migrate()
            db.engine.dispose()
        return empty_database_url, recorded
    if not empty_database_url.startswith("sqlite"):
        pytest.skip("only a SQLite database is copied")
    target = request.getfixturevalue("postgres").new_database()
    copied = run(empty_database_url, "copy-to-postgresql", target)
    assert copied.returncode == 0, copied.stderr
    return target, recorded


@pytest.fixture
def database_url(upgrade):
    return upgrade[0]


@pytest.fixture
def recorded(upgrade):
    return upgrade[1]


@pytest.fixture
def experiments(api):
    return {each["process"]: each["id"] for each in api.get("/experiments")["items"]}


def without_additions(reply, earlier):
    """The reply without the fields that the earlier one lacked, since a release may add some."""
    match reply, earlier:
        case dict(), dict():
            return {name: without_additions(reply[name], earlier[name]) for name in reply.keys() & earlier.keys()}
        case list(), list() if len(reply) == len(earlier):
            return list(map(without_additions, reply, earlier, strict=True))
    return reply


def test_the_api_says_what_the_release_said(api, recorded, subtests):
    for path, earlier in recorded["replies"].items():
        with subtests.test(path):
            assert without_additions(api.get(path), earlier) == earlier


def test_people_sign_in_and_read_every_page(app, recorded, experiments):
    owner = Visitor(app).open("/sign-in").press("Sign in", {"name": "owner", "password": PASSWORD})
    tabs = ("", "/instances", "/setup", "/report", "/activity/audit")
    proposals = [path for path in recorded["replies"] if path.startswith("/proposals/")]

    for path in [*(f"/experiments/{each}{tab}" for each in experiments.values() for tab in tabs), *proposals]:
        assert owner.open(path).path == path
    assert "Ask “risk” first" in owner.open(f"/experiments/{experiments['loans']}/activity/audit").text


def test_an_experiment_goes_on_from_inside_its_batch_to_a_decision(api, recorded, experiments):
    loans, engine = experiments["loans"], api.using(recorded["tokens"]["engine"])
    before = {each["key"]: each for each in recorded["replies"]["/processes/loans/instances?limit=1000"]["items"]}
    api.using(recorded["tokens"]["revoked"]).route("refused", status=401)

    assert engine.route("case-60", status=200)["variant"] == before["case-60"]["variant"]
    late = [engine.route(f"late-{number}", context=GOV, started_at=at(80)) for number in range(4)]
    assert [each["batch"] for each in late] == [2, 2, 2, None]
    running = [key for key, each in before.items() if not each["outcome"]] + [each["key"] for each in late]
    assert {engine.complete(key, ended_at=at(230))["outcome"] for key in running} == {"completed"}

    waiting = api.proposal(loans)
    shares = [{name: row[name] for name in ("segment", "probabilities")} for row in waiting["allocation"]]
    estimate = api.post(f"/proposals/{waiting['id']}/what-if", {"allocation": shares})
    assert estimate["edited"]["reward"] == pytest.approx(estimate["proposed"]["reward"])
    assert api.approve(loans, batch_size=20)["number"] == 3
    assert {each["batch"] for each in api.play(20, lambda _: 150, first=100, context=lambda _: GOV)} == {3}
    learned = api.learn(loans, 1000)
    counted = sum(each["started"] for row in learned["allocation"] for each in row["evidence"].values())
    assert counted == 20 + 3 + sum(each["reason"] == "batch" and each["outcome"] != "void" for each in before.values())
    assert api.approve(loans)["number"] == 4

    api.post(f"/experiments/{loans}/cool-off")
    api.post(f"/experiments/{loans}/decision", {"proposal_id": api.learn(loans)["id"]})
    assert engine.route("after", context=GOV)["reason"] == "decided"


def test_experiments_in_every_other_state_go_on(api, recorded, experiments):
    def served(process):
        instance = api.route("next", process, status=201)
        return instance["variant"], instance["reason"]

    assert served("decided") == ("new", "decided")
    assert served("stopped") == ("old", "stopped")
    assert served("cooling") == ("old", "cool_off")
    assert api.post(f"/experiments/{experiments['cooling']}/decision")["state"] == "decided"

    api.play(2, lambda _: 160, first=3, process="observing")
    assert api.learn(experiments["observing"])["kind"] == "batch"

    api.complete("claim-7", "triage", ended_at=at(150))
    assert api.route("claim-7", "review", status=200)["outcome"] == "completed"
    assert api.approve(experiments["review"])["number"] == 2
    assert [served(process)[1] for process in ("triage", "review")] == ["batch", "batch"]
    assert [api.learn(experiments[process])["status"] for process in ("review", "triage")] == ["open", "approved"]

    assert api.create("deleted") == recorded["deleted_experiment"] + 1
