"""The `@page` decorator, which declares a page's address and who may open it."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, cast

import structlog
from flask import Blueprint, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden
from werkzeug.routing import IntegerConverter, Map

from app.accounts.sessions import User, signed_in_user
from app.console.shared.security import load_signing_key, require_csrf_token
from app.runtime import settings
from models import db

type Access = Literal["anyone", "viewer", "admin"]

FORM_BYTES = 2 * 2**20  # This is enough to edit every probability of the largest experiment.

blueprint = Blueprint("console", "app.console", template_folder="templates", static_folder="static")


class Page(NamedTuple):
    methods: list[str]
    rule: str
    access: Access


PAGES: list[Page] = []


class IdConverter(IntegerConverter):
    def __init__(self, url_map: Map) -> None:
        super().__init__(url_map, max=2**31 - 1)


def page[View: Callable[..., ResponseReturnValue]](
    route: str, access: Access, max_bytes: int = FORM_BYTES
) -> Callable[[View], View]:
    """Declare a page, such as "GET POST /people"."""
    *methods, rule = route.split()

    def declare(view: View) -> View:
        def serve(**path: Any) -> ResponseReturnValue:
            load_signing_key()  # If the database is down, this makes the answer 503 rather than "please sign in".
            g.user = signed_in_user(session["visit"]) if "visit" in session else None
            if access != "anyone" and g.user is None:
                wanted = request.full_path.rstrip("?") if request.method == "GET" and request.path != "/" else None
                return go_to(".sign_in", next=wanted)
            if g.user:
                structlog.contextvars.bind_contextvars(actor=g.user.actor)
            if access == "admin" and not current_user().is_admin:
                raise Forbidden("Only an admin can do this. You are signed in as a viewer.")
            if request.method == "POST":
                request.max_content_length, request.max_form_memory_size = max_bytes, FORM_BYTES
                db.session.rollback()  # A body that stalls must not hold a connection to the database.
                require_csrf_token()
            return view(**path)

        PAGES.append(Page(methods, rule, access))
        blueprint.add_url_rule(rule, view.__name__, serve, methods=methods)
        return view

    return declare


def current_user() -> User:
    return cast(User, g.user)


def go_to(endpoint: str, **values: Any) -> ResponseReturnValue:
    return redirect(url_for(endpoint, **values), 303)


def own_address() -> str:
    """Return the service's address, for links and commands that are used outside the console."""
    return settings().public_url or request.url_root.rstrip("/")
