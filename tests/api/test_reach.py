"""Tokens that are limited to named processes. The walks take in any new route by themselves."""

import re
from typing import get_args

import pytest
from click.testing import CliRunner
from pydantic import BaseModel

from app.accounts.tokens import NewToken, create_token
from app.api.endpoints import ENDPOINTS
from app.api.reach import CHECKS
from app.cli.main import cli
from app.console.shared.pages import PAGES
from app.fields import ProcessKey
from tests.console.visitors import signed_in
from tests.support.api import HISTORY, experiment_body

FILE = ("duration_seconds\n" + "\n".join(map(str, HISTORY))).encode()
CLOSED = {
    "GET /engines",
    "POST /engines/{engine}/check",
    "POST /engines/{engine}/histories",
    "PUT /experiments/{experiment_id}/bpmn",
}
FILTERED = {"GET /experiments", "GET /histories", "POST /histories"}


def upload(api):
    return api.upload("POST", "/histories", FILE).json["id"]


def things_of(api, process):
    history = upload(api)
    experiment = api.create(process, history={"id": history})
    proposal = api.proposal(experiment)["id"]
    [entry] = ids(api, f"/experiments/{experiment}/audit")
    return {
        "process": process,
        "experiment_id": experiment,
        "proposal_id": proposal,
        "history_id": history,
        "audit_id": entry,
    }


def filled(path, things):
    return re.sub(r"[<{](?:\w+:)?(.*?)[>}]", lambda name: str(things.get(name[1], 1)), path)


def ids(api, path):
    return {each["id"] for each in api.get(path)["items"]}


@pytest.fixture(autouse=True)
def without_a_pool(monkeypatch):
    """Starting a process to read each file would take most of the time."""
    monkeypatch.setattr("app.web.uploads.run_in_pool", lambda task, *arguments: task(*arguments))


@pytest.fixture
def theirs(api):
    return things_of(api, "claims") | {"kind": "audit"}


@pytest.fixture
def ours(api, theirs):
    return things_of(api, "loans") | {"kind": "audit"}


@pytest.fixture
def limited(app, api):
    def make(role, name=None, processes=("loans", "review")):
        with app.app_context():
            return api.using(create_token(NewToken(name=name or role, role=role, processes=list(processes))))

    return make


@pytest.mark.parametrize("role", ["engine", "viewer", "admin"])
def test_every_call_admits_the_own_process_and_refuses_another(limited, ours, theirs, role):
    """The own process's calls change nothing, as admins' calls refuse the query and the others lack their bodies."""
    caller = limited(role)
    for each in ENDPOINTS:
        call = f"{each.method} {each.path}"
        own, other = (caller.send(each.method, filled(each.path, things) + "?unknown=1") for things in (ours, theirs))

        assert (own.status_code != 403) == (role in each.roles and call not in CLOSED), call
        assert other.status_code == 403 or call in FILTERED, call
        own.close()


def test_outside_the_api_it_gets_no_more_than_a_stranger(app, limited, ours):
    """So it has no figures of other processes, no session, and no way to make a token."""
    client, headers = app.test_client(), {"Authorization": f"Bearer {limited('admin').token}"}
    public = {page.rule for page in PAGES if page.access == "anyone"} | {"/healthz", "/readyz", "/openapi.json"}
    declared = {each.serve for each in ENDPOINTS}

    for rule in app.url_map.iter_rules():
        is_public = rule.rule in public or rule.rule.startswith(("/docs/", "/static/"))
        if not is_public and app.view_functions[rule.endpoint] not in declared:
            path = filled(re.sub(r"<any\((\w+).*?>", r"\1", rule.rule), ours)
            for method in rule.methods - {"OPTIONS"}:
                response = client.open(path, method=method, headers=headers)
                assert response.status_code == 403 or (response.location or "").startswith("/sign-in"), rule


def test_every_input_that_points_elsewhere_has_a_check():
    def parts(kind):
        yield kind
        for each in get_args(kind):
            yield from parts(each)

    def pointers(model, prefix=""):
        for name, field in model.model_fields.items():
            kinds = [*parts(field.annotation), *field.metadata]
            if re.search(r"(^|_)(ids?|engine|definition)$", name) or get_args(ProcessKey)[-1] in kinds:
                yield prefix + name
            for kind in kinds:
                if isinstance(kind, type) and issubclass(kind, BaseModel):
                    yield from pointers(kind, f"{prefix}{name}.")

    models = {model for each in ENDPOINTS for model in (each.path_model, each.query, each.body) if model}
    found = {name for model in models for name in pointers(model)}

    assert {"follows", "process", "proposal_id"} <= found
    # The first is checked as `history`, and the second means nothing without `engine`.
    assert found - CHECKS.keys() == {"history.id", "variants.definition"}


def test_lists_hold_only_its_own(api, limited, ours, theirs):
    unused, admin = upload(api), limited("admin")
    uploaded = upload(admin)

    assert ids(admin, "/experiments") == {ours["experiment_id"]}
    assert ids(admin, "/histories") == {ours["history_id"], uploaded}
    assert ids(limited("viewer"), "/histories") == {ours["history_id"]}
    assert ids(api, "/histories") == {ours["history_id"], theirs["history_id"], uploaded, unused}
    admin.get(f"/histories/{unused}", status=403)


def test_a_new_experiment_builds_only_on_what_the_token_reaches(limited, ours, theirs):
    admin = limited("admin")

    for foreign in ({"follows": "claims"}, {"history": {"id": theirs["history_id"]}}, {"engine": "camunda"}):
        admin.post("/processes/review/experiments", experiment_body(**foreign), status=403)

    admin.create("review", follows="loans", history={"id": upload(admin)})


def test_what_does_not_exist_is_not_found(limited):
    for path in ("/experiments/9", "/proposals/9", "/histories/9", "/processes/loans/instances"):
        limited("viewer", path).get(path, status=404)


def test_the_command_limits_and_lists_a_token(api, settings, ours):
    def run(line):
        return CliRunner(env={"VARIANTRY_DATABASE_URL": settings.database_url}).invoke(cli, line)

    engine = api.using(run("token create team --role engine --process review --process loans").stdout.strip())

    engine.route("case", status=201)
    refused = engine.route("case", "claims", status=403)
    assert refused["detail"] == "The token is limited to loans, review, so it cannot use the process claims"
    assert api.get("/processes/claims/instances")["items"] == []
    assert run("token create blank --role engine --process ''").exit_code == 1
    assert run("token list").stdout.endswith("\tonly: loans, review\n")


def test_the_console_limits_and_lists_a_token(app, api, ours):
    owner = signed_in(app, "owner", "admin").open("/tokens")

    owner.press("Make token", {"name": "team", "processes": "loans/"}, status=422)
    assert "Must start with a letter" in owner.error_beside("processes")
    owner.press("Make token", {"processes": "loans, review"})

    assert owner.texts("//td[@data-label='Processes']") == ["loans review"]
    assert "“review” has no experiment yet" in owner.text
    assert "“loans” has no experiment yet" not in owner.text
    engine = api.using(owner.texts("//pre")[0])
    engine.route("case", status=201)
    engine.route("case", "claims", status=403)
