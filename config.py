"""The operator's settings, read from VARIANTRY_* environment variables. See docs/reference/configuration.md."""

from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from app.engines.settings import EngineSettings
from app.webhooks.settings import MailServer, Webhook

SHORTEST_ADMIN_TOKEN = 16  # Guesses at a token are not slowed down, so its length is its only defence.


class OidcSettings(BaseModel):
    """The OpenID Connect provider for single sign-on, and the groups there that get each role."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    issuer: str
    client_id: str = Field(min_length=1)
    client_secret: SecretStr = Field(min_length=1)
    admin_groups: list[str] = []
    viewer_groups: list[str] = []
    groups_claim: str = "groups"
    scope: str = "openid profile email"

    @field_validator("issuer")
    @classmethod
    def _is_safe_to_trust(cls, issuer: str) -> str:
        parts = urlsplit(issuer)
        is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        if not (is_local or (parts.scheme == "https" and parts.hostname)):
            raise ValueError("must be an address that starts with https://, unless the provider runs on localhost")
        if "/.well-known/" in parts.path:
            raise ValueError("must end before /.well-known/")
        return issuer

    @model_validator(mode="after")
    def _lets_someone_in(self) -> Self:
        if not (self.admin_groups or self.viewer_groups):
            raise ValueError("needs admin_groups or viewer_groups, since nobody gets in without a group")
        if "openid" not in self.scope.split():
            raise ValueError("scope must include openid")
        return self


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="VARIANTRY_",
        env_ignore_empty=True,
        hide_input_in_errors=True,
        str_strip_whitespace=True,  # A value that came from a file often ends in a line break.
    )

    database_url: str = Field("sqlite:///variantry.db", repr=False)
    admin_token: SecretStr | None = None
    learning_interval: float = Field(300, gt=0, le=30 * 86400)  # Seconds.
    public_url: str | None = None  # Where people reach the console.
    engines: dict[str, EngineSettings] = {}
    webhooks: dict[str, Webhook] = {}
    smtp: MailServer | None = None
    oidc: OidcSettings | None = None

    @field_validator("admin_token")
    @classmethod
    def _is_a_usable_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        text = token.get_secret_value()
        if len(text) < SHORTEST_ADMIN_TOKEN:
            raise ValueError(f"needs at least {SHORTEST_ADMIN_TOKEN} characters; make one with: openssl rand -hex 24")
        if not (text.isascii() and text.isprintable()):
            raise ValueError("must be one line of ASCII characters, because it is sent in a header")
        return token

    @field_validator("public_url")
    @classmethod
    def _is_an_address(cls, text: str | None) -> str | None:
        return text and str(HttpUrl(text)).rstrip("/")

    @field_validator("oidc")
    @classmethod
    def _has_an_address_to_return_to(cls, oidc: OidcSettings | None, info: ValidationInfo) -> OidcSettings | None:
        if oidc and not info.data.get("public_url"):
            raise ValueError("needs VARIANTRY_PUBLIC_URL, to which the provider sends people back")
        return oidc

    @field_validator("database_url")
    @classmethod
    def _spell_out_database(cls, text: str) -> str:
        try:
            url = make_url(text)
        except ArgumentError, ValueError:  # The second would quote a password that was taken for the port.
            raise ValueError("is not a database URL, such as postgresql://user:password@host/variantry") from None
        if url.get_backend_name() in ("postgres", "postgresql"):
            # The rest of such a password would be taken for the host or the database, and shown in errors.
            if text.count("@") > 1 and "@" in f"{url.host}{url.database}":
                raise ValueError("must have %40 in place of each @ in its password")
            url = url.set(drivername="postgresql+psycopg")
        elif url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
            # Flask-SQLAlchemy would put a relative path inside the installed package.
            url = url.set(database=str(Path(url.database).resolve()))
        else:
            raise ValueError("must name a SQLite file (sqlite:///variantry.db) or a PostgreSQL database")
        return url.render_as_string(hide_password=False)
