"""Who gets in where. A new route fails here until it is listed."""

import re

from app.accounts.tokens import NewToken, create_token
from tests.console.visitors import signed_in

ROLES = ("engine", "viewer", "admin")
EVERYONE = {"nobody", "wrong token", *(f"{role} token" for role in ROLES), "viewer person", "admin person"}
STATED = [
    (
        EVERYONE,
        "",
        """GET /healthz, GET /readyz, GET /openapi.json, GET /docs/, GET /docs/*, GET /static/*,
        GET POST /sign-in, GET POST /welcome, GET /sso, GET /sso/callback""",
    ),
    ({"viewer token", "admin token"}, "", "GET /metrics"),
    (
        {"engine token", "admin token"},
        "/api/v1",
        """POST /processes/*/instances, POST /processes/*/instances/bulk,
        POST /processes/*/completions, POST /processes/*/completions/bulk""",
    ),
    (
        {"viewer token", "admin token"},
        "/api/v1",
        """GET /processes/*/experiments, GET /processes/*/instances, GET /engines, GET /histories, GET /histories/*,
        GET /experiments, GET /experiments/*, GET /experiments/*/audit, GET /experiments/*/batch-policies,
        GET /experiments/*/bpmn, GET /experiments/*/engine, GET /experiments/*/engine-starts,
        GET /experiments/*/wrapper, GET /experiments/*/diagram, GET /experiments/*/diagrams,
        GET /experiments/*/corrections,
        GET /experiments/*/recipients,
        GET /experiments/*/exports/*, GET /experiments/*/learning-runs, GET /experiments/*/proposal,
        GET /experiments/*/proposals, GET /experiments/*/webhook-deliveries,
        GET /proposals/*, POST /proposals/*/what-if""",
    ),
    (
        {"admin token"},
        "/api/v1",
        """POST /processes/*/experiments, DELETE /processes/*/instances, POST /histories, DELETE /histories/*,
        POST /engines/*/check, POST /engines/*/histories, POST /experiments/*/histories,
        PATCH DELETE /experiments/*, DELETE /experiments/*/instances, PUT /experiments/*/bpmn,
        POST /experiments/*/cool-off, POST /experiments/*/resume, POST /experiments/*/stop,
        POST /experiments/*/decision, POST /experiments/*/learning-runs, POST /experiments/*/engine-starts/send-again,
        POST /experiments/*/variants, POST /experiments/*/variants/*/retire, POST /experiments/*/rollback,
        PUT DELETE /experiments/*/diagram, POST /experiments/*/diagram/fetch,
        PATCH /processes/*/instances, PATCH /processes/*/instances/bulk, PATCH /experiments/*/instances,
        POST /experiments/*/corrections/*/undo, PUT /experiments/*/recipients, POST /experiments/*/test-notice,
        POST /proposals/*/approve, POST /proposals/*/reject""",
    ),
    (
        {"viewer person", "admin person"},
        "",
        """GET /, GET POST /account, POST /sign-out, GET /engines, GET /proposals/*,
        GET /experiments/*, GET /experiments/*/activity/*, GET /experiments/*/engine, GET /experiments/*/engine/bpmn,
        GET /experiments/*/engine/wrapper, GET /experiments/*/diagrams, GET /experiments/*/diagrams/file,
        GET /experiments/*/instance, GET /experiments/*/corrections,
        GET /experiments/*/exports/*, GET /experiments/*/instances, GET /experiments/*/report,
        GET /experiments/*/notices, GET /experiments/*/setup""",
    ),
    (
        {"admin person"},
        "",
        """POST /demo, POST /engines/check, POST /proposals/*, GET POST /tokens, POST /tokens/revoke,
        POST /tokens/keep, GET /histories, POST /histories/*/delete,
        GET POST /experiments/new, GET POST /experiments/new/details, POST /experiments/new/from-engine,
        GET POST /experiments/*/follow-up, GET POST /experiments/*/follow-up/details,
        POST /experiments/*/follow-up/history,
        GET POST /experiments/*/*, GET POST /experiments/*/delete, POST /experiments/*/learn,
        POST /experiments/*/setup, POST /experiments/*/engine, POST /experiments/*/engine/send-again,
        POST /experiments/*/diagrams, POST /experiments/*/diagrams/fetch, POST /experiments/*/diagrams/remove,
        POST /experiments/*/instance, GET POST /experiments/*/corrections/new, POST /experiments/*/corrections/*/undo,
        POST /experiments/*/notices, POST /experiments/*/notices/test,
        GET POST /experiments/*/variants, GET POST /experiments/*/retire,
        GET POST /people, POST /people/*/link, POST /people/*/role, POST /people/*/remove""",
    ),
]


def test_each_route_admits_exactly_the_stated_callers(app):
    with app.app_context():
        tokens = {f"{role} token": create_token(NewToken(name=role, role=role)) for role in ROLES}
    callers = {
        name: (app.test_client(), {"Authorization": f"Bearer {token}"})
        for name, token in (tokens | {"wrong token": "vt_wrong"}).items()
    }
    callers["nobody"] = app.test_client(), {}
    callers |= {f"{role} person": (signed_in(app, role, role).client, {}) for role in ("viewer", "admin")}

    def admits(caller, method, path):
        """Nothing changes: no such thing exists, and no form has its CSRF token."""
        client, headers = callers[caller]
        with client.open(path, method=method, headers=headers) as response:
            assert response.status_code not in (405, 500), (caller, method, path)
            return response.status_code not in (401, 403) and not (response.location or "").startswith("/sign-in")

    found = {}
    for rule in app.url_map.iter_rules():
        path = re.sub("<.*?>", "99", re.sub(r"<any\((\w+).*?>", r"\1", rule.rule))
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            route = method, re.sub("<.*?>", "*", rule.rule)
            assert route not in found
            found[route] = {caller for caller in callers if admits(caller, method, path)}

    assert found == {
        (method, prefix + path): admitted
        for admitted, prefix, routes in STATED
        for *methods, path in map(str.split, routes.split(","))
        for method in methods
    }
