"""Writes a stored message for Slack, for Teams or as an email. In each, what users have named stays plain text."""

import html
import re
from collections.abc import Callable
from datetime import datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from typing import Any

from app.webhooks.settings import Format

LONGEST_CHAT_TEXT = 3000  # Characters. Teams refuses a message of more than 28 kB.
LINK_LABEL = "Open in Variantry"

type Message = dict[str, Any]


def slack_message(message: Message) -> Message:
    """Slack finds no markup in rich text. It shows `text`, in which names are quoted, only in notifications."""
    name, sentence = _name_and_sentence(message)
    elements: list[Message] = [
        {"type": "text", "text": name, "style": {"bold": True}},
        {"type": "text", "text": f"\n{_shortened(sentence)}"},
    ]
    if message["url"]:
        elements += [{"type": "text", "text": "\n"}, {"type": "link", "url": message["url"], "text": LINK_LABEL}]
    return {
        "text": message["text"],
        "blocks": [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}],
        "unfurl_links": False,
    }


def teams_message(message: Message) -> Message:
    """Return an Adaptive Card, as a workflow's webhook takes it."""

    def paragraph(text: str, **style: str) -> Message:
        # Unlike a TextBlock, this has no Markdown. The invisible space keeps "{{DATE(…)}}" from being evaluated.
        inline = {"type": "TextRun", "text": re.sub(r"\{(?=\{)", "{\u200b", text), **style}
        return {"type": "RichTextBlock", "inlines": [inline]}

    name, sentence = _name_and_sentence(message)
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [paragraph(name, weight="bolder"), paragraph(_shortened(sentence))],
        "actions": [{"type": "Action.OpenUrl", "title": LINK_LABEL, "url": message["url"]}] if message["url"] else [],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}


BODIES: dict[Format, Callable[[Message], Message]] = {"json": dict, "slack": slack_message, "teams": teams_message}


def email_message(message: Message, sender: str, recipient: str, now: datetime) -> EmailMessage:
    name, sentence = _name_and_sentence(message)
    email = EmailMessage(SMTP)
    # In a header, "=?" would begin an encoded word, which can hide a line break.
    title = " ".join(name.replace("=?", "= ?").split())
    email["Subject"] = f"{message['event'].replace('_', ' ').capitalize()}: {title}"
    email["From"], email["To"], email["Date"] = Address("Variantry", addr_spec=sender), recipient, now
    email["Message-ID"] = f"<{message['id']}@{sender.partition('@')[2]}>"
    email["Auto-Submitted"] = "auto-generated"  # This keeps out-of-office replies away.
    reason = f"You get this because your address is on the Notices tab of “{name}” in Variantry."
    email.set_content("\n\n".join(filter(None, [sentence, message["url"], reason])), cte="quoted-printable")
    return email


def _name_and_sentence(message: Message) -> tuple[str, str]:
    """Take apart the `text` that `queue_notice` wrote. It begins with the experiment's quoted name."""
    text = html.unescape(message["text"].removesuffix(f" {message['url']}"))
    name, _, sentence = text.removeprefix("`").partition("`: ")
    return name, re.sub("`([^`]*)`", r"“\1”", sentence)


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_CHAT_TEXT else f"{text[: LONGEST_CHAT_TEXT - 1]}…"
