"""Find the words of a song among those of many, from the phones that a model heard in it."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kirtand.acoustic.phones import PHONES, spell

_RUN = 4  # phones in a row that count as a match
_MARGIN_LINES = 4  # a model may hear little of a song's first and last lines
_MAX_LINES = 150
_WORD = re.compile("[\u0900-\u0963\u0a01-\u0a5e\u0a70-\u0a75]+")
_INVISIBLE = re.compile("[\u200c\u200d\u1ced]")  # typists put these inside words
_BREAK = re.compile(r"[\r\n।॥|]|\\n")


def lines_of(text: str) -> list[str]:
    """The Devanagari and Gurmukhi of any text file, line by line. Markup and numbers fall away."""
    lines = (" ".join(_WORD.findall(line)) for line in _BREAK.split(_INVISIBLE.sub("", text)))
    return [line for line in lines if line]


def _runs(phones: NDArray[np.int16]) -> NDArray[np.int64]:
    """A number for the run that starts at each phone."""
    return np.convolve(phones, len(PHONES) ** np.arange(_RUN))[_RUN - 1 :]


class Songbook:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        phones, lengths = spell(lines)
        self._runs, self._line = _runs(phones), np.repeat(np.arange(len(lines)), lengths)
        self._rarity = np.log(len(self._runs) / np.bincount(self._runs)[self._runs])

    def find(self, heard: NDArray[np.int16]) -> list[str]:
        """The lines in a row that share most with what was heard, beyond what any line shares by chance."""
        if len(heard) < _RUN:
            return []
        shared = self._rarity * np.isin(self._runs, _runs(heard))
        gained = np.r_[0, np.bincount(self._line, shared - 3 * shared.mean() - 0.25).cumsum()]
        stop = int((gained - np.minimum.accumulate(gained)).argmax())
        start = max(int(gained[: stop + 1].argmin()), stop - _MAX_LINES)
        return list(dict.fromkeys(self.lines[max(start - _MARGIN_LINES, 0) : stop + _MARGIN_LINES]))
