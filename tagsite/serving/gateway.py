"""Joins the server's event loop to Django, so that no thread ever waits for a client.

A request is read whole before Django sees it, and a download is made only as fast as it is taken.
Django's own ASGI handler would change threads several times a request, and read any body however large.
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from itertools import cycle
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from urllib.parse import unquote_to_bytes, urlsplit

from django.conf import settings
from django.http import HttpResponseBase

from tagsite.middleware import BODY_UNREAD
from tagsite.serving.threads import Threads

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

THREADS = 8
WRITERS = 6  # of them at most: they may all be waiting for one lock, as during a large merge
READING_METHODS, READING_POSTS = ("GET", "HEAD"), ("/suggest/", "/suggest/batch/")
REPLIES_A_RECONNECTION = 200
PIECE_BYTES = 2**18  # the most of a body that waits in memory, on its way in or out


class Reply:
    """Django's response to one request. Its methods need a thread."""

    def __init__(self, django: Callable[..., HttpResponseBase], environ: Message) -> None:
        self._response: Any = django(environ, self._start)
        self._chunks: Iterator[bytes] = iter(() if environ["REQUEST_METHOD"] == "HEAD" else self._response)
        self.is_computed = self._response.streaming and "Content-Length" not in self._response
        self.has_more = True
        self.first_piece = b"" if self.is_computed else self.next_piece()

    def _start(self, status: str, headers: list[tuple[str, str]]) -> None:
        self.status = int(status[:3])
        self.headers = [(name.encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers]

    def next_piece(self) -> bytes:
        piece = bytearray()
        for chunk in self._chunks:
            piece += chunk
            if self.is_computed or (self._response.streaming and len(piece) >= PIECE_BYTES):
                return bytes(piece)
        self.close()
        return bytes(piece)

    def close(self) -> None:
        self.has_more = False
        self._response.close()


class Gateway:
    def __init__(self, django: Callable[..., HttpResponseBase]) -> None:
        self.django = django
        self.threads = Threads(THREADS)
        self.writers = asyncio.Semaphore(WRITERS)
        # One, so that a download keeps its database connection, and many of them leave room for pages.
        self.download_thread = Threads(1)
        self.replies = cycle(range(REPLIES_A_RECONNECTION, 0, -1))

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        with SpooledTemporaryFile(PIECE_BYTES) as body, suppress(ConnectionAbortedError):
            reply = await self._reply_to(_environ(scope, body), receive)
            if next(self.replies) == 1:
                # Lasting connections often all land on one process. Its clients come back to the idlest.
                reply.headers.append((b"Connection", b"close"))
            await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
            await send({"type": "http.response.body", "body": reply.first_piece, "more_body": reply.has_more})
            if reply.has_more:
                await self._send_rest(reply, receive, send)

    async def _reply_to(self, environ: Message, receive: Receive) -> Reply:
        """A body past the usual limit is read only if Django, which knows who is sending it, says so."""
        body, size = environ["wsgi.input"], int(environ.get("CONTENT_LENGTH", 0))
        allowed, has_more = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, True
        while has_more:
            if size > allowed:
                reply = await self._ask({**environ, "CONTENT_LENGTH": str(size), BODY_UNREAD: True})
                if reply.status != HTTPStatus.CONTINUE:
                    return reply
                allowed = size + settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ConnectionAbortedError
            body.write(message.get("body", b""))
            size, has_more = max(size, body.tell()), message.get("more_body", False)
        body.seek(0)
        return await self._ask({**environ, "CONTENT_LENGTH": str(size)})

    async def _ask(self, environ: Message) -> Reply:
        job = partial(Reply, self.django, environ)
        if environ["REQUEST_METHOD"] in READING_METHODS or environ["PATH_INFO"].endswith(READING_POSTS):
            return await self.threads.run(job)
        await self.writers.acquire()
        writing = asyncio.ensure_future(self.threads.run(job))
        writing.add_done_callback(lambda _: self.writers.release())
        return await asyncio.shield(writing)  # it keeps its thread even if its client leaves

    async def _send_rest(self, reply: Reply, receive: Receive, send: Send) -> None:
        threads = self.download_thread if reply.is_computed else self.threads
        hung_up = asyncio.ensure_future(receive())
        try:
            while reply.has_more and not hung_up.done():
                piece = await threads.run(reply.next_piece)
                await send({"type": "http.response.body", "body": piece, "more_body": reply.has_more})
        finally:
            hung_up.cancel()
            if reply.has_more:
                await threads.run(reply.close)


def _environ(scope: Message, body: IO[bytes]) -> Message:
    """As PEP 3333 has it."""
    path: Any = scope["raw_path"] if scope["raw_path"].startswith(b"/") else urlsplit(scope["raw_path"]).path
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(path).decode("latin-1"),
        "RAW_URI": path.decode("latin-1"),  # in which `%2F` is not yet a slash
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.url_scheme": "http",
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope["headers"]:
        if b"_" in name:  # it would pass for the one with a hyphen, which a proxy vouches for
            continue
        key, text = name.decode("latin-1").upper().replace("-", "_"), value.decode("latin-1")
        key = key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"
        environ[key] = f"{environ[key]},{text}" if key in environ else text
    return environ
