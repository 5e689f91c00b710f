"""Align a model's frames to lines whose words may be sung in any order, though most often in their own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kirtand.acoustic.model import Floats

# In nats. In a hall each phone is less likely than the blank, and with no bonus the best path would be silence.
_UNIT_BONUS = 1.5
_JUMP = 2.0  # any break of order, even from the end of a line to the start of one
_MID_LINE = 1.5  # more to leave a line before its end, and as much again to enter one after its start


class Word(NamedTuple):
    place: int  # among the words of all the lines
    first: int  # frames
    last: int


def align(
    scores: Floats, columns: NDArray[np.int16], lengths: NDArray[np.int32], lines: Sequence[int]
) -> tuple[list[Word], Floats]:
    """The likeliest words in order, and what each frame costs on their path.

    `columns` spells the words end to end, `lengths` counts each word's units, and `lines` numbers each word's line.
    State 0 is the blank before anything. Then each unit has two states: itself, and the blank after it.
    """
    symbols = np.r_[0, np.column_stack([columns, np.zeros_like(columns)]).ravel()]
    ends = 2 * lengths.cumsum()
    starts = ends - 2 * lengths + 1
    rests = np.r_[0, ends]
    between_lines = np.diff(lines, prepend=-1, append=-1) != 0
    leaving = _MID_LINE * ~between_lines
    entering = _JUMP + np.log(between_lines.sum() - 1) + _MID_LINE * ~between_lines[:-1] - _UNIT_BONUS
    stepping = _UNIT_BONUS * (symbols[1:] > 0)
    # Two units need no blank between them, unless they are the same.
    skipping = np.where((symbols[2:] > 0) & (symbols[2:] != symbols[:-2]), _UNIT_BONUS, -np.inf)

    best = np.where(np.arange(len(symbols)) == 0, 0, -np.inf)
    options = np.full((4, len(symbols)), -np.inf)  # by how many states back the path was; the last is a jump
    moves, jumped_from = np.empty((len(scores), len(symbols)), np.int8), []
    for frame, move in zip(scores, moves, strict=True):
        left = best[rests] - leaving
        options[0], options[1, 1:], options[2, 2:] = best, best[:-1] + stepping, best[:-2] + skipping
        options[3, starts] = left.max() - entering
        move[:], best = options.argmax(0), options.max(0) + frame[symbols]
        jumped_from.append(rests[left.argmax()])

    stops = np.r_[rests, ends - 1]
    path = [stops[best[stops].argmax()]]
    for move, origin in zip(moves[:0:-1], jumped_from[:0:-1], strict=True):
        path.append(origin if move[path[-1]] == 3 else path[-1] - move[path[-1]])
    visited = np.array(path[::-1])

    firsts = np.flatnonzero(np.isin(visited, starts) & (np.diff(visited, prepend=0) != 0))
    lasts = np.flatnonzero(np.isin(visited, ends - 1) & (np.diff(visited, append=0) != 0))
    words = map(Word, starts.searchsorted(visited[firsts]).tolist(), firsts.tolist(), lasts.tolist())
    return list(words), -scores[np.arange(len(scores)), symbols[visited]]
