"""The sevadar wins, at once and until they let go."""

from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kirtand.corpus import load_corpus
from kirtand.engine.commands import Blank, ChooseLine, Confirm, Pause, Pin, Reject, Reset, SetMode, Waheguru
from kirtand.engine.director import DWELL_S, PROGRAMME_OVER_S, REJECTED_S
from kirtand.engine.screen import Mode, Status
from tests.engine.stage import Stage

MAIN, OTHER, DASAM = (load_corpus().shabad(name) for name in (4713, 3085, "dasam-CG2"))
main, other = MAIN.lines, OTHER.lines


@pytest.fixture
def auto(scripture):
    stage = Stage(scripture)
    stage.sing(main[1], main[2])
    assert stage.screen.line == main[2]
    return stage


@pytest.fixture
def assisted(scripture):
    stage = Stage(scripture, Mode.ASSIST)
    stage.sing(main[1], main[2])
    stage.obey(Confirm(MAIN))
    return stage


def test_assist_mode_offers_and_waits(scripture):
    stage = Stage(scripture, Mode.ASSIST)
    assert not any(screen.line for screen in stage.sing(main[1], main[1], main[1], main[2]))
    assert stage.screen.status is Status.CHOOSING
    assert stage.screen.candidates[0].line == main[2]
    assert stage.screen.candidates[0].probability > 0.9


def test_a_confirmed_shabad_shows_at_once_and_then_follows(assisted):
    assert (assisted.screen.line, assisted.screen.confirmed, assisted.screen.candidates) == (main[2], True, ())
    assisted.sing(main[4])
    assert assisted.screen.line == main[4]


def test_assist_mode_offers_a_new_shabad_without_dropping_the_confirmed_one(assisted):
    screens = assisted.sing(*other[1:], *other[1:])
    assert {screen.line.shabad for screen in screens} == {MAIN}
    assert assisted.screen.candidates[0].line.shabad == OTHER


@pytest.mark.parametrize("shabad", [OTHER, DASAM])
def test_a_shabad_that_is_not_being_sung_stays_when_chosen(auto, shabad):
    assert auto.obey(Confirm(shabad)).line == shabad.first_line
    assert {screen.line.shabad for screen in auto.sing(*main[1:], *main[1:])} == {shabad}


def test_auto_mode_moves_on_once_a_confirmed_shabad_is_over_but_not_for_a_quote(auto):
    auto.obey(Confirm(MAIN))
    assert {screen.line.shabad for screen in auto.sing(main[3], main[4], other[1], main[5])} == {MAIN}
    auto.sing(*other[1:5])
    assert (auto.screen.line, auto.screen.confirmed) == (other[4], False)


def test_a_chosen_line_stays_against_the_singing_for_a_while(auto):
    chosen_t = auto.obey(ChooseLine(main[5])).t
    assert auto.screen.line == main[5]
    changes = [screen for screen in auto.sing(main[3]) if screen.line != main[5]]
    assert changes[0].line == main[3]
    assert changes[0].t >= chosen_t + 5


def test_a_rejected_shabad_does_not_come_straight_back(auto):
    assert auto.obey(Reject(MAIN)).line is None
    for screen in auto.sing(*main[1:]):
        assert MAIN not in [screen.shabad, *(candidate.line.shabad for candidate in screen.candidates)]
    auto.rest(REJECTED_S)
    auto.sing(main[1], main[2])
    assert auto.screen.line == main[2]


def test_rejecting_another_shabad_leaves_the_screen_alone_and_confirming_undoes_it(auto):
    assert auto.obey(Reject(OTHER)).line == main[2]
    auto.obey(Confirm(OTHER))
    auto.sing(other[3])
    assert auto.screen.line == other[3]


@pytest.mark.parametrize(
    ("order", "status", "line"),
    [(Pin, Status.PINNED, main[2]), (Blank, Status.BLANK, None), (Waheguru, Status.SIMRAN, None)],
)
def test_an_order_stands_until_it_is_lifted_and_the_place_is_kept(auto, order, status, line):
    screens = [auto.obey(order()), *auto.sing(*other[1:]), *auto.rest(PROGRAMME_OVER_S + 1), *auto.sing(*main[3:5])]
    assert {(screen.status, screen.line) for screen in screens} == {(status, line)}
    auto.obey(order(False))
    auto.rest(0.5)
    assert auto.screen.line == main[4]


def test_nothing_is_heard_in_a_pause(auto):
    assert (auto.obey(Pause()).status, auto.screen.line) == (Status.PAUSED, None)
    assert auto.sing(other[1], other[2]) == []
    assert auto.obey(Pause(False)).line == main[2]


