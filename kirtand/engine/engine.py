"""Samples and commands in, screens out. The daemon, `follow`, `caption` and the benchmark all drive this one object."""

from collections.abc import Callable
from dataclasses import replace

from kirtand.acoustic.model import Chunker, Floats, Model
from kirtand.corpus import Shabad
from kirtand.engine.commands import Command
from kirtand.engine.director import Director
from kirtand.engine.ear import Ear, Phone
from kirtand.engine.habits import HABITS
from kirtand.engine.judge import CAUTION
from kirtand.engine.screen import Candidate, Mode, Screen
from kirtand.engine.scripture import Scripture

# The model rests once the input has stayed under this peak (-80 dBFS) for longer than the model remembers.
SILENT_PEAK, REST_AFTER_S = 1e-4, 4.0


class Engine:
    def __init__(
        self,
        scripture: Scripture,
        model: Model,
        mode: Mode = Mode.ASSIST,
        start_s: float = 0.0,
        only: Shabad | None = None,
        overhear: Callable[[list[Phone]], None] | None = None,
    ) -> None:
        """`only` rules out every other shabad. `overhear` is given the phones as they are heard."""
        self._scripture, self._rate_hz, self._start_s, self._overhear = scripture, model.rate_hz, start_s, overhear
        self._listen, self._chunker = model.listen(), Chunker(model.chunk_samples)
        self._ear = Ear(scripture, HABITS, model.frame_s)
        self._director = Director(scripture, scripture.prior_for(only), HABITS, CAUTION, Screen(start_s, mode=mode))
        self._samples, self._sound_t, self._loudest = 0, start_s, 0.0
        self.screen = self._director.screen(start_s)

    @property
    def t(self) -> float:
        """Seconds of audio that have arrived."""
        return self._start_s + (self._samples + self._chunker.waiting) / self._rate_hz

    def hear(self, samples: Floats) -> list[Screen]:
        """Each change of screen that these samples bring, dated at the end of the chunk that brought it."""
        screens = []
        for chunk in self._chunker.cut(samples):
            self._samples += len(chunk)
            screens += self._advance(self._phones(chunk))
        return screens

    def skip(self, seconds: float) -> list[Screen]:
        """Let time pass with no audio, as when the input is lost. It counts as silence."""
        self._samples += round(seconds * self._rate_hz)
        return self._advance([])

    def obey(self, command: Command) -> Screen:
        self._director.obey(command, self.t)
        self._publish()
        return self.screen

    def restore(self, screen: Screen) -> Screen:
        """Take up the sevadar's orders from before a restart."""
        self._director.restore(screen, self.t)
        self._publish()
        return self.screen

    def beliefs(self) -> list[Candidate]:
        """The likeliest lines now, whether or not one is shown."""
        lines = ((self._scripture.line(row), chance) for row, chance in self._director.judge.lines[:5])
        return [Candidate(line, chance) for line, chance in lines if line]

    def _phones(self, chunk: Floats) -> list[Phone]:
        peak = float(abs(chunk).max())
        self._loudest = max(self._loudest, peak)
        # A feed that is quiet throughout is not silent.
        if peak > SILENT_PEAK * min(1.0, 10 * self._loudest):
            self._sound_t = self.t
        if self._director.said.paused or self.t - self._sound_t > REST_AFTER_S:
            return []
        return self._ear.phones(self._listen(chunk), self.t)

    def _advance(self, phones: list[Phone]) -> list[Screen]:
        if self._overhear:
            self._overhear(phones)
        self._director.hear(phones, self.t)
        return self._publish()

    def _publish(self) -> list[Screen]:
        screen = replace(self._director.screen(self.screen.t), poor_feed=self._ear.poor)
        if screen == self.screen:
            return []
        self.screen = replace(screen, t=self.t)
        return [self.screen]
