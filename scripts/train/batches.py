"""Draw batches from a tape: stretches with the place of each frame, or whole clips with their transcripts."""

import random
from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kirtand.acoustic.phones import spell
from scripts.train import halls
from scripts.train.framing import CHUNK, FRAME, SPECTRA_PER_FRAME
from scripts.train.harmonium import harmonium
from scripts.train.layers import power_spectra
from scripts.train.manifest import Kind
from scripts.train.singing import perform
from scripts.train.tape import Clip, Reel, Tape

Shares = Mapping[Kind, float]
_CROWD_VOICES = 8
_LEFT_CLEAN = 0.25  # of rows; a direct feed from the mixer must get no worse
_SLOWED, _SLOWEST = 0.5, 2.6  # kirtan has about half as many phones in a second as the songs that stand in for it
_ACCOMPANIED = 0.3


def _fill_row(clips: list[Clip], samples: int, dice: random.Random) -> tuple[list[Clip], tuple[float, float]]:
    """Some clips, and a speed and a stretch after which they still fit in this many samples."""
    first, *others = dice.choices(clips, k=12)
    speed = max(dice.uniform(0.87, 1.15), first.length / samples)
    room = samples * min(speed, 1)
    wish = dice.choice([1, dice.uniform(1, 3 if first.kind is Kind.SPEECH else 1.3)])
    stretch = max(1, min(wish, room / first.length))
    chosen, filled = [first], first.length
    for clip in others:
        if filled + clip.length <= room / stretch:
            chosen.append(clip)
            filled += clip.length
    return chosen, (speed, stretch)


class Batches:
    def __init__(self, tape: Tape, device: torch.device, held_out: bool = False) -> None:
        self.tape, self.device = tape, device
        self._reels = {kind: Reel(c for c in tape.clips if c.kind is kind and c.held_out == held_out) for kind in Kind}
        self._beside = {kind: Reel(c for c in tape.clips if c.kind is kind) for kind in (Kind.MUSIC, Kind.SPEECH)}

    def kinds(self, shares: Shares) -> dict[Kind, float]:
        return {kind: share for kind, share in shares.items() if self._reels[kind]}

    def stretches(
        self, shares: Shares, rows: int, chunks: int, dice: random.Random
    ) -> tuple[Tensor, NDArray[np.int64]]:
        """Clean audio, and where on the tape each of its frames is."""
        shares = self.kinds(shares)
        drawn = [self._reels[kind].draw(chunks, dice) for kind in dice.choices([*shares], [*shares.values()], k=rows)]
        frames = (np.array(drawn)[..., None] + np.arange(0, CHUNK, FRAME)).reshape(rows, -1) // FRAME
        return self._read(drawn), frames

    def in_hall(self, audio: Tensor, dice: random.Random, harshness: Tensor) -> Tensor:
        """The audio with instruments, a crowd and a room drawn for each row."""
        music = self._mixed(Kind.MUSIC, 1, audio, dice)
        return halls.in_hall(audio, music, self._mixed(Kind.SPEECH, _CROWD_VOICES, audio, dice), harshness)

    def hall_spectra(self, audio: Tensor, dice: random.Random) -> Tensor:
        """The power spectra of most rows in a hall and through a loudspeaker, and of the rest as they are."""
        harshness = 1 - halls.chance(audio, _LEFT_CLEAN).float()
        return halls.colour(power_spectra(self.in_hall(audio, dice, harshness)), harshness)

    def performed(
        self, audio: Tensor, frames: NDArray[np.int64], dice: random.Random
    ) -> tuple[Tensor, NDArray[np.int64]]:
        """Like `hall_spectra`, at another pitch and pace, with the frames moved to match."""
        speed = torch.where(halls.chance(audio, 0.8), halls.uniform(audio, 0.8, 1.18), 1)
        stretch = torch.where(halls.chance(audio, _SLOWED), halls.uniform(audio, 1, _SLOWEST), 1)
        power, origins = self._as_kirtan(audio, speed, stretch, dice)
        middles = origins[:, SPECTRA_PER_FRAME // 2 :: SPECTRA_PER_FRAME].cpu().numpy()
        return power, np.take_along_axis(frames, middles // FRAME, 1)

    def _as_kirtan(self, audio: Tensor, speed: Tensor, stretch: Tensor, dice: random.Random) -> tuple[Tensor, Tensor]:
        audio, origins = perform(audio, speed, stretch)
        return self.hall_spectra(halls.add_below(audio, harmonium(audio), _ACCOMPANIED, 2, 16), dice), origins

    def transcribed(self, shares: Shares, samples: int) -> dict[Kind, list[Clip]]:
        """The clips with a transcript that fit in a row of this length, with a chunk left for the student's delay."""
        clips = {
            k: [c for c in self._reels[k].clips if c.text is not None and c.length < samples - CHUNK] for k in shares
        }
        return {kind: found for kind, found in clips.items() if found}

    def readings(
        self, shares: Shares, rows: int, samples: int, dice: random.Random
    ) -> tuple[Tensor, list[NDArray[np.int16]]]:
        """Power spectra of rows of whole clips, performed in a hall, and the phones of each row."""
        clips = self.transcribed(shares, samples)
        audio, texts, paces = np.zeros((rows, samples), np.float32), [], []
        for row, kind in enumerate(dice.choices([*clips], [shares[kind] for kind in clips], k=rows)):
            chosen, pace = _fill_row(clips[kind], samples - CHUNK, dice)
            said = np.concatenate([self.tape.read(clip.start, clip.length) for clip in chosen])
            audio[row, : len(said)] = said
            texts.append(" ".join(clip.text or "" for clip in chosen))
            paces.append(pace)
        speeds, stretches = torch.tensor(paces, device=self.device).float().split(1, 1)
        power, _ = self._as_kirtan(torch.from_numpy(audio).to(self.device), speeds, stretches, dice)
        phones, lengths = spell(texts)
        return power, np.split(phones, lengths.cumsum()[:-1])

    def _read(self, rows: list[list[int]]) -> Tensor:
        audio = np.stack([np.concatenate([self.tape.read(start, CHUNK) for start in row]) for row in rows])
        return torch.from_numpy(audio).to(self.device)

    def _mixed(self, kind: Kind, voices: int, like: Tensor, dice: random.Random) -> Tensor:
        if not self._beside[kind]:
            return torch.zeros_like(like)
        chunks = -(-like.shape[1] // CHUNK)
        tracks = self._read([self._beside[kind].draw(chunks, dice) for _ in range(len(like) + voices - 1)])
        return tracks.unfold(0, voices, 1).sum(2)[:, : like.shape[1]]
