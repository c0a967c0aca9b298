"""One HTTP call to the service, with a limit on its whole duration."""

import json
import ssl
import threading
from concurrent.futures import Future
from http.client import HTTPException
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from variantry_client.errors import Refused, Unavailable

type Json = dict[str, Any]


class Transport:
    def __init__(self, url: str, token: str) -> None:
        parts, token = urlsplit(url), token.strip()
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
            raise ValueError("url must be an address without credentials, such as https://variantry.example.com")
        if not (token and token.isascii() and token.isprintable()):
            raise ValueError("token must be one line of ASCII characters")
        self._processes = f"{url.rstrip('/')}/api/v1/processes"
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        # The default opener follows redirects, and would take the token along to another host.
        self._opener = OpenerDirector()
        for handler in ProxyHandler(), HTTPHandler(), HTTPSHandler(context=ssl.create_default_context()):
            self._opener.add_handler(handler)

    def post(self, process: str, collection: str, body: Json, seconds: float) -> Json:
        """Return the service's answer, or raise `Unavailable` or `Refused`. Fields that are None are left out."""
        given = {name: value for name, value in body.items() if value is not None}
        url = f"{self._processes}/{quote(process, safe='')}/{collection}"
        try:
            status, content = self._exchange(Request(url, json.dumps(given).encode(), self._headers), seconds)
        except (OSError, HTTPException) as error:
            raise Unavailable(f"Variantry did not answer: {str(error) or 'timed out'}") from error
        answer = _json_object(content)
        if 200 <= status < 300 and "variant" in answer:
            return answer
        kind = Refused if 300 <= status < 500 and status not in (408, 429) else Unavailable
        detail = answer.get("detail", "the reply is not the service's own; check the address and any proxy")
        raise kind(f"Variantry answered {status}: {detail}", status, answer.get("field"))

    def _exchange(self, request: Request, seconds: float) -> tuple[int, bytes]:
        """Wait in another thread, since a socket's timeout covers neither a name lookup nor a reply that trickles."""
        reply = Future[tuple[int, bytes]]()

        def send() -> None:
            try:
                with self._opener.open(request, timeout=seconds) as response:
                    reply.set_result((response.status, response.read()))
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=send, name="variantry-call", daemon=True).start()
        return reply.result(seconds)


def _json_object(content: bytes) -> Json:
    """Return nothing for a proxy's page, or whatever else is no JSON object."""
    try:
        parsed = json.loads(content)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
