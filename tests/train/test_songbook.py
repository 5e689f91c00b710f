import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kirtand.acoustic.phones import spell
from kirtand.corpus import Line
from scripts.train.alignment import align
from scripts.train.songbook import Songbook, lines_of


@pytest.fixture(scope="module")
def songbook(corpus):
    return Songbook(lines_of("\n".join(Line(corpus, row).text for row in range(2000, 8000))))


def test_only_the_words_are_taken_from_a_file():
    text = '<string name="a">\ufeffराम ना\u200dम, लो॥१॥\\nहरि बोल 2\r\n[00:12.5]ਸਤਿ ਨਾਮੁ</string>'
    assert lines_of(text) == ["राम नाम लो", "हरि बोल", "ਸਤਿ ਨਾਮੁ"]


@pytest.mark.parametrize("first", [0, 1234, 5000])
def test_a_song_is_found_though_a_fifth_of_its_phones_are_misheard(songbook, first):
    song, dice = songbook.lines[first : first + 12], np.random.default_rng(0)
    sung = spell(song * 2)[0]
    found = songbook.find(np.where(dice.random(len(sung)) < 0.2, dice.integers(40, size=len(sung)), sung))
    assert set(song) <= set(found)
    assert len(found) < 3 * len(song)


def test_next_to_nothing_heard_finds_nothing(songbook):
    assert songbook.find(np.array([3, 4], np.int16)) == []


@given(st.data(), st.lists(st.integers(1, 4), min_size=1, max_size=8), st.integers(1, 4))
def test_words_are_aligned_in_whatever_order_they_were_sung(data, lengths, words_a_line):
    lengths = np.array(lengths, np.int32)
    columns = np.arange(1, lengths.sum() + 1, dtype=np.int16)
    spellings = np.split(columns, lengths.cumsum()[:-1])
    sung = data.draw(st.lists(st.integers(0, len(lengths) - 1), min_size=1, max_size=12))
    frames, firsts = [0] * data.draw(st.integers(0, 2)), []
    for place in sung:
        firsts.append(len(frames))
        frames += [*spellings[place].repeat(data.draw(st.integers(1, 3))), 0]
    scores = np.where(np.eye(41)[frames], 0, -30).astype(np.float32)
    words, costs = align(scores, columns, lengths, np.arange(len(lengths)) // words_a_line)
    assert [(word.place, word.first) for word in words] == list(zip(sung, firsts, strict=True))
    assert not costs.any()
