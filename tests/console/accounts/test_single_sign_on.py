"""Single sign-on against a real provider."""

import json
import socket
from base64 import urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from pydantic import SecretStr, ValidationError

from app.accounts.password_links import create_first_link, create_link
from app.accounts.people import RoleChange, change_role, list_people, remove_person
from app.accounts.single_sign_on import SESSION_LIFETIME
from app.errors import Conflict
from app.runtime import now
from app.server.factory import create_app
from config import OidcSettings, Settings
from models import db
from tests.console.provider import running_provider
from tests.console.visitors import PASSWORD, Visitor

ADDRESS = "http://localhost"
SOME_SETTINGS = {"issuer": "https://id.invalid", "client_id": "a", "client_secret": "hidden", "admin_groups": ["b"]}


@pytest.fixture(scope="module")
def shared_provider():
    with running_provider() as provider:
        yield provider


@pytest.fixture
def provider(shared_provider, settings):
    settings.public_url, settings.oidc = ADDRESS, OidcSettings(**shared_provider.settings_for(ADDRESS))
    shared_provider.set_user("u1", email="owner@example.com", groups=["owners"])
    return shared_provider


@pytest.fixture
def on_the_wire(monkeypatch):
    """Rewrite the provider's JSON at one path, and return the requests that go there."""

    def tap(path, rewrite=dict):
        send, sent = requests.Session.send, []

        def tapped(session, request, **options):
            response = send(session, request, **options)
            if request.path_url == path:
                sent.append(request)
                response._content = json.dumps(rewrite(response.json())).encode()
            return response

        monkeypatch.setattr(requests.Session, "send", tapped)
        return sent

    return tap


def sent_to_provider(visitor, wanted="/"):
    [link] = visitor.open(wanted).page.xpath("//a[contains(., 'company account')]/@href")
    return visitor.client.get(link).location


def answer_to(address, **form):
    return requests.post(address, form or {"sub": "u1"}, allow_redirects=False).headers["Location"]


def sign_on(app, subject="u1", wanted="/", status=200):
    visitor = Visitor(app)
    return visitor.open(answer_to(sent_to_provider(visitor, wanted), sub=subject), status=status)


def people(app):
    with app.app_context():
        return {person.name: person.role for person in list_people()}


def admin_token(owner):
    return owner.open("/tokens").press("Make token", {"name": "script", "role": "admin"}).texts("//pre")[0]


@pytest.mark.parametrize(
    ("groups", "role"), [(["staff", "analysts"], "viewer"), (["auditors", "owners"], "admin"), ("owners", "admin")]
)
def test_groups_give_a_role_and_the_wanted_page_opens(app, provider, groups, role):
    provider.set_user("u1", email="a@example.com", groups=groups)

    visitor = sign_on(app, wanted="/account?from=mail")

    assert visitor.url == f"{ADDRESS}/account?from=mail"
    assert f"a@example.com, with the {role} role" in visitor.text
    assert "Change your password" not in visitor.text


def test_the_wanted_page_cannot_be_another_site(app, provider):
    visitor = Visitor(app)
    callback = answer_to(visitor.client.get("/sso?next=//elsewhere.invalid").location)

    assert visitor.client.get(callback).location == "/"


def test_another_claim_can_hold_the_groups_and_be_in_the_user_info_alone(app, provider, settings, on_the_wire):
    settings.oidc.groups_claim = "roles"
    on_the_wire("/userinfo", lambda claims: claims | {"roles": ["auditors"]})

    sign_on(app)

    assert people(app) == {"owner@example.com": "viewer"}


@pytest.mark.parametrize("claims", [{"groups": ["staff", "Owners"]}, {"groups": []}, {"groups": "co-owners"}, {}])
def test_without_a_mapped_group_nobody_gets_in(app, provider, claims):
    provider.set_user("u1", email="a@example.com", **claims)

    visitor = sign_on(app, status=403)

    assert "a@example.com, but are in no group" in visitor.text
    assert ("send the claim “groups”" in visitor.text) == (not claims)
    assert (visitor.open("/").path, people(app)) == ("/sign-in", {})


def test_only_the_issuer_and_subject_say_who_someone_is(app, provider, settings, admin):
    for subject, name in (("u1", "OWNER"), ("u2", "owner\n"), ("u1", "renamed")):
        provider.set_user(subject, email=name, groups=["auditors"])
        sign_on(app, subject)
    settings.oidc.issuer = provider.issuer.replace("127.0.0.1", "localhost")  # It names itself as it is called.
    provider.set_user("u1", name="newcomer", groups=["owners"])
    sign_on(app)

    assert people(app) == {"owner": "admin", "OWNER (2)": "viewer", "owner (3)": "viewer", "newcomer": "admin"}


@pytest.mark.parametrize(
    ("claims", "status", "left", "token_status"),
    [
        ({"groups": ["auditors"]}, 200, {"owner@example.com": "viewer"}, 401),
        ({"groups": ["staff"]}, 403, {}, 401),
        ({}, 403, {"owner@example.com": "admin"}, 200),
    ],
    ids=["lowered", "withdrawn", "not sent"],
)
def test_a_changed_role_reaches_other_browsers_and_tokens(app, api, provider, claims, status, left, token_status):
    earlier = sign_on(app)
    token = admin_token(earlier)
    provider.set_user("u1", **claims)

    sign_on(app, status=status)

    assert earlier.client.get("/people").status_code == (403 if status == 200 else 303)
    assert people(app) == left
    api.using(token).get("/experiments", status=token_status)


