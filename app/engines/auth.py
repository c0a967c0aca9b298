"""Ways to sign in to an engine."""

import base64
import math
import threading
import time

import requests
from pydantic import BaseModel, Field, ValidationError

from app.engines.errors import EngineUnavailable
from app.engines.settings import EngineSettings

TOKEN_LIFE_USED = 0.9  # Renew early, so that a token does not expire on its way to the engine.


class Credentials:
    """Signs in with HTTP Basic, or not at all if there is no password."""

    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self._value = ""
        if settings.password:
            self._value = base64.b64encode(
                f"{settings.username}:{settings.password.get_secret_value()}".encode()
            ).decode()

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Basic {self._value}"} if self._value else {}

    def expire(self) -> bool:
        """Discard the credentials after a 401, and return whether another try would use new ones."""
        return False

    def hidden_in(self, text: str) -> str:
        """Mask the secrets in a text. Engines and proxies sometimes quote a request in their errors, which we show."""
        secrets = [
            secret.get_secret_value() for secret in (self._settings.password, self._settings.client_secret) if secret
        ]
        for secret in filter(None, (self._value, *secrets)):
            text = text.replace(secret, "***")
        return text


class _Token(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$")
    expires_in: float = 300


class ClientCredentials(Credentials):
    """OAuth's client-credentials grant. One token serves all threads until it is nearly out of date."""

    def __init__(self, settings: EngineSettings) -> None:
        super().__init__(settings)
        self._lock = threading.Lock()
        self._good_until = -math.inf

    def headers(self) -> dict[str, str]:
        # Without a limit, threads would queue up to time out one after another at a token service that hangs.
        if not self._lock.acquire(timeout=self._settings.timeout_seconds):
            raise EngineUnavailable(f"The token service at {self._settings.token_url} is slow to answer.")
        try:
            if time.monotonic() >= self._good_until:
                token = self._fetch()
                self._value = token.access_token
                self._good_until = time.monotonic() + TOKEN_LIFE_USED * token.expires_in
            return {"Authorization": f"Bearer {self._value}"}
        finally:
            self._lock.release()

    def expire(self) -> bool:
        self._good_until = -math.inf
        return True

    def _fetch(self) -> _Token:
        settings = self._settings
        assert settings.token_url and settings.client_secret
        form = {
            "grant_type": "client_credentials",
            "client_id": settings.client_id,
            "client_secret": settings.client_secret.get_secret_value(),
            "audience": settings.audience,
            "scope": settings.scope,
        }
        try:
            response = requests.post(settings.token_url, form, timeout=settings.timeout_seconds, allow_redirects=False)
        except requests.RequestException as error:
            raise EngineUnavailable(f"The token service at {settings.token_url} cannot be reached.") from error
        try:
            return _Token.model_validate_json(response.content)
        except ValidationError:
            # Not chained: the cause quotes the reply, which may hold a token.
            raise EngineUnavailable(
                f"The token service at {settings.token_url} gave no token (status {response.status_code}). "
                "Check client_id, client_secret and audience."
            ) from None


def credentials_for(settings: EngineSettings) -> Credentials:
    return ClientCredentials(settings) if settings.token_url else Credentials(settings)
