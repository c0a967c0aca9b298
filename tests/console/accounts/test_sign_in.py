from contextlib import suppress
from datetime import timedelta

import pytest
from click.testing import CliRunner
from sqlalchemy import select, update
from werkzeug.security import generate_password_hash

from app.accounts import login_throttling
from app.accounts.login_throttling import Origin, count_attempt
from app.accounts.password_links import create_first_link
from app.cli.main import cli
from app.console.accounts.sign_in import MARK_COOKIE
from app.errors import InvalidInput
from app.runtime import now
from app.server.factory import create_app
from models import LoginSession, Person, SignInLink, db, writing
from tests.console.visitors import PASSWORD, Visitor, new_link, signed_in


def sign_in(app, name="owner", password=PASSWORD, url="/sign-in", status=200):
    return Visitor(app).open(url).press("Sign in", {"name": name, "password": password}, status)


def visitor_at(app, **environ):
    visitor = Visitor(app)
    visitor.client.environ_base |= environ
    return visitor


def attempt(visitor, password=PASSWORD, name="owner", status=200):
    return visitor.open("/sign-in").press("Sign in", {"name": name, "password": password}, status)


def guess_until_refused(visitor):
    for _ in range(5):
        assert "name or the password is wrong" in attempt(visitor, "a wrong guess", status=422).text
    assert "Too many wrong passwords" in attempt(visitor, status=422).text


@pytest.fixture
def stopped_clock(monkeypatch):
    moment = now()
    monkeypatch.setattr("app.accounts.sessions.now", lambda: moment)


def first_link(app):
    with app.app_context():
        return create_first_link("http://localhost")


def test_the_first_link_makes_one_admin_and_ends_every_other_first_link(app):
    link, from_another_node = first_link(app), first_link(app)
    late = Visitor(app).open(from_another_node)

    first = Visitor(app).open(link).press("Save", {"name": "owner", "password": PASSWORD})

    assert "API tokens" in first.text
    late.press("Save", {"name": "late", "password": PASSWORD}, status=404)
    Visitor(app).open(link, status=404)
    assert first_link(app) is None


def test_a_short_password_is_refused_and_the_link_still_works(app):
    visitor = Visitor(app).open(first_link(app)).press("Save", {"name": "owner", "password": "short"}, status=422)

    assert "at least 12" in visitor.error_beside("password")
    assert visitor.press("Save", {"password": PASSWORD}).path == "/"


def test_links_and_visits_expire(app, admin):
    link = new_link(app, "auditor", "viewer")

    with app.app_context(), writing() as session:
        for table in (SignInLink, LoginSession):
            session.execute(update(table).values(expires_at=now()))

    Visitor(app).open(link, status=404)
    assert admin.open("/").path == "/sign-in"


@pytest.mark.parametrize(
    ("wanted", "reached"), [("/people", "/people"), ("//elsewhere.invalid", "/"), ("/\\elsewhere.invalid", "/")]
)
def test_signing_in_leads_to_the_wanted_page_if_it_is_ours(app, admin, wanted, reached):
    assert sign_in(app, " OWNER ", url=f"/sign-in?next={wanted}").url == f"http://localhost{reached}"


@pytest.mark.parametrize("name", ["owner", "nobody"])
def test_guessing_is_slowed_whether_or_not_the_name_exists(app, admin, name, stopped_clock):
    for _ in range(5):
        assert "name or the password is wrong" in sign_in(app, name, "a wrong guess", status=422).text

    assert "Too many wrong passwords" in sign_in(app, name, status=422).text


def test_the_wait_doubles_with_each_guess(app):
    with app.app_context():
        start, origin = now(), Origin("10.0.0.1", is_known=False)
        for _ in range(5):
            count_attempt("owner", origin, start)
        count_attempt("owner", origin, start + timedelta(seconds=15))

        with pytest.raises(InvalidInput, match="Try again in 30 s"):
            count_attempt("Owner", origin, start + timedelta(seconds=15))


def test_guesses_never_keep_a_person_from_a_browser_that_they_have_used(app, admin, monkeypatch, stopped_clock):
    own = sign_in(app).press("Sign out")
    monkeypatch.setattr(login_throttling, "HOURLY_ATTEMPTS", 6)

    guess_until_refused(guesser := Visitor(app))

    assert attempt(own).path == "/"
    assert "Too many" in attempt(guesser, status=422).text
    assert own.open("/account").press("Change", {"current_password": PASSWORD, "password": "x" * 12}).path == "/"


@pytest.mark.parametrize("told_by", ["REMOTE_ADDR", "HTTP_X_FORWARDED_FOR"])
def test_guesses_from_one_address_do_not_hold_up_another(app, admin, told_by, stopped_clock):
    guess_until_refused(visitor_at(app, **{told_by: "10.0.0.1"}))

    assert attempt(visitor_at(app, **{told_by: "10.0.0.2"})).path == "/"


