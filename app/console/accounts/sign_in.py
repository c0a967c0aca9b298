"""Signing in and out, and one's own password."""

import re
from ipaddress import ip_address

from flask import current_app, flash, g, make_response, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from app.accounts import known_browsers, password_links, sessions, single_sign_on
from app.console.accounts import provider
from app.console.shared.forms import WHOLE_FORM, Form
from app.console.shared.pages import current_user, go_to, own_address, page
from app.errors import Conflict, NotFound, Unavailable
from app.runtime import settings
from config import OidcSettings

MARK_COOKIE = "variantry_browser"
_OWN_PAGE = re.compile(r"/(?!/)[\w/.?=&%+-]*", re.ASCII)
_LONGEST_KEPT_ADDRESS = 500  # Several may share the cookie, which holds 4 kB.


@page("GET POST /sign-in", "anyone")
def sign_in() -> ResponseReturnValue:
    form = Form()
    if form.is_sent:
        with form.checking():
            credentials, mark = form.parse(sessions.Credentials), request.cookies.get(MARK_COOKIE, "")
            return _enter(sessions.sign_in(credentials, _visitor_address(), mark))
    response = make_response(form.render("accounts/sign_in.html", wanted=_wanted()))
    if session.get("renews") and settings().oidc and not g.user:
        # A redirect would not do. After a form or a script's request, the content security policy blocks it.
        response.headers["Refresh"] = f"0; url={url_for('.begin_single_sign_on', next=_wanted())}"
    return response


@page("GET /sso", "anyone")
def begin_single_sign_on() -> ResponseReturnValue:
    session.pop("renews", None)  # If this attempt fails, the sign-in page must stay in sight.
    wanted, callback = _wanted() or "", own_address() + url_for(".finish_single_sign_on")
    try:
        return redirect(
            provider.begin_sign_in(_oidc(), callback, wanted if len(wanted) < _LONGEST_KEPT_ADDRESS else "")
        )
    except Unavailable as error:
        return _refused(error.message, 503, wanted)


@page("GET /sso/callback", "anyone")
def finish_single_sign_on() -> ResponseReturnValue:
    oidc, wanted = _oidc(), provider.wanted_page()
    if wanted is None:
        if g.user:  # The browser went back, or another of its tabs was quicker.
            return go_to(".overview")
        return _refused(
            f"This sign-in is out of date, or began at an address other than {own_address()}. Try again.", 400
        )
    try:
        response = _open_session(single_sign_on.admit(provider.finish_sign_in(oidc), oidc), wanted)
    except single_sign_on.NotAdmitted as error:
        return _refused(error.message, 403, wanted)
    except (Conflict, Unavailable) as error:
        return _refused(error.message, 503, wanted)
    session["renews"] = True
    return response


@page(f"GET POST {password_links.LINK_PATH}", "anyone")
def welcome() -> ResponseReturnValue:
    form, code = Form(), request.args.get("code", "")
    person = password_links.invited_person(code)
    if form.is_sent:
        with form.checking():
            return _enter(password_links.use_link(code, form.parse(password_links.Welcome)))
    return form.render("accounts/welcome.html", person=person)


@page("POST /sign-out", "viewer")
def sign_out() -> ResponseReturnValue:
    sessions.sign_out(session["visit"])
    session.clear()
    return go_to(".sign_in")


@page("GET POST /account", "viewer")
def account() -> ResponseReturnValue:
    form = Form()
    if form.is_sent:
        with form.checking():
            response = _enter(sessions.change_password(current_user(), form.parse(sessions.PasswordChange)))
            flash("Your password is changed, and your other browsers are signed out.")
            return response
    return form.render("accounts/password.html")


def _oidc() -> OidcSettings:
    if (oidc := settings().oidc) is None:
        raise NotFound("Single sign-on is not set up here; see VARIANTRY_OIDC")
    return oidc


def _refused(reason: str, status: int, wanted: str = "") -> ResponseReturnValue:
    """Show why single sign-on failed, above the form for a password."""
    form = Form()
    form.refuse(WHOLE_FORM, reason)
    return render_template("accounts/sign_in.html", form=form, wanted=wanted or None), status


def _wanted() -> str | None:
    wanted = request.args.get("next", "")
    return wanted if _OWN_PAGE.fullmatch(wanted) else None


def _open_session(secret: str, wanted: str | None) -> Response:
    session.clear()
    session["visit"] = secret
    return redirect(wanted or url_for(".overview"), 303)


def _enter(secret: str) -> ResponseReturnValue:
    """Open the session of someone who has given their password, and mark their browser as known."""
    response = _open_session(secret, _wanted())
    if user := sessions.signed_in_user(secret):
        response.set_cookie(
            MARK_COOKIE,
            known_browsers.new_mark(user.id),
            known_browsers.MARK_LIFETIME,
            path=url_for(".sign_in"),
            secure=current_app.session_interface.get_cookie_secure(current_app),
            httponly=True,
            samesite="Strict",
        )
    return response


def _visitor_address() -> str:
    """Believe a proxy on a private network about who called it. A lie gains little, as all addresses share a limit."""
    peer = request.remote_addr or ""
    if peer and ip_address(peer).is_global:
        return peer
    return request.headers.get("X-Forwarded-For", peer).rpartition(",")[2].strip()
