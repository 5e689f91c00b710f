"""The real model on the bundled sample."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kirtand.audio.file import read_audio
from kirtand.audio.sample import SAMPLE, SAMPLE_SHABAD_ID
from kirtand.engine.engine import Engine
from kirtand.engine.screen import Mode
from kirtand.engine.spans import shown_spans


@pytest.fixture(scope="module")
def samples(model):
    return np.concatenate(list(read_audio(SAMPLE, model.rate_hz)))


@pytest.fixture(scope="module")
def follow(scripture, model):
    def follow(*blocks, model=model, **options):
        engine = Engine(scripture, model, Mode.AUTO, **options)
        return [screen for block in blocks for screen in engine.hear(block)]

    return follow


@pytest.fixture(scope="module")
def whole(follow, samples):
    return follow(samples)


def lines_of(screens):
    return [span.line for span in shown_spans(screens, 1e9)]


def test_the_sample_is_followed_line_by_line(whole, corpus):
    assert lines_of(whole) == corpus.shabad(SAMPLE_SHABAD_ID).lines[1:]


@settings(max_examples=6)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=200))
def test_how_samples_are_split_into_blocks_changes_nothing(follow, samples, whole, cuts):
    assert follow(*np.split(samples, sorted(int(cut * len(samples)) for cut in cuts))) == whole


@pytest.mark.parametrize("cut_s", [2.0, 7.77, 14.4])
def test_cutting_off_the_future_changes_nothing_before_the_cut(follow, samples, whole, model, cut_s):
    assert follow(samples[: round(cut_s * model.rate_hz)]) == [screen for screen in whole if screen.t <= cut_s]


@pytest.mark.parametrize("gain", [1e-3, 30])
def test_level_does_not_matter(follow, samples, whole, gain):
    assert lines_of(follow(samples * np.float32(gain))) == lines_of(whole)


@pytest.mark.parametrize("fault", [np.nan, np.inf, -1e30])
def test_it_recovers_from_samples_that_are_not_numbers(follow, samples, whole, fault):
    assert lines_of(follow(np.full(20_000, fault, np.float32), samples, samples))[-3:] == lines_of(whole)[-3:]


def test_the_model_rests_in_silence_and_loses_nothing(follow, samples, whole, model):
    listen, chunks = model.listen(), []
    counting = SimpleNamespace(**vars(model), listen=lambda: lambda chunk: chunks.append(1) or listen(chunk))
    screens = follow(samples, np.zeros(1000 * model.chunk_samples, np.float32), samples, model=counting)
    assert lines_of(screens) == 2 * lines_of(whole)
    assert len(chunks) < 2 * len(samples) / model.chunk_samples + 12


def test_only_the_given_shabad_can_be_shown(follow, samples, corpus):
    assert lines_of(follow(samples, only=corpus.shabad(3085))) == []
    assert len(lines_of(follow(samples, only=corpus.shabad(SAMPLE_SHABAD_ID)))) == 5
