"""Where notices can go, as the operator configures it."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, HttpUrl, Secret, SecretStr, model_validator

# This is narrower than the standard, so that an address can hold nothing that a mail header would interpret.
_EMAIL_ADDRESS = re.compile(r"[\w+'&#-]+(\.[\w+'&#-]+)*@[a-z\d-]+(\.[a-z\d-]+)*", re.ASCII | re.IGNORECASE)

Format = Literal["json", "slack", "teams"]


def _email_address(text: str) -> str:
    if not _EMAIL_ADDRESS.fullmatch(text):
        raise ValueError(f"“{text[:60]}” is not an email address like name@example.com")
    return text


EmailAddress = Annotated[str, Field(max_length=254, examples=["name@example.com"]), AfterValidator(_email_address)]


class Webhook(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: Secret[HttpUrl]
    format: Format = "json"
    secret: SecretStr | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _can_be_verified(self) -> Self:
        if self.format == "json" and self.secret is None:
            raise ValueError('needs a secret to sign its messages with, unless its format is "slack" or "teams"')
        return self


class MailServer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    host: str = Field(min_length=1)
    port: int | None = Field(None, ge=1, le=65535)
    tls: Literal["starttls", "implicit", "none"] = "starttls"
    user: str | None = None
    password: SecretStr | None = None
    sender: EmailAddress

    @model_validator(mode="after")
    def _can_sign_in_safely(self) -> Self:
        if bool(self.user) != bool(self.password):
            raise ValueError("needs both user and password, or neither")
        if self.password and self.tls == "none":
            raise ValueError("cannot have a password without TLS, since it would be sent in clear")
        if self.password and not f"{self.user}{self.password.get_secret_value()}".isascii():
            raise ValueError("needs a user and a password of ASCII characters")
        return self
