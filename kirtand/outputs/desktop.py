"""Sharing a presentation program with the person at its keyboard, who always wins.

A line that the operator chooses becomes the sevadar's tap, and kirtand follows on from it. When they put up anything
else, kirtand keeps off the screen until they choose a line, the sevadar acts, or they have been idle for a while.
"""

import asyncio
import time
from abc import abstractmethod
from contextlib import suppress
from enum import Enum, auto

import aiohttp

from kirtand.corpus import Line
from kirtand.engine.commands import ChooseLine
from kirtand.engine.screen import Screen, Status
from kirtand.outputs.link import GOODBYE_S, Link
from kirtand.outputs.output import Obey, Watch

OPERATOR_IDLE_S = 300.0
ADOPTING_S = 1.0  # the engine has taken up a click well within this


class Slide(Enum):
    BLANK = auto()
    WAHEGURU = auto()


View = Line | Slide


def view_of(screen: Screen) -> View:
    return screen.line or (Slide.WAHEGURU if screen.status is Status.SIMRAN else Slide.BLANK)


def _may_run_on(before: Line | None, after: Line | None) -> bool:
    """A confirmation carries on by itself into the next shabad of the book, or of a bani."""
    if not before or not after or 0 <= after.shabad.index - before.shabad.index <= 2:  # a heading may lie between
        return True
    banis = before.corpus.banis.values()
    return any(all(any(line.index in run for run in runs) for line in (before, after)) for runs in banis)


def _sevadar_acted(before: Screen, after: Screen) -> bool:
    confirmed = after.confirmed and not (before.confirmed and _may_run_on(before.held, after.held))
    return confirmed or after.blanked > before.blanked or after.waheguru > before.waheguru


class DesktopOutput(Link):
    faults = (OSError, aiohttp.ClientError)

    def __init__(self, peer: str, program: str) -> None:
        super().__init__(peer)
        self._program = program
        self._screen = Screen()
        self._ours_is_up = False  # it outlives a session, so that a line left by an outage is taken down
        self._clicks: dict[Line, float] = {}  # the operator's latest, with when each came
        self._operator_until = 0.0

    @abstractmethod
    async def _show(self, view: View, t: float) -> None: ...

    def _cannot_show(self, view: View) -> str | None:
        """Why this has to be a blank instead, if it has."""
        return None

    async def _mirror(self, watch: Watch) -> None:
        """Only changes are sent: a repeat would remove a slide that the operator put up unseen."""
        self.report_connected()
        first = True
        async for screen in watch():
            before, self._screen = self._screen, screen
            blanking = screen.blanked > before.blanked
            if self._operator_until:
                acted = _sevadar_acted(before, screen) and not self._just_clicked(screen.line)
                if time.monotonic() < self._operator_until and not acted:
                    self._report_operator()
                    continue
                self._operator_until, first, blanking = 0.0, True, screen.blanked
            self._ours_is_up |= blanking  # the sevadar's blank clears whatever is there
            if first or blanking or not screen.shows_same(before):
                await self._put_up(screen)
            first = False

    async def _put_up(self, screen: Screen) -> None:
        view = view_of(screen)
        self.report(self._cannot_show(view))
        if self.trouble:
            view = Slide.BLANK
        if self._just_clicked(screen.line):
            return
        if view is not Slide.BLANK or self._ours_is_up:
            self._ours_is_up = True
            await self._show(view, screen.t)
            self._ours_is_up = view is not Slide.BLANK
            self._clicks.clear()  # this has replaced any click that the engine has yet to take up

    def _just_clicked(self, line: Line | None) -> bool:
        """Whether this is the operator's own choice coming back from the engine. They may have moved on since."""
        return line in self._clicks and time.monotonic() < self._clicks.pop(line) + ADOPTING_S

    async def _take_down(self) -> None:
        if self._ours_is_up:
            with suppress(*self.faults):
                async with asyncio.timeout(GOODBYE_S):
                    await self._show(Slide.BLANK, self._screen.t)

    def _operator_chose(self, line: Line | None, obey: Obey) -> None:
        """`None` is anything that is not a line of the corpus."""
        now = time.monotonic()
        self._ours_is_up = line is not None
        if line is None:
            self._operator_until = now + OPERATOR_IDLE_S
            self._report_operator()
            return
        self._operator_until = 0.0
        self._clicks = {clicked: at for clicked, at in self._clicks.items() if now < at + ADOPTING_S} | {line: now}
        self.report(None)
        obey(ChooseLine(line))

    def _report_operator(self) -> None:
        self.report(
            f"The operator has taken over {self._program}. Choose a line there, or a shabad here, to follow on."
        )
