"""The corpus as the follower sees it: spelt in a model's units, with what may follow each line."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kirtand.acoustic.units import Units
from kirtand.corpus import Corpus, Kind, Line, Shabad, Source
from kirtand.corpus.columns import narrowed
from kirtand.corpus.corpus import SOURCES
from kirtand.engine.index import GramIndex
from kirtand.engine.screen import WAHEGURU

Ints = NDArray[np.integer]

GAP = 5  # silent slots after each line, so that skipping phones cannot run into the next
MAX_PASSAGE_LINES = 60
COMMON_WORDS = 2000

_SIMRAN = (
    [WAHEGURU] * 4,
    ["ਸਤਿਨਾਮੁ", WAHEGURU] * 2,
    ["ਸਤਿਨਾਮੁ"] * 2 + [WAHEGURU] * 2,
    [WAHEGURU, "ਜੀ", "ਕਾ", "ਖਾਲਸਾ", WAHEGURU, "ਜੀ", "ਕੀ", "ਫਤਹਿ"],  # the Fateh, which ends most items
)
_SIMRAN_PRIOR = 0.02
# How likely a shabad is to be begun, against one of Sri Guru Granth Sahib.
_SOURCE_PRIOR = {Source.SGGS: 1.0, Source.DASAM: 0.02}
_OTHER_SOURCE_PRIOR = 0.2
_ONLY_PRIOR = 100.0  # of a shabad that is known to be sung; above 1, as it is also sure to begin soon
_BANI_PRIOR = 2.0  # whatever its source
# How likely a jump is to land on a line.
_KIND_WEIGHT = {Kind.HEADER: 0.05, Kind.PANKTI: 1.0, Kind.RAHAO: 3.0}
_HEADER_READ = 0.5

# A verse number or "rahao" ends what is sung of a line.
_RUBRIC = re.compile("[।॥][੦-੯]|ਰਹਾਉ$")
_SPOKEN = {"ਮਃ": "ਮਹਲਾ", "੧": "ਪਹਿਲਾ", "੨": "ਦੂਜਾ", "੩": "ਤੀਜਾ", "੪": "ਚਉਥਾ", "੫": "ਪੰਜਵਾ", "੯": "ਨੌਵਾ", "੧੦": "ਦਸਵੀ"}


def ranges(starts: Ints, stops: Ints) -> Ints:
    """All of `range(start, stop)` for each pair, end to end."""
    lengths = stops - starts
    joined: Ints = (stops - lengths.cumsum()).repeat(lengths) + np.arange(lengths.sum())
    return joined


class CommonWords(NamedTuple):
    symbols: Ints  # units plus one, with two zeros after each word
    firsts: Ints
    lasts: Ints
    chances: NDArray[np.float64]


class Scripture:
    """Rows are the corpus's, then a few of simran. A passage is a shabad, or a part of a very long one."""

    def __init__(self, corpus: Corpus, units: Units) -> None:
        self.corpus, self.units = corpus, units
        self.is_header = np.r_[corpus.kinds == Kind.HEADER, [False] * len(_SIMRAN)]
        self.skips = units.delete ** np.arange(GAP, dtype=np.float64)  # the odds of so many missed in a row
        self.sound = lru_cache(256)(self._sound)  # equal for lines that are sung alike
        self._spell()
        self.common_words = self._find_common_words()
        self._divide()
        self._link()
        self.index = GramIndex(len(corpus), len(units.names), GAP, lambda rows: self.slots(rows)[0])
        counts = self.index.unit_counts + 1e-3 * self.index.unit_counts.sum()
        self.frequency: NDArray[np.float64] = counts / counts.sum()

    def slots(self, rows: Ints) -> tuple[NDArray[np.int16], Ints, Ints]:
        """These lines' units plus one, each line closed by GAP zeros; each word's length; each line's word count.

        The gap counts as a word.
        """
        first, last = self._line_edges[rows], self._line_edges[rows + 1]
        words = self._words[ranges(first, last)]
        starts, stops = self._word_edges[words], self._word_edges[words + 1]
        return self._lexicon[ranges(starts, stops)], stops - starts, last - first

    def _sound(self, row: int) -> bytes:
        return self.slots(np.array([row]))[0].tobytes()

    def line(self, row: int) -> Line | None:
        """None for simran."""
        return Line(self.corpus, row) if row < len(self.corpus) else None

    def shabad(self, row: int) -> int:
        """An index into the corpus's shabads, or -1 for simran."""
        return int(self.shabad_of[self.passage_of[row]])

    def prior_for(self, only: Shabad | None) -> NDArray[np.float64]:
        if only is None:
            return self.prior
        prior, passages = np.zeros_like(self.prior), self.passages_of(only)
        prior[passages] = _ONLY_PRIOR / len(passages)
        return prior

    def following(self, passages: Ints) -> NDArray[np.int32]:
        """The passages that a reader may be in, one line after these."""
        return self.passage_of[self.links_from(self.rows_of(passages))[1]]

    def leads_to(self, row: int, later_row: int) -> bool:
        """Whether a reader at one line, or just past it, runs on into the other's passage."""
        near = np.arange(row, min(row + 3, self.passage_edges[self.passage_of[row] + 1]))
        return self.passage_of[later_row] in self.passage_of[self.links_from(near)[1]]

    def rows_of(self, passages: Ints) -> Ints:
        return ranges(self.passage_edges[passages], self.passage_edges[passages + 1])

    def passages_of(self, shabad: Shabad) -> range:
        return range(self.passage_of[shabad.rows[0]], self.passage_of[shabad.rows[-1]] + 1)

    def links_from(self, rows: Ints) -> tuple[Ints, Ints, NDArray[np.float32]]:
        """What may be read straight after these lines: (a place in `rows`, the next row, its chance)."""
        first, last = self._link_edges[rows], self._link_edges[rows + 1]
        links = ranges(first, last)
        return np.repeat(np.arange(len(rows)), last - first), self._link_rows[links], self._link_chances[links]

    def _spell(self) -> None:
        text = self.corpus.gurmukhi
        vocabulary = text.vocabulary.tolist()
        is_rubric = np.array([_RUBRIC.match(word) is not None for word in vocabulary])
        simran = [word for line in _SIMRAN for word in line]
        units, lengths = self.units.spell([_SPOKEN.get(word, word) for word in vocabulary] + simran)
        # Words that are sung alike are one word here, which leaves few enough to number in 16 bits.
        spelt, edges = np.r_[units + 1, [0] * GAP].astype(np.int16).tobytes(), 2 * np.r_[0, lengths, GAP].cumsum()
        sounds: dict[bytes, int] = {}
        sound_of = narrowed(np.array([sounds.setdefault(spelt[a:b], len(sounds)) for a, b in pairwise(edges.tolist())]))
        self._lexicon = np.frombuffer(b"".join(sounds), np.int16)
        self._word_edges = np.r_[0, np.cumsum([len(sound) // 2 for sound in sounds])].astype(np.int32)

        rubrics = np.flatnonzero(is_rubric[text.ids])
        sung = (lengths > 0)[text.ids]
        sung[ranges(rubrics, text.edges[np.searchsorted(text.edges, rubrics, "right")])] = False
        words = np.r_[sound_of[text.ids[sung]], sound_of[len(vocabulary) : -1]]
        counts = np.r_[np.add.reduceat(sung, text.edges[:-1], dtype=np.int32), [len(line) for line in _SIMRAN]]
        self._words = np.insert(words, counts.cumsum(), sound_of[-1])
        self._line_edges = np.r_[0, (counts + 1).cumsum()].astype(np.int32)

    def _find_common_words(self) -> CommonWords:
        counts = np.bincount(self._words[: self._line_edges[self.corpus.verses]])[:-1]
        words = np.argsort(-counts, kind="stable")[:COMMON_WORDS]
        first, last = self._word_edges[words], self._word_edges[words + 1]
        symbols = np.insert(self._lexicon[ranges(first, last)], (last - first).cumsum().repeat(2), 0).astype(np.intp)
        stops = (last - first + 2).cumsum()
        return CommonWords(symbols, np.r_[0, stops[:-1]], stops - 3, counts[words] / counts[words].sum())

    def _divide(self) -> None:
        corpus = self.corpus
        starts: list[int] = []
        for start, stop in pairwise(corpus.shabad_edges.tolist()):
            parts = -((start - stop) // MAX_PASSAGE_LINES)
            starts += [start + (stop - start) * part // parts for part in range(parts)]
        self.passage_edges: Ints = np.array([*starts, len(corpus), len(self.is_header)])
        self.passage_of = np.repeat(np.arange(len(starts) + 1, dtype=np.int32), np.diff(self.passage_edges))
        self.simran = len(starts)
        self.shabad_of = np.r_[corpus.shabad_of_line[starts], -1]  # for each passage

        weights = np.array([_KIND_WEIGHT[kind] for kind in Kind], np.float32)[corpus.kinds]
        self.line_weights = np.r_[weights, np.ones(len(_SIMRAN), np.float32)]
        totals = np.add.reduceat(self.line_weights, self.passage_edges[:-1])
        self.line_weights /= totals[self.passage_of]

        by_source = np.array([_SOURCE_PRIOR.get(source, _OTHER_SOURCE_PRIOR) for source in SOURCES])
        prior = by_source[corpus.sources[self.shabad_of[:-1]]]
        for runs in corpus.banis.values():
            for run in runs:
                prior[self.passage_of[run.start] : self.passage_of[run[-1]] + 1] = _BANI_PRIOR
        # A longer passage has more lines to begin on, and one of headers has none.
        prior *= np.minimum(totals[:-1], np.sqrt(10 * totals[:-1]))
        self.prior: NDArray[np.float64] = np.r_[prior / prior.sum() * (1 - _SIMRAN_PRIOR), _SIMRAN_PRIOR]

    def _link(self) -> None:
        """A line leads to the next in the book, and to the next in any bani that leaves the book's order there."""
        size = len(self.corpus)
        turns = defaultdict(set)
        for runs in self.corpus.banis.values():
            for run, following in pairwise(runs):
                turns[run[-1]].add(following.start)
        rows = np.r_[np.arange(size - 1), [row for row, targets in turns.items() for _ in targets]]
        targets = np.r_[np.arange(1, size), [target for targets in turns.values() for target in sorted(targets)]]
        chances = 1 / np.bincount(rows)[rows]
        # Headers are read in paath and passed over in kirtan.
        panktis = np.flatnonzero(~self.is_header)
        skips = self.is_header[targets]
        chances[skips] *= _HEADER_READ
        rows = np.r_[rows, rows[skips]]
        targets = np.r_[targets, panktis[np.searchsorted(panktis, targets[skips])]]
        chances = np.r_[chances, chances[skips] * (1 - _HEADER_READ) / _HEADER_READ]
        order = np.argsort(rows, kind="stable")
        self._link_edges = np.searchsorted(rows[order], np.arange(len(self.is_header) + 1)).astype(np.int32)
        self._link_rows, self._link_chances = targets[order].astype(np.int32), chances[order].astype(np.float32)
