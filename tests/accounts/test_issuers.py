import pytest
from alembic import command
from click.testing import CliRunner
from sqlalchemy import text

from app.accounts.people import person_named, remove_person
from app.accounts.tokens import NewToken, create_token, digest
from app.cli.main import cli
from app.errors import Conflict
from app.server.factory import create_app
from config import Settings
from models import db, writing
from models.schema import alembic_config, migrate
from tests.console.visitors import new_link, signed_in
from tests.support.api import Api

ROLES = ("engine", "viewer", "admin")


def issue(person, prefix):
    """A token of each role and a link for a new admin, all made in the console."""
    made = {
        role: person.open("/tokens").press("Make token", {"name": f"{prefix}-{role}", "role": role}).texts("//pre")[0]
        for role in ROLES
    }
    made["link"] = person.open("/people").press("Add", {"name": f"{prefix}-guest", "role": "admin"}).texts("//pre")[0]
    return made


def working(app, made):
    def works(kind, secret):
        if kind == "link":
            return app.test_client().get(secret).status_code == 200
        return Api.in_process(app).using(secret).send("GET", "/experiments").status_code != 401

    return {kind for kind, secret in made.items() if works(kind, secret)}


def run(settings, line):
    return CliRunner(env={"VARIANTRY_DATABASE_URL": settings.database_url}).invoke(cli, line.split())


@pytest.fixture
def leaver(app):
    return signed_in(app, "leaver", "admin")


@pytest.fixture
def owner(app, leaver):
    """The first buttons on their page of people are those of the leaver."""
    return signed_in(app, "owner", "admin")


def test_what_a_removed_admin_issued_ends_at_once_except_engine_tokens(app, owner, leaver):
    theirs, others = issue(leaver, "x"), issue(owner, "y")
    from_the_command_line = {"link": new_link(app, "z", "admin")}
    assert working(app, theirs) == {*ROLES, "link"}

    owner.open("/people").press("Remove")

    assert working(app, theirs) == {"engine"}
    assert working(app, others) == {*ROLES, "link"}
    assert working(app, from_the_command_line) == {"link"}
    assert "Tokens revoked: x-admin, x-viewer. Tokens to review: x-engine." in owner.text


def test_an_admin_who_becomes_a_viewer_keeps_only_a_viewers_ways_in(app, owner, leaver):
    theirs = issue(leaver, "x")

    owner.open("/people").press("Make viewer")
    assert working(app, theirs) == {"engine", "viewer"}
    assert "leaver is no longer an admin" in owner.text

    owner.open("/people").press("Remove")
    assert working(app, theirs) == {"engine"}


@pytest.mark.parametrize(("answer", "left"), [("Keep", {"engine"}), ("Revoke", set())])
def test_a_review_in_the_console_keeps_or_revokes_a_token(app, owner, leaver, answer, left):
    theirs = issue(leaver, "x")
    owner.open("/people").press("Remove")
    assert owner.texts("//*[@id='review']//strong") == ["x-engine"]

    owner.press(answer)

    assert owner.texts("//*[@id='review']") == []
    assert working(app, theirs) == left


def test_the_commands_remove_an_admin_and_review_their_tokens(app, settings, owner, leaver):
    theirs = issue(leaver, "x")

    assert "variantry token review" in run(settings, "person remove leaver").stdout
    assert run(settings, "token review").stdout == "x-engine\tengine\tleaver was removed and may have a copy\n"
    run(settings, "token keep x-engine")

    assert run(settings, "token review").stdout == ""
    assert run(settings, "token list").stdout.count("issuer: leaver") == 3
    assert "is revoked" in run(settings, "token keep x-admin").stderr
    assert "only admin" in run(settings, "person remove owner").stderr
    assert working(app, theirs) == {"engine"}


def test_a_request_that_outlasts_its_admin_issues_nothing(app, owner):
    with app.app_context():
        remove_person(leaver_id := person_named("leaver").id)

        with pytest.raises(Conflict, match="no longer an admin"):
            create_token(NewToken(name="late", role="admin"), leaver_id)


def test_without_a_recorded_issuer_a_link_ends_with_any_admin_and_a_token_is_reviewed(empty_database_url):
    app = create_app(settings := Settings(database_url=empty_database_url))
    with app.app_context():
        with writing(migrating=True) as session:
            command.upgrade(alembic_config(session.connection()), "0001")
            for row in (
                "people (name, folded_name, role) VALUES ('guest', 'guest', 'viewer')",
                f"sign_in_links (digest, person_id, expires_at) VALUES ('{digest('code')}', 1, {2**52})",
                f"tokens (name, role, digest, created_at) VALUES ('old', 'admin', '{digest('vt_old')}', 0)",
            ):
                session.execute(text(f"INSERT INTO {row}"))
        migrate()
    stored = {"link": "/welcome?code=code", "admin": "vt_old"}
    for name, role in (("owner", "admin"), ("leaver", "admin"), ("auditor", "viewer")):
        signed_in(app, name, role)

    run(settings, "person remove auditor")
    assert (working(app, stored), run(settings, "token review").stdout) == ({"link", "admin"}, "")

    run(settings, "person remove leaver")
    assert working(app, stored) == {"admin"}
    assert run(settings, "token review").stdout.startswith("old\tadmin\t")
    with app.app_context():
        db.engine.dispose()
