"""The console's session cookie, CSRF token and security headers."""

from flask import Flask, Request, Response, current_app, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask_wtf.csrf import validate_csrf
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import BadRequest
from wtforms import ValidationError

from app.accounts.sessions import session_secret
from app.runtime import settings

_WITHOUT_SESSION = ("/api/", "/static/", "/healthz", "/readyz", "/metrics")
_POLICY = "default-src 'none'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
_POLICIES = {
    "console": _POLICY + "script-src 'self'; style-src 'self'; img-src 'self'",
    # Swagger UI starts from an inline script and styles its elements itself. It shows nothing that users wrote.
    "swagger_ui": _POLICY + "script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:",
}


class ForeignForm(BadRequest):
    """The form lacks this session's CSRF token."""

    description = "This form is out of date, so nothing was changed. Go back, reload and try again."


class ConsoleSessions(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        if request.path.startswith(_WITHOUT_SESSION):
            return None
        try:
            load_signing_key()
        except SQLAlchemyError:
            return None
        return super().open_session(app, request)

    def get_cookie_secure(self, app: Flask) -> bool:
        """Mark the cookie Secure under HTTPS.

        Trusting the header is safe: faking it only makes one's own cookie stricter.
        """
        by_proxy = request.headers.get("X-Forwarded-Proto", "").startswith("https")
        return request.is_secure or by_proxy or (settings().public_url or "").startswith("https:")


def protect(app: Flask) -> None:
    app.config.update(
        SESSION_COOKIE_NAME="variantry",
        SESSION_COOKIE_SAMESITE="Lax",
        WTF_CSRF_TIME_LIMIT=None,  # The token lasts as long as the session, so a slow reader loses no edits.
    )
    app.session_interface = ConsoleSessions()
    for name in _POLICIES:
        app.after_request_funcs.setdefault(name, []).append(add_headers)


def load_signing_key() -> None:
    current_app.secret_key = current_app.secret_key or session_secret()


def require_csrf_token() -> None:
    try:
        validate_csrf(request.form.get("csrf_token"))
    except ValidationError:
        raise ForeignForm from None


def add_headers(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICIES[request.blueprint or "console"]
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers.setdefault("Cache-Control", "no-store")
    return response
