"""HTTP calls to one engine: signing in, timeouts, back-off, and what each failure says about the call's effect."""

import random
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from time import sleep, time
from typing import Any, cast

import requests
from pydantic import TypeAdapter, ValidationError
from requests.adapters import HTTPAdapter
from urllib3.exceptions import MaxRetryError

from app.engines.auth import credentials_for
from app.engines.errors import AnswerLost, EngineFailed, EngineLacks, EngineRefused, EngineUnavailable
from app.engines.replies import Reply
from app.engines.settings import EngineSettings

BACK_OFF_SECONDS = (0.1, 0.3, 0.9)  # These pauses outlast a busy moment. Longer waits are the scheduler's job.
LONGEST_WAIT_SECONDS = 2
EXPLANATION_CHARACTERS = 400
OPEN_CONNECTIONS = 32


class _Problem(Reply):
    """The error bodies of all three engines."""

    exception: str | None = None
    detail: str | None = None
    message: str | None = None
    title: str | None = None


class Transport:
    """Sends requests to one engine. `is_busy` recognises a reply which means "nothing was done; try again"."""

    def __init__(self, settings: EngineSettings, is_busy: Callable[[requests.Response], bool]) -> None:
        self._url = settings.url.rstrip("/")
        self._timeout = settings.timeout_seconds
        self._credentials = credentials_for(settings)
        self._is_busy = is_busy
        self._session = requests.Session()
        self._session.mount(self._url, HTTPAdapter(pool_maxsize=OPEN_CONNECTIONS))
        self._latest_date, self._answered_at = "", 0.0

    @property
    def clock_ahead_seconds(self) -> float | None:
        date = parsedate_tz(self._latest_date)
        return mktime_tz(date) - self._answered_at if date else None

    def read[T](self, reply: type[T], method: str, path: str, **request: Any) -> T:
        """Send a query, which is repeated if the engine is busy or fails."""
        return self._parsed(reply, self.send(method, path, repeatable=True, **request))

    def write[T](self, reply: type[T], path: str, **request: Any) -> T:
        """Send a command, which is repeated only if the engine says that it did not act."""
        return self._parsed(reply, self.send("POST", path, repeatable=False, **request))

    def send(self, method: str, path: str, *, repeatable: bool, **request: Any) -> requests.Response:
        response = self._send_once(method, path, request)
        if response.status_code == 401 and self._credentials.expire():
            response = self._send_once(method, path, request)
        for pause in BACK_OFF_SECONDS:
            worth_repeating = self._busy(response) or (repeatable and response.status_code >= 500)
            if not worth_repeating or _retry_after(response) > LONGEST_WAIT_SECONDS:
                break
            sleep(max(_retry_after(response), pause * random.uniform(0.5, 1.5)))
            response = self._send_once(method, path, request)
        if response.status_code >= 300:
            raise self._error(response)
        self._latest_date, self._answered_at = response.headers.get("Date", ""), time()
        return response

    def _send_once(self, method: str, path: str, request: dict[str, Any]) -> requests.Response:
        headers = self._credentials.headers()
        try:
            # Redirects would take credentials and cases to an address that the operator never named.
            return self._session.request(
                method, self._url + path, headers=headers, timeout=self._timeout, allow_redirects=False, **request
            )
        except requests.RequestException as error:
            if _never_sent(error):
                raise EngineUnavailable(
                    f"The engine at {self._url} cannot be reached ({type(error).__name__})."
                ) from error
            if isinstance(error, requests.Timeout):
                raise AnswerLost(f"The engine did not answer within {self._timeout:g} s.") from error
            raise AnswerLost("The connection to the engine broke before its answer was complete.") from error

    def _busy(self, response: requests.Response) -> bool:
        return response.status_code == 429 or (response.status_code >= 400 and self._is_busy(response))

    def _error(self, response: requests.Response) -> Exception:
        status = response.status_code
        if status in (401, 403):
            return EngineUnavailable(f"The engine answered {status}. Check its credentials and their permissions.")
        if status < 400:
            return EngineUnavailable(f"The engine answered {status}, a redirect. Set its final address as its url.")
        explanation = self._credentials.hidden_in(_explanation(response)).replace("\x00", "")[:EXPLANATION_CHARACTERS]
        message = f"The engine answered {status}: {explanation}" if explanation else f"The engine answered {status}."
        if self._busy(response):
            busy = EngineUnavailable(message)
            busy.retry_after_seconds = _retry_after(response)
            return busy
        # A proxy that gives up does not stop the engine behind it. An error without an explanation is taken to be a
        # proxy's.
        if status in (408, 502, 504) or (status >= 500 and not explanation):
            return AnswerLost(message)
        if status == 409 or status >= 500:
            return EngineFailed(message)
        return EngineLacks(message) if status == 404 else EngineRefused(message)

    def _parsed[T](self, reply: type[T], response: requests.Response) -> T:
        try:
            return cast(T, _adapter(cast(type, reply)).validate_json(response.content))
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"])) or "body"
            # The cause is dropped because it quotes the reply, which holds business data.
            raise AnswerLost(
                f"The answer from {self._url} is not what this kind of engine sends ({where}: {fault['msg']}). "
                "Check its kind and url."
            ) from None


@cache
def _adapter(reply: type) -> TypeAdapter[Any]:
    return TypeAdapter(reply)


def _never_sent(error: requests.RequestException) -> bool:
    """With retries off, urllib3 raises MaxRetryError only for what it would be safe to retry, or for broken TLS."""
    if isinstance(error, requests.exceptions.SSLError):
        return "CERTIFICATE_VERIFY_FAILED" in str(error)
    return bool(error.args) and isinstance(error.args[0], MaxRetryError)


def _retry_after(response: requests.Response) -> float:
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else 0


def _explanation(response: requests.Response) -> str:
    try:
        problem = _Problem.model_validate_json(response.content)
    except ValidationError:
        return ""
    return problem.exception or problem.detail or problem.message or problem.title or ""
