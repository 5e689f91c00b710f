"""Reads the follower's belief: whether a shabad is sure enough to show, which line of it, and what else to offer."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kirtand.corpus import Shabad
from kirtand.engine.ear import Phone
from kirtand.engine.follower import Follower
from kirtand.engine.screen import Candidate
from kirtand.engine.scripture import Scripture

MAX_CANDIDATES = 4
_WORTH_NAMING = 0.01
_READING = 0.8
_PLAINNESS = 8  # the power of a phone's sureness that counts it as plain


@dataclass(frozen=True)
class Patience:
    """A shown shabad comes down after so many phones in doubt."""

    phones: float
    plainness: int  # a phone counts as its sureness to this power


@dataclass(frozen=True)
class Caution:
    """How much belief each decision takes."""

    show_shabad: float = 0.97
    show_line: float = 0.7
    show_header: float = 0.9  # kirtan passes over headers, so only a plain reading puts one up
    reassure: float = 0.9  # the shown shabad explains what is heard
    doubt: float = 0.5  # it does not
    proof: float = 12  # so many plain phones explained prove it; until then it may be a bhajan's refrain
    proven: Patience = Patience(8, _PLAINNESS)  # an instrument's faint phones hardly count
    unproven: Patience = Patience(6, 1)  # a false start nearly always falls apart within a few words


CAUTION = Caution()


class Judge:
    """`row` is what would be followed with no sevadar."""

    def __init__(self, scripture: Scripture, follower: Follower, caution: Caution) -> None:
        self._scripture, self._follower, self._caution = scripture, follower, caution
        self.row: int | None = None
        self._explained: defaultdict[int, float] = defaultdict(float)  # plain phones, for each shabad while shown
        self._unexplained = 0.0
        self._look()

    def hear(self, phones: list[Phone], t: float) -> None:
        for phone in phones:
            self._follower.hear(phone)
        self._look()
        if self.row is not None:
            shabad, plain = self._scripture.shabad(self.row), sum(phone.sure**_PLAINNESS for phone in phones)
            if (chance := self._support(shabad)) > self._caution.reassure:
                self._explained[shabad] += plain
                self._unexplained = 0.0
            elif chance < self._caution.doubt:
                self._unexplained += sum(phone.sure**self._patience.plainness for phone in phones)
        self.decide(self._choose(), t)

    def decide(self, row: int | None, t: float) -> None:
        if row != self.row:
            self._unexplained = 0.0
        self.row = row
        self._follower.settle(row, self._proven, t)

    def tell(self, rows: range, row: int, t: float) -> None:
        """The sevadar says that one of these lines is being sung, and this one is the best guess."""
        self._follower.tell(rows)
        self._look()
        self._explained[self._scripture.shabad(row)] = math.inf
        self.decide(row, t)

    def recall(self, row: int, t: float) -> None:
        """Keep expecting this line and its shabad, whatever is followed meanwhile."""
        self._follower.recall(row, t)

    def exclude(self, shabads: Iterable[Shabad]) -> None:
        """Believe in none of these, until the next call."""
        self._follower.exclude(passage for shabad in shabads for passage in self._scripture.passages_of(shabad))
        self._look()

    def lose_place(self, t: float) -> None:
        self._follower.lose_place()
        self._look()
        self._explained.clear()
        self.decide(None, t)

    @property
    def _proven(self) -> bool:
        return self.row is not None and self._explained[self._scripture.shabad(self.row)] > self._caution.proof

    @property
    def _patience(self) -> Patience:
        return self._caution.proven if self._proven else self._caution.unproven

    def _look(self) -> None:
        """Take in the belief as it is now."""
        by_manner, trellis = self._follower.line_mass(), self._follower.trellis
        self.reading = bool(by_manner[-1].sum() > _READING)
        mass = by_manner.sum(0)
        self._shabad_mass = trellis.shabads, mass
        places = np.flatnonzero(mass > _WORTH_NAMING)
        lines = zip(trellis.rows[places].tolist(), mass[places].tolist(), strict=True)
        self.lines: list[tuple[int, float]] = sorted(lines, key=lambda line: -line[1])  # (row, chance), likeliest first

    def chance(self, shabad: int) -> float:
        shabads, mass = self._shabad_mass
        return float(mass @ (shabads == shabad))

    def line_of(self, shabad: int) -> int | None:
        """The line of this shabad that is being sung, if that is clear."""
        row = self._likeliest(shabad)
        if row is None:
            return None
        needed = self._caution.show_header if self._scripture.is_header[row] else self._caution.show_line
        return row if sum(chance for _, chance in self._twins(row)) > needed else None

    def candidates(self, besides: int | None) -> tuple[Candidate, ...]:
        offers: dict[int, Candidate] = {}
        for row, _ in self.lines:
            shabad, line = self._scripture.shabad(row), self._scripture.line(row)
            if line and shabad != besides and shabad not in offers:
                offers[shabad] = Candidate(line, round(self.chance(shabad), 2))
        return tuple(sorted(offers.values(), key=lambda offer: -offer.probability)[:MAX_CANDIDATES])

    def _twins(self, row: int) -> list[tuple[int, float]]:
        """The likely lines that have the same words as this one, itself included."""
        sound = self._scripture.sound
        return [(other, chance) for other, chance in self.lines if other == row or sound(other) == sound(row)]

    def _support(self, shabad: int, besides: int | None = None) -> float:
        """The chance that this shabad's words are being sung, whether from it or from another that shares them."""
        scripture, row = self._scripture, self._likeliest(shabad)
        twins = [] if row is None or scripture.is_header[row] else self._twins(row)  # thousands share a header
        shared = sum(chance for twin, chance in twins if scripture.shabad(twin) not in (shabad, besides))
        return self.chance(shabad) + shared

    def _likeliest(self, shabad: int) -> int | None:
        return next((row for row, _ in self.lines if self._scripture.shabad(row) == shabad), None)

    def _choose(self) -> int | None:
        scripture = self._scripture
        held = None if self.row is None else scripture.shabad(self.row)
        if self.lines and (leader := scripture.shabad(self.lines[0][0])) != held and self._is_sure(leader, held):
            return self.line_of(leader)
        if held is None or self._unexplained > self._patience.phones:
            return None
        row = self.line_of(held)
        return self.row if row is None else row

    def _is_sure(self, leader: int, held: int | None) -> bool:
        scripture, row = self._scripture, self.line_of(leader)
        if row is None:
            return False
        support = self._support(leader, besides=held)
        if self.reading and self.row is not None and held is not None and scripture.leads_to(self.row, row):
            support += self.chance(held)
        return support > self._caution.show_shabad
