"""Routes and completes cases, and keeps those that ran the fallback from teaching the agent."""

import logging
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Literal, Self

from variantry_client.errors import Refused, Unavailable, VariantryError
from variantry_client.transport import Json, Transport

type Outcome = Literal["completed", "failed", "cancelled", "void"]

ATTEMPT_SECONDS = 15  # This is longer than the service waits for a lock, so that its own answer arrives.
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.1, 2
REMEMBERED_FALLBACKS = 100_000

log = logging.getLogger("variantry_client")


@dataclass(frozen=True)
class Assignment:
    """The variant to run, with the values of its parameters. A fallback has none."""

    variant: str
    is_fallback: bool
    parameters: dict[str, float] = field(default_factory=dict)


class Client:
    """Make one for your program, and share it between threads.

    `route` waits at most `timeout` seconds, and `complete` keeps trying for `patience` seconds.
    """

    def __init__(self, url: str, token: str, *, timeout: float = 1, patience: float = 30) -> None:
        if not (timeout > 0 and patience > 0):
            raise ValueError("timeout and patience must be more than 0 seconds")
        self._transport, self._timeout, self._patience = Transport(url, token), timeout, patience
        self._lock, self._closed = threading.Lock(), threading.Event()
        # These are the cases that fell back, by process and key, each with its unanswered call if one was sent.
        self._fallbacks = OrderedDict[tuple[str, str], Json | None]()
        # Each of these voids an unanswered call. While one is still trying, the service counts as down.
        self._voiders: list[threading.Thread] = []

    def route(
        self,
        process: str,
        key: str | int,
        *,
        fallback: str,
        context: Mapping[str, object] | None = None,
        unit: str | int | None = None,
        started_at: datetime | None = None,
    ) -> Assignment:
        """Return the case's variant, or `fallback` if the service is unavailable. Raise `Refused` for a wrong call."""
        case = process, str(key)
        if case in self._fallbacks or any(voider.is_alive() for voider in self._voiders):
            self._remember(case, None)
            return Assignment(fallback, is_fallback=True)
        start = {"key": str(key), "context": dict(context or {}), "started_at": _written(started_at)}
        if unit is not None:
            start["unit"] = str(unit)
        try:
            answer = self._transport.post(process, "instances", start, self._timeout)
        except Unavailable as error:
            log.warning("Cases run their fallback until the service is back. %s", error)
            self._remember(case, start)
            self._start_voider(*case, start)
            return Assignment(fallback, is_fallback=True)
        return Assignment(answer["variant"], is_fallback=False, parameters=answer["parameters"])

    def complete(
        self,
        process: str,
        key: str | int,
        *,
        outcome: Outcome | None = None,
        ended_at: datetime | None = None,
        metrics: Mapping[str, float | None] | None = None,
    ) -> None:
        """Report a case's end, which is `completed` by default. A case that fell back is reported as `void`.

        When this returns, the service has the report. Otherwise it raises `Unavailable` or `Refused`.
        """
        key, post = str(key), partial(self._post_until, time.monotonic() + self._patience, process)
        if outcome == "void" or (process, key) in self._fallbacks:
            _void(post, key, self._fallbacks.get((process, key)))
            return
        end = {"key": key, "outcome": outcome, "metrics": dict(metrics) if metrics else None}
        try:
            post("completions", end | {"ended_at": _written(ended_at)})
        except Refused as error:
            if ended_at or (error.status, error.field) != (409, "ended_at"):
                raise
            post("completions", end)  # The case has ended before, so this is a repeat or brings late metrics.

    def close(self) -> None:
        """Stop trying again, in the background and in `complete`."""
        self._closed.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def _remember(self, case: tuple[str, str], unanswered: Json | None) -> None:
        with self._lock:
            self._fallbacks[case] = unanswered or self._fallbacks.get(case)
            if len(self._fallbacks) > REMEMBERED_FALLBACKS:
                self._fallbacks.popitem(last=False)

    def _start_voider(self, process: str, key: str, unanswered: Json) -> None:
        """Void the case without waiting for its end, because the agent also learns from a running case's age."""

        def void() -> None:
            try:
                _void(partial(self._post_until, math.inf, process), key, unanswered)
            except VariantryError as error:
                log.error("A case of %s ran its fallback, and is not yet reported as void. %s", process, error)

        voider = threading.Thread(target=void, name="variantry-void", daemon=True)
        with self._lock:
            voider.start()
            self._voiders = [*(each for each in self._voiders if each.is_alive()), voider]

    def _post_until(self, deadline: float, process: str, collection: str, body: Json) -> None:
        pause = FIRST_PAUSE_SECONDS
        while True:
            seconds = min(ATTEMPT_SECONDS, max(deadline - time.monotonic(), self._timeout))
            try:
                self._transport.post(process, collection, body, seconds)
                return
            except Unavailable as error:
                # A 500 may come from this one case, and must not keep all others on their fallback for ever.
                is_hopeless = error.status == 500 and deadline == math.inf
                if is_hopeless or time.monotonic() + pause > deadline or self._closed.wait(pause):
                    raise
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


def _void(post: Callable[[str, Json], None], key: str, unanswered: Json | None) -> None:
    if unanswered:
        # The first call may still be on its way, and be stored after a 404. Once it is repeated, it changes nothing.
        with suppress(Refused):
            post("instances", unanswered)
    try:
        post("completions", {"key": key, "outcome": "void"})
    except Refused as error:
        if (error.status, error.field) != (404, "key"):  # A case that was never stored teaches nothing either.
            raise


def _written(moment: datetime | None) -> str:
    return (moment or datetime.now(UTC)).isoformat()
