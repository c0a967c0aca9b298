"""One attempt to send a message, by HTTP or by SMTP. It returns what went wrong, in words that hold no secret."""

import smtplib
import ssl
from datetime import datetime

import orjson
import requests

from app.runtime import settings
from app.webhooks.formats import BODIES, Message, email_message
from app.webhooks.recipients import MAILTO
from app.webhooks.settings import MailServer, Webhook
from app.webhooks.signatures import signature_headers

TIMEOUT_SECONDS = 10
SMTP_PORTS = {"starttls": 587, "implicit": 465, "none": 25}


def send(receiver: str, message: Message, now: datetime) -> str | None:
    if webhook := settings().webhooks.get(receiver):
        return _post(webhook, message, now)
    if receiver.startswith(MAILTO) and (server := settings().smtp):
        return _mail(server, receiver.removeprefix(MAILTO), message, now)
    return "It is no longer in the settings"


def _post(webhook: Webhook, message: Message, now: datetime) -> str | None:
    """An error leaves the address out, because a chat tool's address is its password."""
    body, headers = orjson.dumps(BODIES[webhook.format](message)), {"Content-Type": "application/json"}
    if webhook.secret:
        headers |= signature_headers(webhook.secret.get_secret_value(), message["id"], body, now)
    url = str(webhook.url.get_secret_value())
    try:
        with requests.post(
            url, body, headers=headers, timeout=TIMEOUT_SECONDS, allow_redirects=False, stream=True
        ) as reply:
            return None if 200 <= reply.status_code < 300 else f"It answered {reply.status_code}"
    except requests.RequestException as error:
        return f"It could not be reached ({type(error).__name__})"


def _mail(server: MailServer, recipient: str, message: Message, now: datetime) -> str | None:
    try:
        with _connect(server) as smtp:
            if server.tls == "starttls":
                smtp.starttls(context=ssl.create_default_context())  # It fails if the server does not offer TLS.
            if server.user and server.password:
                smtp.login(server.user, server.password.get_secret_value())
            smtp.send_message(email_message(message, server.sender, recipient, now), server.sender, [recipient])
    except smtplib.SMTPAuthenticationError as error:  # Its text may quote what was sent.
        return f"The mail server refused the user and password ({error.smtp_code})"
    except smtplib.SMTPRecipientsRefused as error:
        return _answer(*error.recipients[recipient])
    except smtplib.SMTPResponseException as error:
        return _answer(error.smtp_code, error.smtp_error)
    except smtplib.SMTPNotSupportedError as error:
        return f"The mail server does not suit the settings: {error}"
    except ssl.SSLCertVerificationError as error:
        return f"The mail server's certificate is not trusted: {error.verify_message}"
    except OSError as error:
        return f"The mail server could not be reached ({type(error).__name__})"
    return None


def _connect(server: MailServer) -> smtplib.SMTP:
    port, own_name = server.port or SMTP_PORTS[server.tls], server.sender.partition("@")[2]
    if server.tls == "implicit":
        # Without a context of its own, smtplib would accept any certificate.
        return smtplib.SMTP_SSL(
            server.host, port, own_name, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context()
        )
    return smtplib.SMTP(server.host, port, own_name, TIMEOUT_SECONDS)


def _answer(code: int, text: bytes | str) -> str:
    readable = text.decode(errors="replace") if isinstance(text, bytes) else text
    return f"The mail server answered {code} {' '.join(readable.replace('\0', ' ').split())[:200]}"