def test_choosing_a_line_ends_a_pause_and_the_slide_but_not_a_blank(auto):
    for order in Pause(), Waheguru(), Blank():
        auto.obey(order)
    assert auto.obey(ChooseLine(main[4])).line is None
    assert auto.obey(Blank(False)).line == main[4]


def test_reset_forgets_everything_but_the_mode(assisted):
    for command in Pin(), Blank(), Reject(OTHER), Reset():
        screen = assisted.obey(command)
    assert (screen.status, screen.held, screen.candidates, screen.mode) == (Status.LISTENING, None, (), Mode.ASSIST)
    assisted.sing(other[1], other[2])
    assert assisted.screen.candidates[0].line == other[2]


def test_a_confirmation_outlasts_a_silence_but_not_the_programme(assisted):
    assisted.rest(60)
    assert (assisted.screen.line, assisted.screen.shabad) == (None, MAIN)
    assisted.sing(main[3])
    assert assisted.screen.line == main[3]
    assisted.rest(PROGRAMME_OVER_S + 1)
    assert (assisted.screen.held, assisted.screen.confirmed) == (None, False)


def test_taking_over_from_auto_mode_keeps_the_shabad(auto):
    assert auto.obey(SetMode(Mode.ASSIST)).confirmed
    auto.sing(main[3])
    assert auto.screen.line == main[3]


@pytest.mark.parametrize("orders", [[], [Pin()], [Blank()], [Pause()], [Waheguru()], [Pin(), Blank()], None])
def test_a_restart_keeps_the_sevadars_orders(scripture, assisted, orders):
    if orders is None:
        assisted.rest(60)
    for order in orders or []:
        assisted.obey(order)
    restored = Stage(scripture, start_s=assisted.screen.t).engine.restore(assisted.screen)
    assert restored == assisted.screen


@pytest.mark.parametrize("sung", [main[3], "ਵਾਹਿਗੁਰੂ " * 24], ids=["line", "simran"])
@pytest.mark.parametrize("orders", [[Pin()], [Pin(), Blank()], [Pin(), Pause()]])
def test_a_restart_keeps_a_pin_and_does_not_confirm_it(scripture, auto, sung, orders):
    auto.sing(sung)
    for order in orders:
        before = auto.obey(order)
    assert (before.pinned, before.confirmed, before.held) == (True, False, main[3] if sung == main[3] else None)
    restarted = Stage(scripture, start_s=before.t)
    assert restarted.engine.restore(before) == replace(before, candidates=())
    for order in orders:
        restarted.obey(replace(order, on=False))
    restarted.sing(other[1], other[2])
    assert restarted.screen.line == other[2]


def test_a_sung_line_never_flickers(auto):
    screens = auto.sing(*(" ".join(main[number].text.split()[:2]) for number in [3, 4, 5, 1, 2] * 3), pace=6)
    changes = [after.t for before, after in pairwise(screens) if after.line != before.line and after.line]
    assert len(changes) > 3
    assert min(later - earlier for earlier, later in pairwise(changes)) >= DWELL_S


lines, shabads = st.sampled_from(main + other + DASAM.lines[:3]), st.sampled_from([MAIN, OTHER, DASAM])
commands = st.one_of(
    st.builds(Confirm, shabads),
    st.builds(Reject, shabads),
    st.builds(ChooseLine, lines),
    st.builds(SetMode, st.sampled_from(Mode)),
    st.builds(Reset),
    *(st.builds(order, st.booleans()) for order in (Pin, Blank, Pause, Waheguru)),
)


@settings(max_examples=60)
@given(st.lists(commands | lines | st.sampled_from([3, 50, 700, "ਵਾਹਿਗੁਰੂ " * 6]), min_size=4, max_size=14))
def test_whatever_happens_the_screen_obeys_the_standing_orders(scripture, events):
    stage = Stage(scripture)
    for event in events:
        before = stage.screen
        if isinstance(event, int):
            screens = stage.engine.skip(event)
        elif isinstance(event, str) or hasattr(event, "text"):
            screens = stage.sing(event, pace=3)
        else:
            before = stage.obey(event)
            screens = [before]
            assert not isinstance(event, Confirm) or before.shabad == event.shabad
            assert not isinstance(event, Reject) or before.shabad != event.shabad
            assert not isinstance(event, ChooseLine) or before.held == event.line
        for screen in screens:
            assert screen.line in (None, screen.held)
            assert not (screen.line and (before.blanked or before.paused or before.waheguru))
            assert not before.pinned or screen.held == before.held
            assert not (screen.line and screen.mode is Mode.ASSIST) or screen.confirmed
            assert not screen.confirmed or screen.held
