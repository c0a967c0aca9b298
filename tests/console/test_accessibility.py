"""Every page in a real browser: by keyboard, at phone width, and under axe-core in both themes."""

import threading
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect
from werkzeug.serving import make_server

from app.accounts.single_sign_on import SESSION_LIFETIME
from app.engines.settings import EngineSettings
from app.runtime import now
from config import OidcSettings
from tests.console import site
from tests.console.provider import running_provider
from tests.console.visitors import new_link
from tests.engines.fakes import FAKES

PHONE, DESKTOP = {"width": 320, "height": 640}, {"width": 1280, "height": 800}
ONLY_REDIRECT = {"console.begin_single_sign_on", "console.finish_single_sign_on"}


@pytest.fixture
def page(app, browser, settings):
    """The service runs in this process, which is quicker to start."""
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    settings.public_url = f"http://127.0.0.1:{server.server_port}"
    page = browser.new_page(base_url=settings.public_url)
    yield page
    server.shutdown()


@pytest.fixture
def fake(settings):
    with FAKES["camunda7"]() as fake:
        settings.engines = {"main": EngineSettings(**fake.settings())}
        yield fake


def axe_and_layout(page, html):
    return page.evaluate("(html) => show(html).then(violations)", html)


def keyboard(page):
    stops = page.evaluate("watchFocus()")
    for pressed in range(1, 3 * stops + 1):  # A date has several stops.
        page.keyboard.press("Tab")
        if pressed >= stops and not page.evaluate("unreached()"):
            break
    return page.evaluate("unreached()")


def test_every_page_is_accessible(app, api, admin, fake, page, settings):
    """Width decides the layout and the theme only the colours, so two looks stand for all four combinations."""
    site.fill(api, fake)
    settings.oidc = OidcSettings(issuer=fake.url, client_id="a", client_secret="b", admin_groups=["owners"])
    pages = {
        "a new token": admin.open("/tokens").press("Make token", {"name": "a", "processes": "loans"}).response.text,
        "a refused form": admin.press("Make token", {"name": "a"}, status=422).response.text,
        "an error": admin.open("/experiments/99", status=404).response.text,
    }
    invitation = new_link(app, "newcomer", "viewer").removeprefix(settings.public_url)
    found, missed = site.pages(app, admin.client, invitation)
    assert missed == ONLY_REDIRECT, "Give these pages something to show in tests/console/site.py"
    pages |= found
    page.goto("/sign-in")
    page.evaluate(AXE_SCRIPT)
    page.evaluate(Path(__file__).with_name("accessibility.js").read_text())

    page.set_viewport_size(DESKTOP)
    page.emulate_media(color_scheme="light")
    faults = [f"{name}, wide and light: {each}" for name, html in pages.items() for each in axe_and_layout(page, html)]
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    for name, html in pages.items():
        faults += [f"{name}, narrow and dark: {each}" for each in axe_and_layout(page, html) + keyboard(page)]

    assert not faults, "\n".join(faults)


def test_the_theme_follows_the_system_but_print_stays_light(page):
    def is_dark(**media):
        page.emulate_media(**media)
        red = page.evaluate("getComputedStyle(document.querySelector('.card')).backgroundColor.match(/\\d+/)[0]")
        return int(red) < 128

    page.goto("/sign-in")

    assert not is_dark(color_scheme="light")
    assert is_dark(color_scheme="dark")
    assert not is_dark(color_scheme="dark", media="print")


def test_single_sign_on_works_by_keyboard_and_renews_itself_after_a_form(page, settings, monkeypatch):
    """Only a browser enforces the content security policy, which lets no form lead to the provider."""

    def answer_provider():
        page.get_by_label("Subject").fill("u1")
        page.keyboard.press("Enter")
        page.wait_for_url("/tokens")

    page.route(
        lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort()
    )  # The provider's styles.
    with running_provider() as provider:
        settings.oidc = OidcSettings(**provider.settings_for(settings.public_url))
        provider.set_user("u1", email="owner@example.com", groups=["owners"])
        page.goto("/tokens")
        expect(page.get_by_role("link", name="company account")).to_be_focused()
        page.keyboard.press("Enter")
        answer_provider()

        monkeypatch.setattr("app.accounts.sessions.now", lambda: now() + SESSION_LIFETIME)
        page.get_by_label("Name").fill("half done")
        page.keyboard.press("Enter")
        answer_provider()

    expect(page.get_by_label("Name")).to_have_value("half done")
