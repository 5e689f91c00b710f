"""SikhiToTheMax's relay: a Socket.IO server that passes each `data` event to everyone who has joined with a code.

Its version is not published. It very probably speaks Engine.IO 3, while the benchmark's recorder speaks only 4.
"""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp
import socketio

from kirtand.outputs import engineio3
from kirtand.outputs.engineio3 import NamespaceError, OnEvent, read_body
from kirtand.outputs.link import TIMEOUT_S, LinkError, explain, race

MAX_WAITING = 256  # messages not yet read; more are dropped
FAULTS = (OSError, aiohttp.ClientError)
_SILENT = logging.Logger("socketio", logging.CRITICAL)  # python-socketio logs whole packets, and they hold the PIN

Message = dict[str, object]


class UnknownCodeError(LinkError):
    longest_pause_s = 60.0  # a code seldom comes back, and the relay is someone else's

    def __init__(self) -> None:
        super().__init__("The relay does not know this code. SikhiToTheMax makes a new code and PIN at each launch.")


class _Limited(aiohttp.ClientResponse):
    """python-engineio would read a polled body of any size."""

    async def read(self) -> bytes:
        return await read_body(self)


def relay_name(url: str) -> str:
    return f"The SikhiToTheMax relay at {url.partition('//')[2].rstrip('/')}"


async def probe_dialect(url: str) -> int:
    """The relay's Engine.IO version. This joins nothing. Raises OSError, with a sentence."""
    try:
        async with aiohttp.ClientSession() as http, asyncio.timeout(TIMEOUT_S):
            return await _dialect(http, url.rstrip("/"))
    except FAULTS as error:
        raise explain(relay_name(url), error) from error


async def _dialect(http: aiohttp.ClientSession, url: str) -> int:
    # Version 3 accepts a request for 4, so only the body tells them apart.
    async with http.get(f"{url}/socket.io/?EIO=4&transport=polling&b64=1") as response:
        body = await read_body(response)
    if body.startswith(b"0{"):
        return 4
    if re.match(rb"\d+:0\{", body):
        return 3
    raise LinkError(f"{relay_name(url)} does not speak Socket.IO (HTTP {response.status}): check its address.")


async def _namespace(http: aiohttp.ClientSession, url: str, code: str) -> str:
    async with http.get(f"{url}/sync/join/{code}") as response:
        body = await read_body(response)
    with suppress(ValueError, RecursionError):
        match json.loads(body):
            case {"data": {"namespaceString": str(name)}} if re.fullmatch(r"[\w-]+", name):
                return f"/{name}"
            case {"error": error} if error and response.status < 500:
                raise UnknownCodeError
    return f"/{code}"  # the recorder names none, and joining will tell whether the code is good


class _Client4:
    """python-socketio, with the methods of `engineio3.Client`."""

    def __init__(self, http: aiohttp.ClientSession, url: str, namespace: str, on_event: OnEvent) -> None:
        self._url, self._namespace = url, namespace
        self._ended = asyncio.Event()
        self._client = socketio.AsyncClient(
            reconnection=False,
            handle_sigint=False,
            logger=_SILENT,
            engineio_logger=_SILENT,
            http_session=http,
            websocket_extra_options=dict(engineio3.WEBSOCKET_OPTIONS),
        )
        self._client.on("*", on_event, namespace)
        self._client.on("disconnect", lambda *_: self._ended.set(), namespace)

    async def connect(self) -> None:
        try:
            await self._client.connect(self._url, namespaces=[self._namespace], wait_timeout=TIMEOUT_S)
        except socketio.exceptions.ConnectionError as error:
            raise (NamespaceError if self._client.failed_namespaces else ConnectionResetError)() from error

    async def serve(self) -> None:
        await self._ended.wait()
        raise ConnectionResetError

    async def emit(self, event: str, data: object) -> None:
        try:
            await self._client.emit(event, data, self._namespace)
        except socketio.exceptions.BadNamespaceError as error:
            raise ConnectionResetError from error
        await self._client.eio.queue.join()  # emit only queues, and closing drops what is queued

    async def close(self) -> None:
        # Its own disconnect() waits for these tasks, for as long as a stalled relay likes.
        engine = self._client.eio
        tasks = [task for task in (engine.read_loop_task, engine.write_loop_task) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await engine.disconnect(abort=True)


class Channel:
    """The messages of one code. Race everything else against `serve`."""

    def __init__(self, http: aiohttp.ClientSession, url: str, namespace: str, dialect: int) -> None:
        self.client = (engineio3.Client if dialect == 3 else _Client4)(http, url, namespace, self._on_event)
        self.inbox: asyncio.Queue[Message] = asyncio.Queue(MAX_WAITING)
        self._ended = asyncio.Event()

    async def send(self, message: Message) -> None:
        async with asyncio.timeout(TIMEOUT_S):
            await self.client.emit("data", message)

    async def serve(self) -> None:
        """Raises when the connection or the code ends."""
        await race(self._await_close(), self.client.serve())

    async def _await_close(self) -> None:
        await self._ended.wait()
        raise NamespaceError

    def _on_event(self, *event: object) -> None:
        match event:
            case ("data", dict(message), *_) if not self.inbox.full():
                self.inbox.put_nowait(message)
            case ("close", *_):
                self._ended.set()


@asynccontextmanager
async def join(url: str, code: str) -> AsyncIterator[Channel]:
    url = url.rstrip("/")
    async with aiohttp.ClientSession(response_class=_Limited) as http:
        async with asyncio.timeout(TIMEOUT_S):
            dialect = await _dialect(http, url)
            channel = Channel(http, url, await _namespace(http, url, code), dialect)
        try:
            async with asyncio.timeout(TIMEOUT_S):
                await channel.client.connect()
            yield channel
        except NamespaceError as error:
            raise UnknownCodeError from error
        finally:
            await channel.client.close()
