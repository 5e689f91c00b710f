"""SikhiToTheMax Desktop, driven as its Bani Controller. docs/desktops.md describes the messages."""

import asyncio
import time
from contextlib import suppress

from kirtand.corpus import Corpus, Line, NotInCorpusError
from kirtand.outputs.desktop import DesktopOutput, Slide, View
from kirtand.outputs.link import LinkError, race
from kirtand.outputs.output import Obey, Watch
from kirtand.outputs.relay import Message, join, relay_name
from kirtand.outputs.settings import SttmSettings

CHECK_S = 5.0  # how often the desktop is asked whether it is there, and how long it has to answer
ECHO_S = 5.0  # how long after we open a shabad the desktop may announce it
TRANSIT_S = 1.0  # how long after we send a line the desktop may still name the one before
WAHEGURU_KEYS = "vwihgurU"  # slides are typed in the desktop's ASCII Gurmukhi font

NO_ID = "SikhiToTheMax is blank, because kirtand knows its ids only for Sri Guru Granth Sahib Ji."
_GONE = "SikhiToTheMax is not answering: check that it is open and online, and that its code has not changed."
_WRONG_PIN = "SikhiToTheMax refused the PIN. It makes a new one at each launch, and when sync is switched on."


class SttmOutput(DesktopOutput):
    def __init__(self, settings: SttmSettings, corpus: Corpus) -> None:
        super().__init__(relay_name(settings.relay), "SikhiToTheMax")
        self._settings = settings
        self._corpus = corpus
        self._pin = int(settings.pin.get_secret_value() or 0)

    async def session(self, watch: Watch, obey: Obey) -> None:
        if not self._settings.code or not self._settings.pin.get_secret_value():
            raise LinkError("SikhiToTheMax is not paired: enter the code and the PIN that it shows.")
        async with join(self._settings.relay, self._settings.code) as self._channel:
            self._answer: asyncio.Future[bool] | None = None
            self._asking = asyncio.Lock()
            self._doubt = asyncio.Event()
            self._blanks_sent = self._blanks_answered = 0
            self._sent: Line | None = None  # the last line sent
            self._sent_at = 0.0
            self._replaced: Line | None = None  # the line before that, while the desktop may have missed the change
            self._openings: dict[int | None, float] = {}  # verses that opened a shabad, with when
            await race(self._control(watch), self._listen(obey), self._channel.serve())

    async def _control(self, watch: Watch) -> None:
        while problem := await self._request_control():
            self.report(problem)
            await asyncio.sleep(CHECK_S if problem is _WRONG_PIN else 0)
        try:
            await race(self._deliver(watch), self._keep_checking())
        except asyncio.CancelledError:
            await self._take_down()
            raise
        finally:
            self._ours_is_up |= self._blanks_sent > self._blanks_answered  # a blank may have been lost with the session

    async def _deliver(self, watch: Watch) -> None:
        await self._mirror(watch)
        await self._check()  # lines are not acknowledged, but an answer proves that those before it arrived

    async def _keep_checking(self) -> None:
        """Being on the relay does not prove that the desktop is."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_S):
                    await self._doubt.wait()
            self._doubt.clear()
            await self._check()

    async def _check(self) -> None:
        blanks_sent = self._blanks_sent
        if problem := await self._request_control():
            raise LinkError(problem)
        self._blanks_answered = blanks_sent

    async def _request_control(self) -> str | None:
        """Ask the desktop to accept our PIN, which leaves its screen alone, and say what went wrong."""
        async with self._asking:
            self._answer = asyncio.get_running_loop().create_future()
            await self._send({"type": "request-control"})
            try:
                async with asyncio.timeout(CHECK_S):
                    return None if await self._answer else _WRONG_PIN
            except TimeoutError:
                return _GONE

    def _cannot_show(self, view: View) -> str | None:
        if isinstance(view, Line) and view.verse_id is None:
            return NO_ID
        return None

    async def _show(self, view: View, t: float) -> None:
        message: Message
        if isinstance(view, Line):
            now = time.monotonic()
            if not self._sent or self._sent.shabad != view.shabad:
                self._openings = {v: at for v, at in self._openings.items() if now < at + ECHO_S} | {view.verse_id: now}
            self._replaced, self._sent, self._sent_at = self._sent, view, now
            ids = {"shabadId": view.shabad.shabad_id, "verseId": view.verse_id}
            message = {"type": "shabad", **ids, "lineCount": view.line_idx + 1}
        else:
            self._replaced = None
            self._blanks_sent += view is Slide.BLANK
            text = WAHEGURU_KEYS if view is Slide.WAHEGURU else ""
            message = {"type": "text", "text": text, "isGurmukhi": True, "isAnnouncement": True}
        await self._send(message | {"audio_t": t})  # only the benchmark's recorder reads the time

    async def _send(self, message: Message) -> None:
        # A phone has the same host, and the relay may hand our own messages back, so they are marked.
        await self._channel.send({"host": "sttm-web", "sender": "kirtand", "pin": self._pin, **message})

    async def _listen(self, obey: Obey) -> None:
        while True:
            match message := await self._channel.inbox.get():
                case {"sender": "kirtand"}:
                    pass
                case {"host": "sttm-desktop", "type": "response-control"}:
                    self._hear_answer(message.get("success"))
                case _ if not self.connected:
                    pass
                case {"host": "sttm-desktop", "type": "shabad" | "bani" | "ceremony"}:
                    # After each answer the desktop names what it has open. Only a click has this key.
                    if "verseChange" not in message:
                        await self._repeat_if_missed(message)
                    elif not self._is_echo(message):
                        self._adopt(message, "highlight", obey)
                case {"type": "shabad" | "bani" | "ceremony" | "text", "pin": pin} if str(pin) == str(self._pin):
                    self._adopt(message, "verseId", obey)  # a phone that the desktop obeys

    def _hear_answer(self, success: object) -> None:
        # Some desktops put their own PIN here even when ours is wrong, so being truthy proves nothing.
        accepted = success is True or str(success) == str(self._pin)
        if self._answer and not self._answer.done():
            self._answer.set_result(accepted)
        elif self.connected and not accepted:
            self._doubt.set()  # it refused a line of ours, or someone's phone

    async def _repeat_if_missed(self, snapshot: Message) -> None:
        """The desktop names the line before if it was offline for a moment, or if that line crossed a click."""
        if not (self._sent and self._replaced) or time.monotonic() < self._sent_at + TRANSIT_S:
            return
        if self._sent != self._replaced and _number(snapshot.get("highlight")) == self._replaced.verse_id:
            await self._show(self._sent, self._screen.t)

    def _is_echo(self, message: Message) -> bool:
        """When we open a shabad, the desktop announces it just as if the operator had."""
        verse_id = _number(message.get("highlight"))
        sent_at = self._openings.pop(verse_id, -ECHO_S)
        if self._sent and self._sent.verse_id == verse_id:
            sent_at = self._sent_at
        return message["type"] == "shabad" and time.monotonic() < sent_at + ECHO_S

    def _adopt(self, message: Message, verse_key: str, obey: Obey) -> None:
        line = None
        if message["type"] == "shabad":  # a bani's or a ceremony's verse ids are another series
            with suppress(NotInCorpusError):
                line = self._corpus.verse(_number(message.get(verse_key)))
        self._replaced = self._sent if time.monotonic() < self._sent_at + ECHO_S else None  # the two may have crossed
        self._sent, self._sent_at = line, time.monotonic()  # a phone's choice is echoed too
        self._blanks_answered = self._blanks_sent
        self._operator_chose(line, obey)


def _number(value: object) -> int:
    """An id, which some versions send as a string; 0 if it is none."""
    text = str(value)
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 10 else 0
