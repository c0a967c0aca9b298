"""Talks to the OpenID Connect provider: the authorization code flow, with state, nonce and PKCE.

A sign-in that is under way is kept in the browser's signed cookie, so any node can finish it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
import structlog
from authlib.integrations.base_client.errors import InvalidIDTokenError, MismatchingIssuerError, OAuthError
from authlib.integrations.flask_client import FlaskIntegration, FlaskOAuth2App
from flask import request, session

from app.accounts.single_sign_on import Identity
from app.errors import Unavailable
from config import OidcSettings
from models import db

TIMEOUT_SECONDS = 5
# Waiting for the provider takes a request thread. This limit keeps a provider that hangs from starving routing.
_WAITING = threading.Semaphore(6)
_PENDING = FlaskIntegration("oidc")
_NAME_CLAIMS = ("email", "preferred_username", "name", "sub")
_CHECK_CLIENT = "Check client_id and client_secret in VARIANTRY_OIDC."
_ADVICE = {
    "access_denied": "The sign-in was cancelled, or the provider does not let you use this application.",
    "invalid_client": _CHECK_CLIENT,
    "unauthorized_client": _CHECK_CLIENT,
    "invalid_scope": "Check scope in VARIANTRY_OIDC.",
}

log = structlog.get_logger()


def begin_sign_in(oidc: OidcSettings, callback: str, wanted: str) -> str:
    """Return the provider's address to send the browser to. `wanted` is kept for when it comes back."""
    with _client(oidc) as client:
        pending = client.create_authorization_url(callback)
        client.save_authorize_data(redirect_uri=callback, wanted=wanted, **pending)
    return str(pending["url"])


def wanted_page() -> str | None:
    """Return what was kept for the sign-in that the provider answers, or None if this browser did not begin it."""
    pending = _PENDING.get_state_data(session, request.args.get("state"))
    return pending["wanted"] if pending else None


def finish_sign_in(oidc: OidcSettings) -> Identity:
    with _client(oidc) as client:
        token = client.authorize_access_token()
        if "id_token" not in token:
            raise InvalidIDTokenError(description="There was none")
        claims: dict[str, Any] = dict(token["userinfo"])
        # The standard lets a provider put a person's details in either place.
        if oidc.groups_claim not in claims and "userinfo_endpoint" in client.server_metadata:
            claims = client.userinfo(token=token) | claims
    name = next(str(claims[each]) for each in _NAME_CLAIMS if claims.get(each))
    return Identity(claims["iss"], str(claims["sub"]), name, _groups(claims.get(oidc.groups_claim)))


def _groups(claim: object) -> list[str] | None:
    if isinstance(claim, list):
        return [str(each) for each in claim]
    return [claim] if isinstance(claim, str) else None


@contextmanager
def _client(oidc: OidcSettings) -> Iterator[FlaskOAuth2App]:
    """Make a new client each time. Sign-ins are rare, and this way an outage or a new key is noticed at once."""
    db.session.rollback()
    if not _WAITING.acquire(blocking=False):
        raise Unavailable("Many people are waiting for the identity provider. Try again in a moment.")
    try:
        yield FlaskOAuth2App(
            _PENDING,
            _PENDING.name,
            issuer=oidc.issuer,
            server_metadata_url=f"{oidc.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_id=oidc.client_id,
            client_secret=oidc.client_secret.get_secret_value(),
            client_kwargs={"scope": oidc.scope, "code_challenge_method": "S256", "default_timeout": TIMEOUT_SECONDS},
        )
    except (OAuthError, requests.RequestException, ValueError) as error:
        log.warning("single_sign_on_failed", cause=str(error))
        raise Unavailable(f"Single sign-on did not work. {_cause(error)}") from error
    finally:
        _WAITING.release()


def _cause(error: Exception) -> str:
    match error:
        case MismatchingIssuerError():
            return "The provider calls itself by another address. Give issuer in VARIANTRY_OIDC exactly as it does."
        case InvalidIDTokenError():
            return f"The provider's ID token is not valid. {error.description or error.error}."
        case OAuthError():
            return f"The provider answered “{error.error}”. {_ADVICE.get(str(error.error), error.description or '')}"
        case requests.exceptions.SSLError():
            return "The secure connection failed. For your own certificate authority, set REQUESTS_CA_BUNDLE."
        case requests.HTTPError(response=requests.Response(status_code=status)) if status < 500:
            return f"The provider answered with status {status}. Check issuer in VARIANTRY_OIDC."
        case ValueError():
            return "The answer is not that of an OpenID Connect provider. Check issuer in VARIANTRY_OIDC."
    return "The provider cannot be reached. Try again later, or sign in with a password."
