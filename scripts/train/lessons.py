"""What a student is asked to do: match targets made from clean audio, and spell out transcribed kirtan."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from torch import Tensor, nn
from torch.nn import functional

from scripts.train import halls
from scripts.train.batches import Batches
from scripts.train.framing import CHUNK, CHUNK_FRAMES, DELAY_FRAMES
from scripts.train.layers import power_spectra
from scripts.train.manifest import Kind
from scripts.train.student import Heard, Student
from scripts.train.targets import Targets

SHARES = {Kind.KIRTAN: 40, Kind.SUNG: 74, Kind.PAATH: 18, Kind.CHANT: 12, Kind.SPEECH: 4, Kind.MUSIC: 3}
ROW_CHUNKS = 20
READING_SAMPLES = 40 * CHUNK
_SETTLING_FRAMES = CHUNK_FRAMES  # a row starts in mid-phrase, with none of the context that its targets had
_BLANK_HANDICAP = 0.7  # in nats; the follower, too, counts a phone that is less likely than the blank


class Emphasis(NamedTuple):
    """The costs that differ between distilling and tuning."""

    features: float
    phones: float


DISTILLING = Emphasis(features=6, phones=0.3)
TUNING = Emphasis(features=2, phones=1)  # a model's own features can teach it nothing, and only hold it back


def best_phones(log_probs: Tensor) -> list[NDArray[np.int16]]:
    """Each row's likeliest phones, with runs and blanks removed."""
    best = torch.cat([log_probs[..., :1] - _BLANK_HANDICAP, log_probs[..., 1:]], 2).argmax(2).cpu().numpy()
    return [(row[(row > 0) & (np.diff(row, prepend=0) != 0)] - 1).astype(np.int16) for row in best]


def ctc(log_probs: Tensor, phones: Sequence[NDArray[np.int16]]) -> Tensor:
    """The loss for each phone. A few are added to their count, since a batch of music has none."""
    columns = torch.from_numpy(np.concatenate(phones)).long().to(log_probs.device) + 1
    frames, counts = [log_probs.shape[1]] * len(phones), [len(row) for row in phones]
    loss = functional.ctc_loss(log_probs.transpose(0, 1), columns, frames, counts, reduction="sum", zero_infinity=True)
    return loss / (len(columns) + 10)


def _paired(heard: Heard, frames: NDArray[np.int64], targets: Targets) -> tuple[Heard, Heard]:
    wanted = targets.at(frames[:, _SETTLING_FRAMES:-DELAY_FRAMES], heard.log_probs.device)
    return Heard(*(part[:, _SETTLING_FRAMES + DELAY_FRAMES :] for part in heard)), wanted


class Lesson(nn.Module):
    """A student, with the layer that turns its features into the targets', which only training needs."""

    def __init__(self, student: Student, batches: Batches, targets: Targets, rows: int, emphasis: Emphasis) -> None:
        super().__init__()
        if not batches.kinds(SHARES):
            raise ValueError(f"all of {batches.tape.folder} is held out, which leaves nothing to learn from")
        self.student, self._batches, self._targets = student, batches, targets
        self._rows, self._emphasis = rows, emphasis
        self.mimic = nn.Linear(student.width, targets.width, bias=False)
        nn.init.eye_(self.mimic.weight)

    def losses(self, dice: random.Random) -> dict[str, Tensor]:
        audio, frames = self._batches.stretches(SHARES, self._rows, ROW_CHUNKS, dice)
        power, frames = self._batches.performed(audio, frames, dice)
        heard, wanted = _paired(self.student(power), frames, self._targets)
        divergence = functional.kl_div(heard.log_probs, wanted.log_probs, reduction="none", log_target=True)
        mimicked, emphasis = self.mimic(heard.features.float()), self._emphasis
        terms = {
            "frames": 3 * divergence.sum(2).mean(),
            "features": emphasis.features * functional.smooth_l1_loss(mimicked, wanted.features),
            # Unsure when a phone came, the student would spread it too thinly to be heard. CTC lets it choose a frame.
            "phones": emphasis.phones * ctc(heard.log_probs, best_phones(wanted.log_probs)),
        }
        if self._batches.transcribed({Kind.KIRTAN: 1}, READING_SAMPLES):
            power, phones = self._batches.readings({Kind.KIRTAN: 1}, -(-self._rows // 2), READING_SAMPLES, dice)
            terms["transcripts"] = ctc(self.student(power).log_probs, phones)
        return terms


@torch.no_grad()
def disagreement(student: Student, batches: Batches, targets: Targets, rows: int) -> dict[str, float]:
    """Phone error rates against the targets, in conditions that are the same for every student."""
    dice, errors, phones = random.Random(0), dict.fromkeys(("clean", "any hall", "large hall"), 0), 1
    torch.manual_seed(0)
    for _ in range(rows):
        audio, frames = batches.stretches(SHARES, 1, 2 * ROW_CHUNKS, dice)
        room = halls.rooms(halls.uniform(audio, 2, 3), halls.uniform(audio, -12, -6))
        powers = [power_spectra(audio), batches.hall_spectra(audio, dice), power_spectra(halls.convolve(audio, room))]
        heard, wanted = _paired(student(torch.cat(powers)), frames, targets)
        (truth,) = best_phones(wanted.log_probs)
        phones += len(truth)
        for condition, said in zip(errors, best_phones(heard.log_probs), strict=True):
            errors[condition] += Levenshtein.distance(truth.tolist(), said.tolist())
    return {condition: count / phones for condition, count in errors.items()}
