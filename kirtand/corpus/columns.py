"""Text held in arrays, so that 141,000 lines load at once and take little memory."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


def narrowed(ids: NDArray[np.integer]) -> NDArray[np.integer]:
    """In 16 bits if they fit, since the corpus has a million words."""
    return ids.astype(np.uint16 if ids.max() < 1 << 16 else np.int32, copy=False)


class Strings:
    """A list of strings, kept as one run of UTF-8 with a newline after each."""

    def __init__(self, utf8: NDArray[np.uint8]) -> None:
        self._utf8 = utf8.tobytes()
        self._edges = np.r_[0, np.flatnonzero(utf8 == ord("\n")) + 1].astype(np.int32)

    @staticmethod
    def pack(strings: Iterable[str]) -> NDArray[np.uint8]:
        return np.frombuffer("".join(f"{string}\n" for string in strings).encode(), np.uint8)

    def __len__(self) -> int:
        return len(self._edges) - 1

    def __getitem__(self, index: int) -> str:
        return self._utf8[self._edges[index] : self._edges[index + 1] - 1].decode()

    def tolist(self) -> list[str]:
        return self._utf8.decode().split("\n")[:-1]

    def find(self, string: str, start: int = 0) -> int | None:
        """The first index from `start` (which must be above 0) that holds exactly this string."""
        at = self._utf8.find(f"\n{string}\n".encode(errors="replace"), self._edges[start] - 1)
        return None if at < 0 or "\n" in string else int(np.searchsorted(self._edges, at + 1))


class Words:
    """Lines as indices into a vocabulary: line n is `ids[edges[n] : edges[n + 1]]`."""

    def __init__(self, vocabulary: Strings, ids: NDArray[np.int32], counts: NDArray[np.uint8]) -> None:
        self.vocabulary = vocabulary
        self.ids = narrowed(ids)
        self.edges = np.r_[0, counts.cumsum()].astype(np.int32)

    @staticmethod
    def pack(name: str, lines: list[str]) -> dict[str, NDArray[Any]]:
        split = [line.split(" ") for line in lines]
        ids: dict[str, int] = {}
        words = [ids.setdefault(word, len(ids)) for line in split for word in line]
        return {
            f"{name}_vocabulary": Strings.pack(ids),
            f"{name}_ids": np.array(words, np.int32),
            f"{name}_counts": np.array([len(line) for line in split], np.uint8),
        }

    @classmethod
    def unpack(cls, name: str, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(Strings(arrays[f"{name}_vocabulary"]), arrays[f"{name}_ids"], arrays[f"{name}_counts"])

    def __getitem__(self, line: int) -> str:
        return " ".join(self.vocabulary[word] for word in self.ids[self.edges[line] : self.edges[line + 1]])