def test_a_session_is_short_and_tries_once_to_renew_itself(app, provider, monkeypatch):
    visitor = sign_on(app)
    monkeypatch.setattr("app.accounts.sessions.now", lambda: now() + SESSION_LIFETIME)

    assert visitor.open("/people").response.headers["Refresh"] == "0; url=/sso?next=/people"
    address = visitor.client.get("/sso?next=/people").location
    assert "Refresh" not in visitor.open("/sign-in").response.headers
    assert visitor.open(answer_to(address)).path == "/people"
    assert "Refresh" not in visitor.press("Sign out").response.headers


def test_the_providers_people_get_no_password_or_role_here_and_a_local_admin_stays(app, provider, request):
    sign_on(app)
    with app.app_context():
        assert create_first_link(ADDRESS)
    request.getfixturevalue("admin")

    with app.app_context():
        for attempt in (lambda: create_link(1, ADDRESS), lambda: change_role(1, RoleChange(role="viewer"))):
            with pytest.raises(Conflict, match="uses single sign-on"):
                attempt()
        with pytest.raises(Conflict, match="with a password"):
            remove_person(2)


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(app, provider):
    asker, other = Visitor(app), Visitor(app)
    callback = answer_to(sent_to_provider(asker))
    sent_to_provider(other)

    assert "out of date" in other.open(callback, status=400).text
    assert asker.open(callback).path == "/"
    asker.press("Sign out").open(callback, status=400)


def test_the_code_is_bound_to_a_secret_of_this_sign_in(app, provider, on_the_wire):
    """The provider does not check PKCE itself."""
    visitor, sent = Visitor(app), on_the_wire("/oauth2/token")
    address = sent_to_provider(visitor)

    visitor.open(answer_to(address))

    asked, verifier = dict(parse_qsl(urlsplit(address).query)), dict(parse_qsl(sent[0].body))["code_verifier"]
    assert asked["code_challenge_method"] == "S256"
    assert asked["code_challenge"] == urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=")


def test_an_id_token_with_another_nonce_is_refused(app, provider):
    visitor = Visitor(app)
    callback = answer_to(sent_to_provider(visitor).replace("nonce=", "nonce=other"))

    assert "nonce" in visitor.open(callback, status=503).text
    assert people(app) == {}


@pytest.mark.parametrize("change", [lambda token: {"id_token": token[:-8] + "AAAAAAAA"}, lambda token: {}])
def test_a_damaged_or_missing_id_token_is_refused(app, provider, on_the_wire, change):
    on_the_wire("/oauth2/token", lambda answer: change(answer.pop("id_token")) | answer)

    assert "ID token is not valid" in sign_on(app, status=503).text
    assert people(app) == {}


def test_another_node_finishes_the_sign_in(app, provider, settings):
    here, node = Visitor(app), create_app(settings)
    callback, there = answer_to(sent_to_provider(here, "/tokens")), node.test_client()
    there.set_cookie("variantry", here.client.get_cookie("variantry").value)

    assert there.get(callback).location == "/tokens"
    with node.app_context():
        db.engine.dispose()


def test_a_password_works_while_the_provider_hangs(app, provider, settings, admin, monkeypatch):
    monkeypatch.setattr("app.console.accounts.provider.TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.oidc.issuer = f"http://127.0.0.1:{silent.getsockname()[1]}"

        visitor = Visitor(app).open("/sso?next=/people", status=503)

    assert "cannot be reached" in visitor.text
    assert visitor.press("Sign in", {"name": "owner", "password": PASSWORD}).path == "/people"


def test_a_wrong_setup_or_a_refusal_names_its_cause(app, provider, settings):
    visitor = Visitor(app)
    assert "cancelled" in visitor.open(answer_to(sent_to_provider(visitor), action="deny"), status=503).text

    settings.oidc.client_secret = SecretStr("wrong")
    assert "Check client_id and client_secret" in sign_on(app, status=503).text

    for ending, cause in (("/", "exactly as it does"), ("/realm", "status 404"), ("/?", "not that of an OpenID")):
        settings.oidc.issuer = provider.issuer + ending
        assert cause in visitor.open("/sso", status=503).text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"issuer": "http://id.invalid"}, "https://"),
        ({"issuer": "https://id.invalid/.well-known/openid-configuration"}, "must end before"),
        ({"admin_groups": []}, "nobody gets in"),
        ({"scope": "groups"}, "must include openid"),
        ({}, "needs VARIANTRY_PUBLIC_URL"),
    ],
)
def test_unusable_settings_are_refused_without_showing_the_secret(change, cause):
    with pytest.raises(ValidationError, match=cause) as refusal:
        Settings(oidc=SOME_SETTINGS | change)

    assert "hidden" not in str(refusal.value)
