"""What a network hears in each frame of a tape, worked out once, for a student to match in worse conditions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from rich.progress import track
from torch import nn

from kirtand.atomic import replacing
from scripts.train.framing import CHUNK_FRAMES, DELAY_FRAMES, FRAME, MEMORY_FRAMES
from scripts.train.layers import power_spectra
from scripts.train.student import COLUMNS, Heard
from scripts.train.tape import Tape


@dataclass(frozen=True)
class Windows:
    """How a network is slid along a tape, in frames. Those near a window's ends lack context, and are dropped."""

    length: int
    before: int
    after: int
    delay: int = 0


STUDENT_WINDOWS = Windows(50 * CHUNK_FRAMES, MEMORY_FRAMES, CHUNK_FRAMES, DELAY_FRAMES)


class Targets:
    """A row for each frame, of log-probabilities and then features, read from disk as needed."""

    def __init__(self, path: Path) -> None:
        rows = np.load(path, "r")
        self.log_probs, self._features = rows[:, :COLUMNS], rows[:, COLUMNS:]
        self.width: int = self._features.shape[1]

    def at(self, frames: NDArray[np.int64], device: torch.device) -> Heard:
        log_probs, features = (torch.from_numpy(x[frames]).to(device).float() for x in (self.log_probs, self._features))
        return Heard(log_probs.log_softmax(-1), features)


@torch.no_grad()
def work_out(network: nn.Module, windows: Windows, tape: Tape, path: Path) -> Targets:
    """The targets at `path`, which are made first if they are not there."""
    if path.exists():
        return Targets(path)
    device = next(network.eval().parameters()).device
    frames, kept = len(tape) // FRAME, windows.length - windows.before - windows.after
    with replacing(path, path.with_suffix(".partial")) as draft:
        rows = None
        for first in track(range(0, frames, kept), "listening to the clean audio", transient=True):
            audio = torch.from_numpy(tape.read((first - windows.before) * FRAME, windows.length * FRAME)).to(device)
            heard = torch.cat([part[0].float() for part in network(power_spectra(audio[None]))], 1).cpu().numpy()
            if rows is None:
                rows = np.lib.format.open_memmap(draft, "w+", np.float16, (frames, heard.shape[1]))
            rows[first : first + kept] = heard[windows.before + windows.delay :][: min(kept, frames - first)]
    return Targets(path)
