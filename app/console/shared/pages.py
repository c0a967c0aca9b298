"""The `@page` decorator, which declares a page's address and who may open it."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple, cast
from urllib.parse import urlsplit

import structlog
from flask import Blueprint, current_app, flash, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import Forbidden
from werkzeug.routing import IntegerConverter, Map

from app.accounts.sessions import User, signed_in_user
from app.console.shared.drafts import INTERRUPTED, keep_draft, take_draft
from app.console.shared.repeats import answer_once
from app.console.shared.security import ForeignForm, load_signing_key
from app.console.shared.staleness import SEEN, StaleForm, check_freshness, is_about_an_experiment, page_process_id
from app.errors import Conflict, NotFound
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
    route: str, access: Access, max_bytes: int = FORM_BYTES, *, is_file: bool = False
) -> Callable[[View], View]:
    """Declare a page, such as "GET POST /people".

    If it `is_file`, signing in leads back to the page that links to it.
    """
    *methods, rule = route.split()

    def declare(view: View) -> View:
        def serve(**path: Any) -> ResponseReturnValue:
            load_signing_key()  # If the database is down, this makes the answer 503 rather than "please sign in".
            g.user = signed_in_user(session["visit"]) if "visit" in session else None
            if g.user:
                structlog.contextvars.bind_contextvars(actor=g.user.actor)
                if session.get("person") != g.user.id:
                    session["person"] = g.user.id  # This says whose draft a form is, once the sign-in has expired.
                if access == "admin" and not g.user.is_admin:
                    raise Forbidden("Only an admin can do this. You are signed in as a viewer.")
            if request.method == "POST":
                return _receive(partial(view, **path), access, max_bytes)
            if access != "anyone":
                if g.user is None:
                    return _ask_to_sign_in(_referring_page() if is_file else request.full_path.rstrip("?"))
                g.draft = take_draft(g.user.id)
                check_freshness()
            return view(**path)

        PAGES.append(Page(methods, rule, access))
        blueprint.add_url_rule(rule, view.__name__, serve, methods=methods)
        return view

    return declare


class _SignedOut(Exception):
    """A form came from a browser whose sign-in has ended."""


def _receive(view: Callable[[], ResponseReturnValue], access: Access, max_bytes: int) -> ResponseReturnValue:
    """Do what a form asks, once. If it is out of date, go back to its page with what was typed."""
    is_signed_out = access != "anyone" and g.user is None
    if is_signed_out and ("person" not in session or (request.content_length or 0) > FORM_BYTES):
        return _ask_to_sign_in(_form_page())
    request.max_content_length = max_bytes if g.user else FORM_BYTES
    request.max_form_memory_size = FORM_BYTES
    db.session.rollback()  # A body that stalls must not hold a connection to the database.

    def act() -> ResponseReturnValue:
        if is_signed_out:
            raise _SignedOut
        check_freshness()
        return view()

    try:
        return answer_once(act)
    except StaleForm:
        _keep_input(MultiDict((name, text) for name, text in request.form.items(multi=True) if name != SEEN))
    except (_SignedOut, ForeignForm) as error:
        # Signing in again in another tab changes the CSRF token. No other site can name one of our pages as referrer.
        is_ours = isinstance(error, _SignedOut) or _referring_page()
        if is_ours and "person" in session:
            _keep_input(MultiDict([*request.form.items(multi=True), (INTERRUPTED, "yes")]))
        if is_signed_out:
            return _ask_to_sign_in(_form_page())
        if not (is_ours and g.user):
            raise
        if not _can_be_opened(request.path):
            flash("Nothing was done, because your sign-in had ended. Please try again.", "warning")
    except (Conflict, NotFound) as error:
        if not (g.user and _referring_page()):
            raise
        flash(f"Nothing was done. {error.message}.", "warning")
        if is_about_an_experiment() and page_process_id() is None:
            return go_to(".overview")
    return redirect(_form_page() or url_for(".overview"), 303)


def _keep_input(inputs: MultiDict[str, str]) -> None:
    if _can_be_opened(request.path):
        keep_draft(session["person"], inputs)


def _form_page() -> str | None:
    """Return the address of the page that shows the form which was sent."""
    return request.full_path.rstrip("?") if _can_be_opened(request.path) else _referring_page()


def _referring_page() -> str | None:
    referrer, own_hosts = urlsplit(request.referrer or ""), (request.host, urlsplit(own_address()).netloc)
    if referrer.netloc not in own_hosts or referrer.path.startswith("//") or not _can_be_opened(referrer.path):
        return None
    return f"{referrer.path}?{referrer.query}".rstrip("?")


def _can_be_opened(path: str) -> bool:
    return current_app.url_map.bind("").test(path, "GET")


def _ask_to_sign_in(wanted: str | None) -> ResponseReturnValue:
    return go_to(".sign_in", next=None if wanted == "/" else wanted)


def current_user() -> User:
    return cast(User, g.user)


def go_to(endpoint: str, **values: Any) -> ResponseReturnValue:
    return redirect(url_for(endpoint, **values), 303)


def own_address() -> str:
    """Return the service's address, for links and commands that are used outside the console."""
    return settings().public_url or request.url_root.rstrip("/")
