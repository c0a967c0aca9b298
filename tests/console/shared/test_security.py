import re

import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from app.console.shared.pages import PAGES
from app.server.factory import create_app
from config import Settings
from models import db
from tests.console.visitors import Visitor, learned_experiment

MARKUP = '<img src=x id="injected">\'{{7*7}}'
ADMIN_PAGES = ("/people", "/tokens", "/experiments/new", "/experiments/1/stop", "/experiments/1/delete")


def requests():
    for page in PAGES:
        path = re.sub(r"<any\((\w+).*?>", r"\1", re.sub(r"<id:\w+>", "1", page.rule)).replace("<kind>", "audit")
        yield from ((method, path) for method in page.methods)


def test_only_signing_in_is_open_to_strangers(app):
    answers = {path: app.test_client().open(path, method=method) for method, path in requests()}

    assert {path for path, answer in answers.items() if not (answer.location or "").startswith("/sign-in")} == {
        "/sign-in",
        "/sso",
        "/sso/callback",
        "/welcome",
    }


def test_a_viewer_can_change_nothing_but_their_own_account(viewer, api):
    api.create()
    token = {"csrf_token": viewer.value("csrf_token")}
    posts = [path for method, path in requests() if method == "POST" and path != "/sign-out"]

    admitted = {path for path in posts if viewer.client.post(path, data=token).status_code != 403}

    assert admitted == {"/sign-in", "/welcome", "/account"}
    for path in ADMIN_PAGES:
        viewer.open(path, status=403)
    assert viewer.open("/proposals/1").texts("//main//button[@name='action'][text()]") == []


def test_every_form_needs_the_csrf_token_of_its_own_visit(admin, viewer, api):
    experiment = api.create()

    for data in ({}, {"csrf_token": viewer.value("csrf_token")}):
        assert {admin.client.post(path, data=data).status_code for m, path in requests() if m == "POST"} == {400}

    assert api.get(f"/experiments/{experiment}")["state"] == "running"


@pytest.mark.parametrize(
    ("headers", "public_url", "is_secure"),
    [({}, None, False), ({"X-Forwarded-Proto": "https"}, None, True), ({}, "https://variantry.invalid", True)],
)
def test_the_cookie_is_secure_wherever_there_is_tls(app, settings, headers, public_url, is_secure):
    settings.public_url = public_url

    cookie = app.test_client().get("/sign-in", headers=headers).headers["Set-Cookie"]

    assert ("; Secure" in cookie, "HttpOnly" in cookie, "SameSite=Lax" in cookie) == (is_secure, True, True)


def test_pages_allow_no_inline_code_and_are_not_cached(admin):
    for path, status in (("/", 200), ("/experiments/9", 404), ("/nowhere", 404)):
        headers = admin.open(path, status=status, headers={"Accept": "text/html"}).response.headers

        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert headers["Cache-Control"] == "no-store"


def test_the_api_keeps_its_own_errors_and_sets_no_cookie(admin):
    response = admin.client.get("/api/v1/experiments", headers={"Accept": "text/html"})

    assert (response.status_code, response.mimetype) == (401, "application/problem+json")
    assert "Set-Cookie" not in response.headers
    assert admin.client.get("/api/v1/nowhere", headers={"Accept": "text/html"}).mimetype == response.mimetype


def test_losing_the_database_is_a_page_that_asks_to_retry(app, admin):
    def fail(*_):
        raise OperationalError("", {}, Exception("away"))

    with app.app_context():
        event.listen(db.engine, "before_cursor_execute", fail)

    assert "try again" in admin.open("/", status=503).text
    assert admin.response.retry_after


def test_a_worker_that_never_reached_the_database_answers_the_same(tmp_path):
    app = create_app(Settings(database_url=f"sqlite:///{tmp_path}/missing/variantry.db"))

    assert "try again" in Visitor(app).open("/sign-in", status=503).text


def test_markup_in_any_name_stays_text(admin, api):
    variants = [{"key": "old"}, {"key": "new"}, {"key": MARKUP}]
    context = {"customer": {"values": ["public", "gov", MARKUP]}}
    experiment = learned_experiment(api, name=MARKUP, variants=variants, context=context)
    api.route(MARKUP, context={"customer": MARKUP + "!"})
    api.post(f"/proposals/{api.proposal(experiment)['id']}/reject", {"comment": MARKUP})
    api.learn(experiment, 1000)
    tabs = ("", "/instances", "/activity/audit", "/setup", "/report", "/stop")

    for path in ("/", "/proposals/2", "/proposals/3", *(f"/experiments/{experiment}{tab}" for tab in tabs)):
        assert MARKUP in admin.open(path).text
        assert not admin.page.xpath("//*[@id='injected'] | //*[@style] | //script[not(@src)]")
