"""Notices by email, for Slack and for Teams, and choosing who gets them."""

import email
import html
from datetime import timedelta
from email.policy import default

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pydantic import ValidationError

from app.jobs.webhooks import deliver_all
from app.runtime import now
from app.webhooks.deliveries import deliver_next
from app.webhooks.formats import email_message
from app.webhooks.notices import quoted
from app.webhooks.settings import MailServer, Webhook
from config import Settings
from tests.support.api import ADMIN_TOKEN
from tests.support.mail import ACCOUNT, AUTHORITY, mail_server

OWNER = "owner@example.com"
MARKUP = "<!channel> *Prüfung* [a](https://b.example) &amp; {{DATE(2017-02-14T06:00:00Z)}}"
WAITS = "A proposal waits for approval. Until then, every case gets “<@U1>”."


@pytest.fixture
def mailbox():
    with mail_server() as mailbox:
        yield mailbox


@pytest.fixture
def settings(database_url, chat, mailbox):
    return Settings(
        database_url=database_url,
        admin_token=ADMIN_TOKEN,
        webhooks=chat.setting,
        smtp=mailbox.setting,
        public_url="https://variantry.example",
    )


@pytest.fixture
def deliver(app):
    def deliver_due():
        with app.app_context():
            deliver_all()

    return deliver_due


@pytest.fixture
def trusted(tmp_path, monkeypatch):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))


@pytest.fixture
def mail_through(api, settings, deliver):
    """Send a test notice with these settings, and return its error."""

    def send(setting):
        settings.smtp, experiment = MailServer(**setting), api.create()
        choose(api, experiment, webhooks=[], emails=[OWNER])
        api.post(f"/experiments/{experiment}/test-notice", status=202)
        deliver()
        return latest(api, experiment)[f"mailto:{OWNER}"]["error"]

    return send


def choose(api, experiment, status=200, **recipients):
    return api.call("PUT", f"/experiments/{experiment}/recipients", recipients, status=status)


def latest(api, experiment):
    return api.get(f"/experiments/{experiment}/recipients")["latest"]


def create_with_markup(api):
    return api.create(name=MARKUP, variants=[{"key": "<@U1>"}, {"key": "new"}], default_variant="<@U1>")


def test_slack_gets_names_as_literal_text_and_one_link(api, settings, chat, deliver):
    settings.webhooks["team"] = Webhook(url=chat.setting["team"]["url"], format="slack")
    proposal = api.proposal(create_with_markup(api))

    deliver()

    [message] = chat.messages()
    [[section]] = [block["elements"] for block in message["blocks"] if block["type"] == "rich_text"]
    *texts, link = section["elements"]
    assert {each["type"] for each in texts} == {"text"}
    assert "".join(each["text"] for each in texts) == f"{MARKUP}\n{WAITS}\n"
    assert (link["type"], link["url"]) == ("link", f"https://variantry.example/proposals/{proposal['id']}")
    assert not {"<", ">"} & set(message["text"])


