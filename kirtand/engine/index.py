"""Which lines hold each run of three units, so that a newcomer is found without reading the whole scripture."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer]

_SHELF = 1 << 16  # lines; a line's place on its shelf fits 16 bits, and so does a gram
_BATCH = 1 << 12  # lines spelt at once, which bounds the memory that building takes


class GramIndex:
    def __init__(
        self, lines: int, units: int, gap: int, slots: Callable[[NDArray[np.intp]], NDArray[np.int16]]
    ) -> None:
        """`slots` spells rows as units plus one, with `gap` zeros after each line."""
        self._units, self._gap = units, gap
        self.unit_counts = np.zeros(units)
        self._shelves: list[tuple[NDArray[np.int32], NDArray[np.uint16]]] = []
        for shelf in range(0, lines, _SHELF):
            batches = range(shelf, min(shelf + _SHELF, lines), _BATCH)
            keys = np.concatenate([self._keys(row, slots(np.arange(row, min(row + _BATCH, lines)))) for row in batches])
            keys.sort()
            keys = keys[np.r_[True, keys[1:] != keys[:-1]]]
            edges = np.r_[np.searchsorted(keys, np.arange(1 << 16, dtype=np.uint32) << 16), len(keys)]
            self._shelves.append((edges.astype(np.int32), keys.astype(np.uint16)))

    def grams(self, first: Integers, second: Integers, third: Integers) -> NDArray[np.int32]:
        """Exact for 40 units; with more, some grams share a number."""
        grams: NDArray[np.int32] = ((first.astype(np.int32) * self._units + second) * self._units + third) & 0xFFFF
        return grams

    def vote(self, votes: NDArray[np.float32], grams: NDArray[np.int32], weights: NDArray[np.float32]) -> None:
        """Add each gram's weight to every line that holds it."""
        for shelf, (edges, places) in enumerate(self._shelves):
            starts, stops = edges[grams], edges[grams + 1]
            found = [places[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]
            np.add.at(votes[shelf * _SHELF :], np.concatenate(found), np.repeat(weights, stops - starts))

    def _keys(self, first_row: int, slots: NDArray[np.int16]) -> NDArray[np.uint32]:
        """A gram in the high half and its line's place in the low half."""
        units, sung = slots - 1, slots > 0
        self.unit_counts += np.bincount(units[sung], minlength=self._units)
        rows = first_row + np.cumsum(~sung, dtype=np.int32) // self._gap
        whole = sung[:-2] & sung[2:]
        grams = self.grams(units[:-2], units[1:-1], units[2:])[whole]
        keys: NDArray[np.uint32] = grams.astype(np.uint32) << 16 | rows[:-2][whole].astype(np.uint16)
        return keys
