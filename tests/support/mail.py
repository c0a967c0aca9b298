"""A real mail server on loopback."""

import email
import socket
import ssl
from contextlib import contextmanager
from email.policy import default

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

AUTHORITY = trustme.CA()
ACCOUNT = {"user": "variantry", "password": "open sesame"}


class Mailbox:
    def __init__(self):
        self.setting, self.mails, self.logins, self.refused = {}, [], [], set()

    def authenticate(self, _server, _session, _envelope, _mechanism, given):
        self.logins.append({"user": given.login.decode(), "password": given.password.decode()})
        return AuthResult(success=self.logins[-1] == ACCOUNT, handled=False)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address in self.refused:
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        self.mails.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=default)))
        return "250 OK"


@contextmanager
def mail_server(tls="none", certified="127.0.0.1"):
    """It takes a password even in clear, so that a test would see one."""
    context, mailbox = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Mailbox()
    AUTHORITY.issue_cert(certified).configure_cert(context)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(
        mailbox,
        "127.0.0.1",
        port,
        server_hostname="mail.example",
        ready_timeout=60,
        ssl_context=context if tls == "implicit" else None,
        tls_context=context if tls == "starttls" else None,
        authenticator=mailbox.authenticate,
        auth_require_tls=False,
    )
    mailbox.setting = {"host": "127.0.0.1", "port": port, "tls": tls, "sender": "variantry@example.com"}
    server.start()
    try:
        yield mailbox
    finally:
        server.stop()
