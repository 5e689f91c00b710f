"""Decides what is shown: what the judge follows, unless the sevadar says otherwise or the hall has gone quiet."""

from dataclasses import replace
from functools import partial

from kirtand.corpus import Shabad
from kirtand.engine.commands import Blank, ChooseLine, Command, Confirm, Pause, Pin, Reject, Reset, SetMode, Waheguru
from kirtand.engine.ear import Doubles, Phone
from kirtand.engine.follower import Follower
from kirtand.engine.habits import Habits
from kirtand.engine.judge import Caution, Judge
from kirtand.engine.screen import Mode, Screen, Status
from kirtand.engine.scripture import Scripture

DWELL_S = 1.5  # the least that a sung line stays up
CHOSEN_S = 5.0  # and one that the sevadar chose
REJECTED_S = 300.0
SILENCE_S = 45.0  # with no words, the screen clears
PROGRAMME_OVER_S = 600.0  # and then a confirmation lapses
# In auto mode a confirmation also lapses once its shabad has been sung and another has then been sure for a while.
SUNG_PHONES, MOVED_ON_S = 40, 15.0
_WORD = 0.9  # how sure a phone must be to break a silence


class Director:
    def __init__(self, scripture: Scripture, prior: Doubles, habits: Habits, caution: Caution, start: Screen) -> None:
        self._scripture, self._caution = scripture, caution
        self._new_follower = partial(Follower, scripture, habits, prior)
        self._reset(start.mode, start.t)

    def _reset(self, mode: Mode, t: float) -> None:
        self.judge = Judge(self._scripture, self._new_follower(), self._caution)
        self.said = Screen(mode=mode)  # the sevadar's standing orders
        self._row: int | None = None
        self._hushed = False  # a silence hides the row
        self._keep_until_t = self._chosen_until_t = self._words_t = self._agreed_t = t
        self._agreed_phones = 0
        self._rejected: dict[Shabad, float] = {}  # until when

    def hear(self, phones: list[Phone], t: float) -> None:
        """Called for every chunk, whether or not it held phones."""
        if any(until_t <= t for until_t in self._rejected.values()):
            self._exclude({shabad: until_t for shabad, until_t in self._rejected.items() if until_t > t})
        if phones:
            self.judge.hear(phones, t)
        if any(phone.sure > _WORD for phone in phones):
            self._words_t = t
        if self.said.pinned or self.said.paused:
            return
        if t - self._words_t > SILENCE_S:
            self._fall_silent(t)
        elif self.said.confirmed:
            self._follow_confirmed(len(phones), t)
        elif self.said.mode is Mode.AUTO:
            self._show(self.judge.row, t)

    def obey(self, command: Command, t: float) -> None:
        match command:
            case Confirm(shabad):
                self._confirm(shabad.rows, shabad.first_line.index, t)
            case ChooseLine(line):
                self._confirm(range(line.index, line.index + 1), line.index, t)
                self._chosen_until_t = t + CHOSEN_S
            case Reject(shabad):
                self._reject(shabad, t)
            case Pin(on):
                self._say(pinned=on and self._row is not None)
            case Blank(on):
                self._say(blanked=on)
            case Waheguru(on):
                self._say(waheguru=on)
            case Pause(on):
                self._say(paused=on)
            case SetMode(mode):
                self._set_mode(mode)
            case Reset():
                self._reset(self.said.mode, t)

    def restore(self, screen: Screen, t: float) -> None:
        """Take up the sevadar's orders. A line that nobody chose or pinned has to be found again."""
        if screen.held and (screen.confirmed or screen.pinned):
            self.obey(ChooseLine(screen.held), t)
            self._say(confirmed=screen.confirmed)
            if not (screen.line or screen.pinned or screen.blanked or screen.paused or screen.waheguru):
                self._fall_silent(t)
        elif screen.pinned:  # on simran, which has a row but no line
            self._row = int(self._scripture.passage_edges[self._scripture.simran])
        self._say(pinned=screen.pinned, blanked=screen.blanked, paused=screen.paused, waheguru=screen.waheguru)
        self._set_mode(screen.mode)

    def screen(self, t: float) -> Screen:
        said, row = self.said, self._row
        held = None if row is None else self._scripture.line(row)
        candidates = () if said.paused else self.judge.candidates(None if row is None else self._scripture.shabad(row))
        if said.blanked:
            status = Status.BLANK
        elif said.waheguru:
            status = Status.SIMRAN
        elif said.paused:
            status = Status.PAUSED
        elif row is None or (self._hushed and not said.pinned):
            status = Status.CHOOSING if candidates else Status.LISTENING
        elif held is None:
            status = Status.SIMRAN
        else:
            status = Status.PINNED if said.pinned else Status.FOLLOWING
        line = held if status in (Status.PINNED, Status.FOLLOWING) else None
        return replace(said, t=t, status=status, line=line, held=held, candidates=candidates)

    def _say(self, **orders: bool) -> None:
        self.said = replace(self.said, **orders)  # type: ignore[arg-type]

    def _show(self, row: int | None, t: float) -> None:
        # A reader's short lines may each take less than the dwell.
        reads_on = self.judge.reading and self._row is not None and row == self._row + 1
        if row != self._row and t >= self._chosen_until_t and (t >= self._keep_until_t or reads_on):
            self._row, self._keep_until_t = row, t if row is None else t + DWELL_S
        self._hushed &= row != self._row

    def _fall_silent(self, t: float) -> None:
        """Clear the line. A confirmed shabad stays held, and comes back when it is sung."""
        if self.judge.lines or self.judge.row is not None:
            self.judge.lose_place(t)
        if t - self._words_t > PROGRAMME_OVER_S:
            self._say(confirmed=False)
        self._hushed = self.said.confirmed
        if not self.said.confirmed:
            self._row = None

    def _follow_confirmed(self, phones: int, t: float) -> None:
        assert self._row is not None
        scripture, judged = self._scripture, self.judge.row
        confirmed = scripture.shabad(self._row)
        self.judge.recall(self._row, t)
        if judged is None or scripture.shabad(judged) == confirmed:
            self._agreed_t = t
            self._agreed_phones += phones * (judged is not None)
        elif scripture.leads_to(self._row, judged):
            # A bani runs on into its next shabad, which needs no tap of its own.
            self._show(judged, t)
            return
        elif self.said.mode is Mode.AUTO and self._agreed_phones >= SUNG_PHONES and t - self._agreed_t > MOVED_ON_S:
            self._say(confirmed=False)
        if (row := self.judge.line_of(confirmed)) is not None:
            self._show(row, t)

    def _confirm(self, rows: range, first_row: int, t: float) -> None:
        judge, shabad = self.judge, self._scripture.shabad(first_row)
        same_shabad = self._row is not None and self._scripture.shabad(self._row) == shabad
        likely = [self._row, *(row for row, _ in judge.lines)]
        self._row = next((row for row in likely if row is not None and row in rows), first_row)
        self._exclude({other: until_t for other, until_t in self._rejected.items() if other.index != shabad})
        judge.tell(rows, self._row, t)
        self._say(confirmed=True, pinned=self.said.pinned and same_shabad, paused=False, waheguru=False)
        self._hushed, self._agreed_phones = False, 0
        self._words_t = self._agreed_t = t
        self._keep_until_t = t + DWELL_S

    def _reject(self, shabad: Shabad, t: float) -> None:
        self._exclude(self._rejected | {shabad: t + REJECTED_S})
        if self.judge.row in shabad.rows:
            self.judge.decide(None, t)
        if self._row in shabad.rows:
            self._row, self._hushed = None, False
            self._keep_until_t = self._chosen_until_t = t
            self._say(confirmed=False, pinned=False)

    def _exclude(self, rejected: dict[Shabad, float]) -> None:
        self._rejected = rejected
        self.judge.exclude(rejected)

    def _set_mode(self, mode: Mode) -> None:
        """Taking over from auto mode keeps the shabad that is up."""
        self.said = replace(self.said, mode=mode)
        if mode is Mode.ASSIST and self._row is not None:
            if self._scripture.line(self._row):
                self._say(confirmed=True)
            else:
                self._row = None
                self._say(pinned=False)
