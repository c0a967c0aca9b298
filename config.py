"""The operator's settings, read from VARIANTRY_* environment variables. See docs/reference/configuration.md."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, Secret, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from app.engines.settings import EngineSettings


class Webhook(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: Secret[HttpUrl]
    secret: SecretStr = Field(min_length=1)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VARIANTRY_", env_ignore_empty=True, hide_input_in_errors=True)

    database_url: str = Field("sqlite:///variantry.db", repr=False)
    admin_token: SecretStr | None = None
    learning_interval: float = Field(300, gt=0, le=30 * 86400)  # Seconds.
    public_url: str | None = None  # Where people reach the console.
    engines: dict[str, EngineSettings] = {}
    webhooks: dict[str, Webhook] = {}

    @field_validator("public_url")
    @classmethod
    def _is_an_address(cls, text: str | None) -> str | None:
        return text and str(HttpUrl(text)).rstrip("/")

    @field_validator("database_url")
    @classmethod
    def _spell_out_database(cls, text: str) -> str:
        try:
            url = make_url(text)
        except ArgumentError:
            raise ValueError("is not a database URL, such as postgresql://user:password@host/variantry") from None
        if url.get_backend_name() in ("postgres", "postgresql"):
            url = url.set(drivername="postgresql+psycopg")
        elif url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
            # Flask-SQLAlchemy would put a relative path inside the installed package.
            url = url.set(database=str(Path(url.database).resolve()))
        else:
            raise ValueError("must name a SQLite file (sqlite:///variantry.db) or a PostgreSQL database")
        return url.render_as_string(hide_password=False)
