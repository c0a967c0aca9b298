"""Signing in and out, and one's own password."""

import re
from ipaddress import ip_address

from flask import current_app, flash, redirect, request, session, url_for
from flask.typing import ResponseReturnValue

from app.accounts import known_browsers, password_links, sessions
from app.console.shared.forms import Form
from app.console.shared.pages import current_user, go_to, page

MARK_COOKIE = "variantry_browser"
_OWN_PAGE = re.compile(r"/(?!/)[\w/.?=&%+-]*", re.ASCII)


@page("GET POST /sign-in", "anyone")
def sign_in() -> ResponseReturnValue:
    form = Form()
    if form.is_sent:
        with form.checking():
            credentials, mark = form.parse(sessions.Credentials), request.cookies.get(MARK_COOKIE, "")
            return _enter(sessions.sign_in(credentials, _visitor_address(), mark))
    return form.render("accounts/sign_in.html")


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


def _enter(secret: str) -> ResponseReturnValue:
    session.clear()
    session["visit"] = secret
    wanted = request.args.get("next", "")
    response = redirect(wanted if _OWN_PAGE.fullmatch(wanted) else url_for(".overview"), 303)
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
