import pytest
from pydantic import ValidationError

from app.cli.database import database_name
from config import Settings


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_plain_postgres_urls_use_psycopg(scheme):
    url = Settings(database_url=f"{scheme}://me:p%40ss@db/variantry").database_url

    assert url == "postgresql+psycopg://me:p%40ss@db/variantry"


def test_the_default_database_is_a_file_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VARIANTRY_DATABASE_URL", raising=False)

    assert Settings().database_url == f"sqlite:///{tmp_path}/variantry.db"


@pytest.mark.parametrize("url", ["sqlite://", "sqlite:///:memory:", "mysql://me:secret@db/x", "secret"])
def test_a_database_that_cannot_serve_is_refused_without_showing_its_password(url):
    with pytest.raises(ValidationError) as refusal:
        Settings(database_url=url)

    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("rest", ["me:p@secret@db/x", "me:p@ss/secret@db/x", "me:p@ss:secret@db/x", "me:secret/x"])
def test_a_password_that_would_be_taken_for_an_address_is_refused_and_not_shown(rest):
    with pytest.raises(ValidationError) as refusal:
        Settings(database_url=f"postgresql://{rest}")

    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("rest", "shown"),
    [
        ("me:secret@db/x", "me:***@db/x"),
        ("me@cloud:secret@db/x", "me%40cloud:***@db/x"),
        ("me@db/x?password=secret&sslpassword=secret&oauth_client_secret=secret", "me@db/x"),
        ("/x?host=db&password=p@secret", "/x?host=db"),
    ],
)
def test_a_database_is_named_without_its_secrets(rest, shown):
    assert database_name(Settings(database_url=f"postgresql://{rest}")) == f"postgresql+psycopg://{shown}"


@pytest.mark.parametrize(
    ("token", "cause"),
    [("x", "at least 16"), ("x" + " " * 20, "at least 16"), ("xé" * 10, "ASCII"), ("xx\n" * 10, "one line")],
)
def test_an_admin_token_that_is_short_or_could_never_match_is_refused(token, cause):
    with pytest.raises(ValidationError, match=cause):
        Settings(admin_token=token)


def test_a_line_break_at_the_end_of_a_setting_is_ignored(monkeypatch):
    monkeypatch.setenv("VARIANTRY_ADMIN_TOKEN", "a token from a file\r\n")
    monkeypatch.setenv("VARIANTRY_DATABASE_URL", "sqlite:////data/variantry.db\n")

    assert Settings().admin_token.get_secret_value() == "a token from a file"
    assert Settings().database_url == "sqlite:////data/variantry.db"
