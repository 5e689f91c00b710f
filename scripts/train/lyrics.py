"""Correct a tape's targets by the words that are known to be sung: its songbook's, and Gurbani's.

A teacher mishears many sung phones. Where a long enough phrase of known words fits, the student learns that instead.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch.nn import functional

from kirtand.acoustic.model import Floats, load_model
from kirtand.acoustic.phones import spell
from kirtand.atomic import replacing
from kirtand.corpus import Line, load_corpus
from scripts.train.framing import FRAME, RATE_HZ
from scripts.train.lessons import best_phones
from scripts.train.manifest import Kind
from scripts.train.phrases import Stretch, find_phrases
from scripts.train.songbook import Songbook, lines_of
from scripts.train.tape import Tape
from scripts.train.targets import Targets

_FRAME_S = FRAME / RATE_HZ
_PIECE_FRAMES = 6000  # 4 minutes, in which few songs reach the most lines that a songbook will give
# Given the wrong words, a song has hardly a phrase that passes both.
_MIN_CONFIDENCE, _MIN_PHONES = 0.2, 12
_DOUBT = 0.1  # the teacher's share, since singers stray from the text and spelling is not sound


def _gurbani() -> list[str]:
    corpus = load_corpus()
    return lines_of("\n".join(Line(corpus, row).text for row in range(len(corpus))))


def _pieces(tape: Tape) -> Iterator[tuple[slice, Songbook]]:
    songbook = cache(lambda kind: Songbook(_gurbani() if kind is Kind.PAATH else tape.songbook))
    for clip in track(tape.clips, "finding the words", transient=True):
        if clip.text is None and (clip.kind is Kind.PAATH or (clip.kind is Kind.SUNG and tape.songbook)):
            first, stop = clip.start // FRAME, (clip.start + clip.length) // FRAME
            for start in range(first, stop, _PIECE_FRAMES):
                yield slice(start, min(start + _PIECE_FRAMES, stop)), songbook(clip.kind)


def _given(log_probs: Floats, phones: list[int]) -> Floats:
    """Each frame's probabilities once the phones are known. The CTC loss's gradient is how far it is from them."""
    scores = torch.tensor(log_probs, requires_grad=True)
    heard = scores.log_softmax(1)
    functional.ctc_loss(heard, torch.tensor(phones) + 1, [len(scores)], [len(phones)], 0, "sum", True).backward()
    assert scores.grad is not None
    given: Floats = (heard.exp() - (1 - _DOUBT) * scores.grad).clamp_min(1e-8).log().detach().numpy()
    return given


def correct(targets: Targets, tape: Tape, path: Path) -> None:
    """The corrected phones are kept at `path`, and are worked out only if they are not there."""
    if not path.exists():
        model, corrected, known_s = load_model(), np.array(targets.log_probs), 0.0
        for frames, songbook in _pieces(tape):
            heard = corrected[frames].astype(np.float32)
            lines = songbook.find(*best_phones(torch.from_numpy(heard)[None]))
            for phrase in find_phrases(model, heard, [Stretch(0, len(heard) * _FRAME_S, lines)]):
                phones = spell([phrase.text])[0].tolist()
                if phrase.confidence >= _MIN_CONFIDENCE and len(phones) >= _MIN_PHONES:
                    sung = slice(round(phrase.start_s / _FRAME_S), round(phrase.end_s / _FRAME_S))
                    corrected[frames][sung] = _given(heard[sung], phones)
                    known_s += phrase.end_s - phrase.start_s
        if known_s:
            print(f"the words of {known_s / 60:.0f} minutes were found", flush=True)
        with replacing(path, path.with_suffix(".partial")) as draft, draft.open("wb") as file:
            np.save(file, corrected)
    targets.log_probs = np.load(path, "r")