def test_many_addresses_share_an_hourly_limit_that_one_alone_cannot_reach(app):
    start = now()

    def is_let_in(name, address, seconds):
        with app.app_context(), suppress(InvalidInput):
            count_attempt(name, Origin(address, is_known=False), start + timedelta(seconds=seconds))
            return True
        return False

    assert sum(is_let_in("owner", f"10.0.0.{number}", 0) for number in range(40)) == 30
    assert is_let_in("owner", "10.0.1.1", 3600)
    assert sum(is_let_in("other", "10.0.0.1", seconds) for seconds in range(0, 3600, 15)) == 13


def test_a_known_browser_is_slowed_too_and_is_known_for_one_name_and_password_only(app, admin, stopped_clock):
    signed_in(app, "auditor", "viewer")
    with app.app_context(), writing() as session:
        another_hash = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
        session.execute(update(Person).filter_by(name="auditor").values(password_hash=another_hash))
    colleague, forger, slowed, outdated = sign_in(app, "auditor"), Visitor(app), sign_in(app), sign_in(app)
    forger.client.set_cookie(MARK_COOKIE, "é.0", path="/sign-in")
    guess_until_refused(Visitor(app))
    guess_until_refused(slowed)
    admin.open("/account").press("Change", {"current_password": PASSWORD, "password": "x" * 12})

    for visitor in (colleague, forger, outdated):
        assert "Too many" in attempt(visitor, "x" * 12, status=422).text


def test_a_cookie_works_on_another_node_until_signing_out(admin, settings):
    node = create_app(settings)
    elsewhere = Visitor(node)
    elsewhere.client.set_cookie("variantry", admin.client.get_cookie("variantry").value)
    assert elsewhere.open("/").path == "/"

    admin.press("Sign out")

    assert elsewhere.open("/").path == "/sign-in"
    with node.app_context():
        db.engine.dispose()


def test_a_new_password_signs_out_other_browsers(app, admin):
    other = sign_in(app)
    admin.open("/account").press("Change", {"current_password": "wrong", "password": "x" * 12}, status=422)
    assert "not your current" in admin.error_beside("current_password")

    admin.press("Change", {"current_password": PASSWORD, "password": "x" * 12})

    assert (admin.path, other.open("/").path, sign_in(app, password="x" * 12).path) == ("/", "/sign-in", "/")


def test_the_command_lets_a_locked_out_admin_back_in(app, admin, database_url):
    def run(*arguments):
        return CliRunner(env={"VARIANTRY_DATABASE_URL": database_url}).invoke(cli, ["person", *arguments])

    link = run("link", "owner", "--url", "http://localhost").stdout.strip()

    assert Visitor(app).open(link).press("Save", {"password": "x" * 12}).path == "/"
    assert admin.open("/").path == "/sign-in"
    assert "/welcome?code=" in run("add", "auditor", "--role", "viewer").stdout
    assert run("list").stdout == "auditor\tviewer\nowner\tadmin\n"
    assert "Nobody is named" in run("link", "nobody").stderr


def test_an_admin_adds_promotes_and_removes_a_person(app, admin):
    [link] = admin.open("/people").press("Add", {"name": "auditor"}).texts("//pre")
    auditor = Visitor(app).open(link).press("Save", {"password": PASSWORD})
    auditor.open("/people", status=403)
    assert "already" in admin.press("Add", {"name": "Auditor"}, status=422).error_beside("name")

    admin.press("Make admin")
    assert auditor.open("/people").path == "/people"

    admin.press("Remove")
    assert auditor.open("/").path == "/sign-in"


def test_the_last_admin_stays(app, admin):
    new_link(app, "never signed in", "admin")
    token = {"csrf_token": admin.value("csrf_token")}

    admin.open("/people/1/remove", "POST", 409, data=token)
    admin.open("/people/1/role", "POST", 409, data=token | {"role": "viewer"})


def test_a_token_is_shown_once_and_works_until_revoked(admin, api):
    [secret] = admin.open("/tokens").press("Make token", {"name": "bi", "role": "viewer"}).texts("//pre")
    api.using(secret).get("/experiments")

    assert secret not in admin.open("/tokens").text
    admin.press("Revoke")
    api.using(secret).get("/experiments", status=401)


def test_no_password_or_link_is_stored(app):
    Visitor(app).open(new_link(app, "owner", "admin")).press("Save", {"password": PASSWORD})
    code = new_link(app, "auditor", "viewer").partition("=")[2]

    with app.app_context():
        stored = repr([db.session.execute(select(table.__table__)).all() for table in (Person, SignInLink)])

    assert PASSWORD not in stored and code not in stored