@pytest.mark.parametrize("public_url", ["https://variantry.example", None])
def test_teams_gets_an_adaptive_card_without_markdown(api, settings, chat, deliver, public_url):
    settings.webhooks["team"] = Webhook(url=chat.setting["team"]["url"], format="teams")
    settings.public_url, chat.status = public_url, 202
    experiment = create_with_markup(api)

    deliver()

    [message] = chat.messages()
    [attachment] = message["attachments"]
    card = attachment["content"]
    assert (message["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    assert {block["type"] for block in card["body"]} == {"RichTextBlock"}
    assert [run["text"] for block in card["body"] for run in block["inlines"]] == [
        MARKUP.replace("{{", "{\u200b{"),
        WAITS,
    ]
    assert [action["url"] for action in card["actions"]] == ([f"{public_url}/proposals/1"] if public_url else [])
    assert latest(api, experiment)["team"]["delivered_at"]


def test_each_address_gets_its_own_mail_with_a_link_to_the_proposal(api, mailbox, chat, deliver):
    experiment = api.create(name=MARKUP)
    choose(api, experiment, webhooks=[], emails=[OWNER, "o'neil+bpm@example.com", OWNER])
    api.post(f"/experiments/{experiment}/cool-off")
    final = api.learn(experiment)

    deliver()

    assert sorted(to for to, _ in mailbox.mails) == [["o'neil+bpm@example.com"], [OWNER]]
    for to, mail in mailbox.mails:
        assert ([mail["To"]], mail["Subject"]) == (to, f"Final proposal ready: {MARKUP}")
        assert f"https://variantry.example/proposals/{final['id']}" in mail.get_content().splitlines()
    assert not chat.received


@given(st.text(st.characters(min_codepoint=32, codec="utf-8"), min_size=1, max_size=200))
@example("=?utf-8?q?a=0D=0ABcc:_other@example.com?=")
@example("a\u2028Bcc: other@example.com\x85b")
def test_no_name_adds_a_header_to_a_mail(name):
    message = {"id": "1", "event": "test", "url": None, "text": html.escape(f"{quoted(name)}: Hello.", quote=False)}

    sent = email.message_from_bytes(bytes(email_message(message, OWNER, OWNER, now())), policy=default)

    assert sent.keys()[:6] == ["Subject", "From", "To", "Date", "Message-ID", "Auto-Submitted"]
    assert (len(sent), len(sent["Subject"].splitlines())) == (9, 1)
    assert name.replace("`", "'") in sent.get_content()


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_the_password_goes_over_tls(mail_through, trusted, tls):
    with mail_server(tls) as server:
        assert mail_through(server.setting | ACCOUNT) is None

    assert (server.logins, len(server.mails)) == ([ACCOUNT], 1)


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_a_server_with_an_unknown_certificate_gets_nothing(mail_through, tls):
    with mail_server(tls) as server:
        assert "certificate is not trusted" in mail_through(server.setting | ACCOUNT)

    assert (server.logins, server.mails) == ([], [])


def test_a_server_with_another_hosts_certificate_gets_nothing(mail_through, trusted):
    with mail_server("starttls", certified="other.example") as server:
        assert "mismatch" in mail_through(server.setting | ACCOUNT)


def test_by_default_a_server_without_tls_gets_nothing(mail_through, mailbox):
    del mailbox.setting["tls"]

    assert "STARTTLS" in mail_through(mailbox.setting | ACCOUNT)
    assert (mailbox.logins, mailbox.mails) == ([], [])


def test_a_wrong_password_is_named_as_the_cause(mail_through, trusted):
    with mail_server("starttls") as server:
        error = mail_through(server.setting | ACCOUNT | {"password": "wrong"})

    assert error == "The mail server refused the user and password (535)"


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"smtp": {"host": "mail", "sender": OWNER, "tls": "none"} | ACCOUNT}, "in clear"),
        ({"smtp": {"host": "mail", "sender": OWNER, "password": ACCOUNT["password"]}}, "both user and password"),
        ({"webhooks": {"team": {"url": "https://chat.example/sesame"}}}, "needs a secret"),
    ],
)
def test_unsafe_settings_are_refused_without_showing_their_secrets(setting, cause):
    with pytest.raises(ValidationError, match=cause) as refusal:
        Settings(**setting)

    assert "sesame" not in str(refusal.value)


def test_a_refused_address_is_tried_again_and_holds_up_no_other(api, app, mailbox, deliver):
    experiment, mailbox.refused = api.create(), {"late@example.com"}
    choose(api, experiment, webhooks=[], emails=["late@example.com", OWNER])
    api.post(f"/experiments/{experiment}/test-notice", status=202)

    deliver()
    errors = [each["error"] for each in latest(api, experiment).values()]
    assert errors == ["The mail server answered 550 No such mailbox", None]

    mailbox.refused = set()
    with app.app_context():
        assert [deliver_next("mailto:", now() + timedelta(seconds=after)) for after in (0, 31, 10**6)] == [
            False,
            True,
            False,
        ]
    assert [to for to, _ in mailbox.mails] == [[OWNER], ["late@example.com"]]


def test_a_choice_is_audited_leaves_the_proposal_open_and_passes_to_the_next_experiment(api, mailbox, chat, deliver):
    first = api.create()

    for _ in range(2):
        choose(api, first, webhooks=[], emails=[OWNER])

    change, _created = api.get(f"/experiments/{first}/audit")["items"]
    assert change["details"] == {
        "before": {"webhooks": None, "emails": []},
        "after": {"webhooks": [], "emails": [OWNER]},
    }
    assert api.proposal(first)["status"] == "open"
    api.post(f"/experiments/{first}/stop")
    api.create(name="Second")
    deliver()
    assert ([mail["Subject"] for _, mail in mailbox.mails], chat.received) == (["Proposal waiting: Second"], [])


def test_a_choice_that_cannot_work_is_refused(api, settings):
    experiment = api.create()

    assert "has team" in choose(api, experiment, 422, webhooks=["other"])["detail"]
    for address in ("owner", f"{OWNER}\n", f"{OWNER}, b@example.com", f"Owner <{OWNER}>", "=?utf-8?q?a?=@example.com"):
        assert choose(api, experiment, 422, emails=[address])["field"] == "emails.0"
    settings.smtp = None
    assert "VARIANTRY_SMTP" in choose(api, experiment, 422, emails=[OWNER])["detail"]
    choose(api, experiment, webhooks=[])
    api.post(f"/experiments/{experiment}/test-notice", status=409)
