"""Find what was sung of a line, word by word.

Knowing the line is not enough for a transcript: singers repeat it, go back a few words, and leave it half done. So the
model's frames are aligned to the line's words in whatever order fits, and each run of words in their right order is a
phrase.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from kirtand.acoustic.model import Chunker, Floats, Model
from scripts.train.alignment import Word, align

MAX_PHRASE_S = 16.0  # with its margins it fits a row of training
MIN_UNITS = 8
_MAX_ALIGNED = 50_000_000  # units times frames; aligning keeps two bytes for each
_MAX_PAUSE_S = 4.0
_MARGIN_S = 0.4


class Stretch(NamedTuple):
    """A time in which these lines are sung."""

    start_s: float
    end_s: float
    lines: Sequence[str]
    confidence: float = 1.0


@dataclass(frozen=True)
class Phrase:
    start_s: float
    end_s: float
    text: str  # words of the stretch's lines
    confidence: float  # the stretch's, times how well the words explain each unit against the best that any text could


def hear_whole(model: Model, samples: Floats) -> Floats:
    """Log-probabilities with the model's delay taken out, so that frame n is of the audio at n frames."""
    late = round(model.delay_s / model.frame_s)
    padded = np.pad(samples, (0, round(model.delay_s * model.rate_hz) + model.chunk_samples))
    return np.concatenate(list(map(model.listen(), Chunker(model.chunk_samples).cut(padded))))[late:]


def find_phrases(model: Model, log_probs: Floats, stretches: Iterable[Stretch]) -> Iterator[Phrase]:
    for stretch in stretches:
        written = [(number, word) for number, line in enumerate(stretch.lines) for word in line.split()]
        units, lengths = model.units.spell([word for _, word in written])
        written, lengths = list(compress(written, lengths)), lengths[lengths > 0]
        offset = round(stretch.start_s / model.frame_s)
        frames = log_probs[offset : round(stretch.end_s / model.frame_s)]
        if not 0 < len(units) * len(frames) <= _MAX_ALIGNED:
            continue
        lines, texts = zip(*written, strict=True)
        words, costs = align(frames - frames.max(1, keepdims=True), units + 1, lengths, lines)
        runs, margin = list(_runs(words, model.frame_s)), _MARGIN_S / model.frame_s
        for before, run, after in zip([None, *runs], runs, [*runs[1:], None], strict=False):
            first, last, count = run[0].first, run[-1].last + 1, sum(int(lengths[word.place]) for word in run)
            start = max(first - margin, (before[-1].last + 1 + first) / 2 if before else -offset)
            end = min(last + margin, (last + after[0].first) / 2 if after else np.inf)
            if count >= MIN_UNITS:
                yield Phrase(
                    (offset + start) * model.frame_s,
                    (offset + end) * model.frame_s,
                    " ".join(texts[word.place] for word in run),
                    stretch.confidence * float(np.exp(-costs[first:last].sum() / count)),
                )


def _runs(words: list[Word], frame_s: float) -> Iterator[list[Word]]:
    run: list[Word] = []
    for word in words:
        if run and (
            word.place != run[-1].place + 1
            or (word.first - run[-1].last) * frame_s > _MAX_PAUSE_S
            or (word.last - run[0].first) * frame_s > MAX_PHRASE_S
        ):
            yield run
            run = []
        run.append(word)
    if run:
        yield run
