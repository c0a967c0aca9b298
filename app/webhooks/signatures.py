"""Signs a message as the Standard Webhooks specification describes."""

import base64
import hmac
from contextlib import suppress
from datetime import datetime

STANDARD_PREFIX = "whsec_"


def signature_headers(secret: str, message_id: str, body: bytes, now: datetime) -> dict[str, str]:
    timestamp = str(int(now.timestamp()))
    signed = f"{message_id}.{timestamp}.".encode() + body
    signatures = (f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}" for key in _keys(secret))
    return {"Webhook-Id": message_id, "Webhook-Timestamp": timestamp, "Webhook-Signature": " ".join(signatures)}


def _keys(secret: str) -> list[bytes]:
    """Return the keys with which a receiver may verify: the secret's text, and the bytes that it encodes, if any."""
    keys = [secret.encode()]
    if secret.startswith(STANDARD_PREFIX):
        encoded = secret.removeprefix(STANDARD_PREFIX)
        with suppress(ValueError):  # It is not base64, so it is a text like any other.
            keys.append(base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True))
    return keys
