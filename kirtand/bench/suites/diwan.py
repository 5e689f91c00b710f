"""Programmes spliced from labelled recordings, with what comes between and within shabads in a real one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import cycle, islice, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from kirtand.acoustic.model import Floats
from kirtand.bench.cases import Case, Stretch, TrueSegment
from kirtand.bench.definition import Definition, Length, Lengths, Name, Table
from kirtand.bench.recordings import Recording, Trial
from kirtand.bench.sound import MAX_HOURS, load_sound

Interlude = Literal["simran", "speech", "silence"]

# One mixer feeds a whole programme, so every piece is brought to one level, and silence is that mixer's noise floor.
LEVEL_RMS = 0.05
FLOOR_RMS = 5e-5


class Kind(Table):
    programmes: int = Field(ge=1, le=100)
    quotes: int = Field(0, ge=0, le=100)
    within: tuple[Interlude, ...] = ()
    between: tuple[Interlude, ...] = ()
    quote_s: Length = 20
    simran_s: Lengths = (15, 30)
    speech_s: Lengths = (30, 90)
    silence_s: Lengths = (10, 60)

    @property
    def needs(self) -> set[Interlude]:
        """The interludes that must come from the user's own recordings."""
        return {*self.within, *self.between} - {"silence"}

    def length_s(self, interlude: Interlude) -> tuple[float, float]:
        return {"simran": self.simran_s, "speech": self.speech_s, "silence": self.silence_s}[interlude]

    def longest_s(self, cases: Sequence[Case]) -> float:
        """The most that a programme of these could last."""
        interludes = [*self.within * len(cases), *islice(cycle(self.between), len(cases) - 1)]
        sung_s = sum(case.heard_s + self.quotes * self.quote_s for case in cases)
        return sung_s + sum(self.length_s(interlude)[1] for interlude in interludes)


class Take(NamedTuple):
    path: Path
    case: Case

    @property
    def sung(self) -> list[TrueSegment]:
        """The lines that are heard in full, in order."""
        case = self.case
        inside = (s for s in case.segments if case.uem.start <= s.start < s.end <= case.end_s)
        return sorted(inside, key=lambda segment: segment.start)


class Programme:
    """Audio and its labels, growing together."""

    def __init__(
        self, kind: Kind, clips: Mapping[str, Sequence[Path]], rate_hz: int, random: np.random.Generator
    ) -> None:
        self._kind, self._clips, self._rate_hz, self._random = kind, clips, rate_hz, random
        # Enough for a shabad and the recording that it quotes, however many recordings there are.
        self._levelled = lru_cache(2)(lambda path: load_sound(path, rate_hz).at_rms(LEVEL_RMS))
        self._pieces: list[Floats] = []
        self._segments: list[TrueSegment] = []
        self._interludes: list[dict[str, object]] = []

    @property
    def _end_s(self) -> float:
        return sum(map(len, self._pieces)) / self._rate_hz

    def _splice(self, take: Take, start_s: float, end_s: float, quote: bool = False) -> None:
        shift_s = self._end_s - start_s
        for segment in take.case.segments:
            start, end = max(segment.start, start_s), min(segment.end, end_s)
            if start < end:
                moved = {"start": round(start + shift_s, 2), "end": round(end + shift_s, 2)}
                self._segments.append(segment.model_copy(update=moved | ({"quote": True} if quote else {})))
        self._pieces.append(self._levelled(take.path).cut(start_s, end_s).samples)

    def interlude(self, interlude: Interlude) -> None:
        length = round(self._random.uniform(*self._kind.length_s(interlude)) * self._rate_hz)
        if interlude == "silence":
            samples = FLOOR_RMS * self._random.standard_normal(length, np.float32)
        else:
            clips = self._clips[interlude]
            clip = load_sound(clips[int(self._random.integers(len(clips)))], self._rate_hz)
            samples = clip.excerpt(length, self._random).at_rms(LEVEL_RMS).samples
        start_s = self._end_s
        self._pieces.append(samples)
        self._interludes.append({"start": round(start_s, 2), "end": round(self._end_s, 2), "kind": interlude})

    def shabad(self, take: Take, takes: Sequence[Take]) -> None:
        """One recording, broken into just after some of its lines."""
        own = {segment.true_place.shabad for segment in take.case.segments}
        quotable = [(other, line) for other in takes for line in other.sung if line.true_place.shabad not in own]
        breaks_s = [
            line.end for line, after in pairwise(take.sung) if line.true_place.shabad == after.true_place.shabad
        ]
        insertions: list[Interlude | None] = [*self._kind.within, *[None] * (self._kind.quotes if quotable else 0)]
        drawn = zip(self._random.permutation(breaks_s).tolist(), insertions, strict=False)

        start_s = take.case.uem.start
        for break_s, interlude in sorted(drawn, key=lambda pair: pair[0]):
            self._splice(take, start_s, break_s)
            start_s = break_s
            if interlude:
                self.interlude(interlude)
            else:
                other, line = quotable[self._random.integers(len(quotable))]
                self._splice(other, line.start, min(line.end, line.start + self._kind.quote_s), quote=True)
        self._splice(take, start_s, take.case.end_s)

    def trial(self, name: str) -> Trial:
        end_s = round(self._end_s, 2)
        fields = {"total_duration": end_s, "uem": Stretch(start=0, end=end_s), "interludes": self._interludes}
        case = Case.model_validate({"name": name, "video_id": name, **fields, "segments": self._segments})
        return Trial(np.concatenate(self._pieces), case)


class Diwan(Definition):
    suite = "diwan"

    kinds: dict[Name, Kind] = Field(min_length=1)

    def check(self, kind_name: str, recordings: Sequence[Recording]) -> None:
        """Whether these make programmes of this kind. Each is held in memory, like any suite's recording."""
        if len(recordings) < 2:
            raise ValueError("a diwan needs at least two labelled recordings")
        if (hours := self.kinds[kind_name].longest_s([r.whole for r in recordings]) / 3600) > MAX_HOURS:
            raise ValueError(
                f"a {kind_name} programme could last {math.ceil(10 * hours) / 10} hours, over the limit of "
                f"{MAX_HOURS}: use fewer recordings, or fewer or shorter interludes"
            )

    def trials(
        self, kind_name: str, recordings: Sequence[Recording], clips: Mapping[str, Sequence[Path]], rate_hz: int
    ) -> Iterator[Trial]:
        """The programmes of one kind. `clips` has recordings of "speech" and "simran", if the kind needs them."""
        kind = self.kinds[kind_name]
        takes = [Take(recording.path, recording.whole) for recording in recordings]
        between = cycle(kind.between)
        for number in range(1, kind.programmes + 1):
            name = f"{kind_name}{number:02}"
            random = self.random(name)
            programme = Programme(kind, clips, rate_hz, random)
            for position, index in enumerate(random.permutation(len(takes))):
                if position and kind.between:
                    programme.interlude(next(between))
                programme.shabad(takes[index], takes)
            yield programme.trial(name)
