"""From the event loop to Flask's threads. A request gets a thread once it has arrived, and only while it computes.

The usual adapters (asgiref, a2wsgi) either take in a body of any size before the token is checked, or wait for it in
a thread.
"""

import asyncio
import contextvars
import io
import sys
import threading
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import ClientDisconnected
from werkzeug.wsgi import ClosingIterator

type Message = dict[str, Any]
type Receive = Callable[[], Awaitable[Message]]
type Send = Callable[[Message], Awaitable[None]]

THREADS = 64  # Most wait for a shared commit, which costs no CPU.
BUFFER_BYTES = 256 * 1024  # Holds most bulk calls. A longer body is read by the application, if it admits the caller.
MAX_AWAITED_BODIES = 200  # Long ones, each of which holds a thread. Past this, the slowest is cut off.
LINGER_SECONDS = 5
_CLOSE = (b"connection", b"close")


class Bridge:
    def __init__(self, app: WSGIApplication) -> None:
        self.app = app
        self.threads = ThreadPoolExecutor(THREADS, "request")
        self.upload_threads = ThreadPoolExecutor(MAX_AWAITED_BODIES + THREADS, "upload")  # Clients cannot hold all.
        self.awaited_bodies: list[asyncio.Timeout] = []  # The one that has kept its thread waiting longest is first.
        self.calls_under_way = 0

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":  # A WebSocket.
            return
        self.calls_under_way += 1
        try:
            await self._answer(_environ(scope), _Body(receive, self.awaited_bodies), send)
        finally:
            self.calls_under_way -= 1

    async def _answer(self, environ: WSGIEnvironment, body: _Body, send: Send) -> None:
        if int(environ.get("CONTENT_LENGTH") or 0) <= BUFFER_BYTES:
            await body.fill(BUFFER_BYTES)
        if body.is_cut_off:
            await send({"type": "http.response.start", "status": 408, "headers": [_CLOSE]})
            await send({"type": "http.response.body"})
            return
        environ["wsgi.input"] = io.BytesIO(body.buffer) if body.has_ended else io.BufferedReader(body)
        reply, threads = _Reply(self.app, environ), self.threads if body.has_ended else self.upload_threads
        try:
            await _relay(reply, threads, body, send)
        finally:
            if not reply.has_ended:  # The client has gone.
                threads.submit(reply.close)


class _Body(io.RawIOBase):
    def __init__(self, receive: Receive, awaited: list[asyncio.Timeout]) -> None:
        self.receive, self.awaited, self.loop = receive, awaited, asyncio.get_running_loop()
        self.buffer = bytearray()
        self.has_ended = self.is_cut_off = False

    async def fill(self, size: int) -> None:
        while len(self.buffer) < size and not (self.has_ended or self.is_cut_off):
            message = await self.receive()
            self.buffer += message.get("body", b"")
            self.is_cut_off = message["type"] == "http.disconnect"
            self.has_ended = not (self.is_cut_off or message.get("more_body"))

    async def _fill_for_thread(self) -> None:
        if len(self.awaited) >= MAX_AWAITED_BODIES:
            self.awaited.pop(0).reschedule(self.loop.time())
        try:
            async with asyncio.timeout(None) as patience:
                self.awaited.append(patience)
                await self.fill(BUFFER_BYTES)
        except TimeoutError:
            self.is_cut_off = True
        finally:
            with suppress(ValueError):
                self.awaited.remove(patience)

    async def discard(self) -> None:
        """Closing on a client that is still sending resets its connection, and it never reads why it was refused."""
        with suppress(TimeoutError):
            async with asyncio.timeout(LINGER_SECONDS):
                while not (self.has_ended or self.is_cut_off):
                    self.buffer.clear()
                    await self.fill(BUFFER_BYTES)

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        if not self.buffer:
            asyncio.run_coroutine_threadsafe(self._fill_for_thread(), self.loop).result()
        if self.is_cut_off:
            raise ClientDisconnected
        size = min(len(target), len(self.buffer))
        target[:size] = self.buffer[:size]
        del self.buffer[:size]
        return size


class _Reply:
    """A streamed one moves from thread to thread, and takes Flask's context along."""

    def __init__(self, app: WSGIApplication, environ: WSGIEnvironment) -> None:
        self.start: Message = {}
        self.has_ended = False
        self._parts, self._context, self._turn = self._produce(app, environ), contextvars.Context(), threading.Lock()

    def next_part(self) -> bytes:
        with self._turn:
            return self._context.run(next, self._parts, b"")

    def close(self) -> None:
        with self._turn:
            self._context.run(self._parts.close)

    def _produce(self, app: WSGIApplication, environ: WSGIEnvironment) -> Generator[bytes]:
        """Nearly every reply is one part."""
        part = bytearray()
        with closing(ClosingIterator(app(environ, self._start_response))) as pieces:
            for piece in pieces:
                part += piece
                if len(part) >= BUFFER_BYTES:
                    yield bytes(part)
                    part.clear()
        self.has_ended = True
        yield bytes(part)

    def _start_response(self, status: str, headers: list[tuple[str, str]], _error: Any = None) -> Any:
        encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        self.start = {"type": "http.response.start", "status": int(status[:3]), "headers": encoded}


async def _relay(reply: _Reply, threads: ThreadPoolExecutor, body: _Body, send: Send) -> None:
    loop = asyncio.get_running_loop()
    part = await loop.run_in_executor(threads, reply.next_part)
    if is_unread := not body.has_ended:
        reply.start["headers"].append(_CLOSE)
    await send(reply.start)
    while not reply.has_ended:
        await send({"type": "http.response.body", "body": part, "more_body": True})
        part = await loop.run_in_executor(threads, reply.next_part)
    await send({"type": "http.response.body", "body": part, "more_body": is_unread})
    if is_unread:
        await body.discard()
        await send({"type": "http.response.body"})


def _environ(scope: Message) -> WSGIEnvironment:
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.errors": sys.stderr,
        "wsgi.input_terminated": True,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1").upper().replace("-", "_"), raw_value.decode("latin-1")
        key = name if name in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{name}"
        environ[key] = f"{environ[key]},{value}" if key in environ else value
    return environ
