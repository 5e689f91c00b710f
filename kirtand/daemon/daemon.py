"""The parts of the daemon, wired together. This is the `Box` that the HTTP API sees."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

from kirtand.acoustic.model import Model
from kirtand.audio.feed import Feed, Source
from kirtand.audio.microphone import Microphone
from kirtand.audio.ring import Ring
from kirtand.corpus import Line, load_corpus
from kirtand.daemon.address import page_urls
from kirtand.daemon.config import Config
from kirtand.daemon.decoder import Decoder
from kirtand.daemon.logged_engine import LoggedEngine
from kirtand.daemon.models import DeafModel
from kirtand.daemon.outputs import NAMES, Outputs
from kirtand.daemon.settings import SETUP_PARTS
from kirtand.daemon.storage import Storage
from kirtand.engine.commands import Command
from kirtand.engine.screen import Screen
from kirtand.engine.scripture import Scripture
from kirtand.web.box import Health
from kirtand.web.server import serve

RING_CHUNKS = 8
_OBEY_S = 5.0
_SAVE_S = 0.5
_TEST_S, _POLL_S = 7.0, 0.1
_LIST_INPUTS_S = 15.0


class Daemon:
    """Made on the event loop. `source` takes the place of the configured input until the sevadar chooses another."""

    def __init__(self, configured: Config, model: Model, source: Source | None = None) -> None:
        self.model, self.corpus, self.hall = model, load_corpus(), configured.hall
        self.storage = Storage(self.corpus, configured, model.rate_hz)
        self._settings = self.storage.settings
        self._on_loop = asyncio.get_running_loop().call_soon_threadsafe
        scripture = Scripture(self.corpus, model.units)
        engine = LoggedEngine(scripture, model, self.storage.resumed_screen(), self.storage.logbook, self.hall)
        self.screen = engine.screen
        self.ring = Ring(model.chunk_samples, RING_CHUNKS)
        self.feed = Feed(source or self._configured_source(), self.ring)
        self.decoder = Decoder(engine, self.ring, lambda screen: self._on_loop(self._decided, screen))
        self._outputs = Outputs(self.corpus, self.watch, self.decoder.obey)
        self._changed = asyncio.Event()
        self._changing_setup, self._listing_inputs = asyncio.Lock(), asyncio.Lock()
        self._stopping = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[int]:
        """Yields the port of the pages. On the way out, every display is cleared."""
        config = self._settings.config
        await self.storage.flush(_SAVE_S)
        async with serve(self, config.web.host, config.web.port, config.translations_dir) as port:
            self.decoder.thread.start()
            self.feed.thread.start()
            for part in NAMES:
                await self._outputs.apply(part, config)
            try:
                yield port
            finally:
                self.decoder.stop()
                self._stopping = True
                self._publish(Screen(t=self.screen.t, mode=self.screen.mode))
                await asyncio.gather(self._outputs.stop(*NAMES), self._save_last())

    async def _save_last(self) -> None:
        await asyncio.to_thread(self.decoder.thread.join, _SAVE_S)
        await self.storage.flush(_SAVE_S)

    def _configured_source(self) -> Source:
        audio = self._settings.config.audio
        if audio.stream:
            from kirtand.audio.radio import Radio  # it loads FFmpeg

            return Radio(audio.stream, self.model.rate_hz)
        return Microphone(
            audio.device, audio.channels, self.model.rate_hz, lambda name: self._on_loop(self._adopt, name)
        )

    def _adopt(self, device: str) -> None:
        if not self._settings.config.audio.device:
            self._settings.change("audio", {"device": device})

    def _decided(self, screen: Screen) -> None:
        if not self._stopping:
            self._publish(screen)
        self.storage.note(screen)

    def _publish(self, screen: Screen) -> None:
        self.screen = screen
        self._changed.set()
        self._changed = asyncio.Event()

    @property
    def pin(self) -> str:
        return self._settings.pin

    def page_url(self, port: int) -> str:
        return page_urls(self._settings.config.web.host, port)[0]

    async def watch(self) -> AsyncIterator[Screen]:
        while True:
            changed = self._changed
            yield self.screen
            await changed.wait()

    async def obey(self, command: Command) -> Screen:
        async with asyncio.timeout(_OBEY_S):
            screen = await asyncio.wrap_future(self.decoder.obey(command, "sevadar"))
        # The displays have it already. The answer waits, so that a tap that was answered survives a power cut.
        await self.storage.flush(_SAVE_S)
        return screen

    def health(self) -> Health:
        troubles = {
            "audio": self.feed.trouble or self.decoder.meter.trouble,
            "decoder": self.model.trouble if isinstance(self.model, DeafModel) else self.decoder.trouble,
            "storage": self.storage.trouble,
            **self._outputs.troubles(),
        }
        return Health(self.decoder.meter.level_db, {part: said for part, said in troubles.items() if said})

    def recent(self) -> list[Line]:
        return self.storage.recent()

    def setup(self) -> dict[str, dict[str, object]]:
        return {part: self._settings.public(part) for part in SETUP_PARTS}

    async def change_setup(self, part: str, values: Mapping[str, object]) -> None:
        async with self._changing_setup:
            self._settings.change(part, values)
            self._settings.file.lost = False
            await self.storage.flush(_SAVE_S)
            if part == "audio":
                self.feed.switch(self._configured_source())
            else:
                await self._outputs.apply(part, self._settings.config)

    async def test_setup(self, part: str) -> str | None:
        if part == "audio":
            return await self._test_input()
        if not getattr(self._settings.config, part).enabled:
            return f"{NAMES[part]} is switched off."
        if await _comes_true(lambda: self._outputs.connected(part) or part in self._outputs.troubles()):
            return self._outputs.troubles().get(part)
        return f"{NAMES[part]} has not answered."

    async def _test_input(self) -> str | None:
        feed, meter = self.feed, self.decoder.meter
        await _comes_true(lambda: not feed.switching and bool(feed.flowing or feed.trouble))
        stale = self.decoder.chunks + 1  # the meter still has the previous input's level
        await _comes_true(lambda: bool(feed.trouble) or (self.decoder.chunks > stale and not meter.silent))
        return self.health().troubles.get("audio", "The input is silent." if meter.silent else None)

    async def inputs(self) -> dict[str, list[float]]:
        source = self.feed.source
        ours = {source.name: source.levels_db()} if isinstance(source, Microphone) and self.feed.flowing else {}
        async with self._listing_inputs:
            return await _other_inputs(*ours) | ours


async def _comes_true(condition: Callable[[], bool]) -> bool:
    for _ in range(round(_TEST_S / _POLL_S)):
        if condition():
            return True
        await asyncio.sleep(_POLL_S)
    return False


async def _other_inputs(*skipped: str) -> dict[str, list[float]]:
    """From a child process, since PortAudio cannot look for new devices while it has one open."""
    command = [sys.executable, "-m", "kirtand", "devices", "--json", *(f"--skip={name}" for name in skipped)]
    child = await asyncio.create_subprocess_exec(
        *command, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.DEVNULL
    )
    try:
        async with asyncio.timeout(_LIST_INPUTS_S):
            listing, _ = await child.communicate()
    except TimeoutError:
        return {}
    finally:
        if child.returncode is None:
            child.kill()
    return dict(json.loads(listing)) if child.returncode == 0 else {}
