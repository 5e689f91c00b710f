import json
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kirtand.audio.sample import SAMPLE
from kirtand.bench.cases import Place, read_cases
from kirtand.bench.files import BadFileError
from kirtand.bench.recordings import Recording
from kirtand.bench.robustness.conditions import Robustness
from kirtand.bench.score import Showing
from kirtand.bench.sound import Sound
from kirtand.bench.suites.bani import bani_lines, in_order
from kirtand.bench.suites.diwan import Diwan
from kirtand.bench.suites.joins import Joins
from tests.bench.labels import case, truth

RATE_HZ = 8000


def write_tones(path, pitches_hz, each_s=4):
    t = np.arange(each_s * RATE_HZ) / RATE_HZ
    samples = np.concatenate([0.3 * np.sin(2 * np.pi * pitch * t) for pitch in pitches_hz], dtype=np.float32)
    path.write_bytes(Sound(samples, RATE_HZ).wav())
    return path


def pitch_hz(samples, start_s, end_s):
    piece = samples[round(start_s * RATE_HZ) : round(end_s * RATE_HZ)]
    return np.abs(np.fft.rfft(piece)).argmax() * RATE_HZ / len(piece)


def report(suite):
    return json.loads(Path(f"kirtand-{suite}.report.json").read_text())


@pytest.fixture
def tuneful(tmp_path):
    """Recordings in which a line's pitch says which it is: 1000 Hz a shabad, and 100 Hz a line."""
    recordings = []
    for shabad in 1, 2, 3:
        path = write_tones(tmp_path / f"{shabad}.wav", [1000 * shabad + 100 * line for line in range(4)])
        labels = case(16, *((4 * line, 4 * line + 4, shabad, line) for line in range(4)), video_id=path.stem)
        recordings.append(Recording(path.stem, path, (labels,)))
    return recordings


def test_joins_are_spread_seeded_and_heard_from_where_they_say(tuneful):
    suite = Joins.load().model_copy(update={"joins": 3, "min_heard_s": 4})
    trials = list(suite.trials(tuneful[:1], RATE_HZ))
    starts_s = [trial.case.uem.start for trial in trials]
    assert all(4 * part <= start_s <= 4 * part + 4 for part, start_s in enumerate(starts_s))
    assert [len(trial.samples) / RATE_HZ for trial in trials] == pytest.approx([16 - start_s for start_s in starts_s])
    assert [pitch_hz(trial.samples, 0, 0.1) for trial in trials] == [
        1000 + 100 * (start_s // 4) for start_s in starts_s
    ]
    whole = tuneful[0].whole
    assert suite.late_cases(whole) == [trial.case for trial in trials]
    assert suite.late_cases(whole) != suite.model_copy(update={"seed": 2}).late_cases(whole)


def test_a_diwans_labels_match_its_sound(tuneful, tmp_path):
    pitches_hz = {"speech": 300, "simran": 500}
    clips = {kind: [write_tones(tmp_path / f"{kind}.wav", [pitch])] for kind, pitch in pitches_hz.items()}
    trials = list(Diwan.load().trials("mixed", tuneful, clips, RATE_HZ))
    for samples, labels in trials:
        assert len(samples) / RATE_HZ == pytest.approx(labels.total_duration, abs=0.01)
        for s in labels.segments:
            assert pitch_hz(samples, s.start, s.end) == pytest.approx(1000 * s.shabad_id + 100 * s.line_idx, abs=1)
        for part in (part for part in labels.interludes if part["kind"] != "silence"):
            assert pitch_hz(samples, part["start"], part["end"]) == pytest.approx(pitches_hz[part["kind"]], abs=1)
        assert sorted(key for key, _ in groupby(s.shabad_id for s in labels.segments if not s.quote)) == [1, 2, 3]
        quotes = [labels.segments[n - 1 : n + 2] for n, segment in enumerate(labels.segments) if segment.quote]
        assert [before.shabad_id == after.shabad_id != quote.shabad_id for before, quote, after in quotes] == [True] * 3
    assert {part["kind"] for trial in trials for part in trial.case.interludes} == {"speech", "simran", "silence"}
    assert next(Diwan.load().trials("mixed", tuneful, clips, RATE_HZ)).case == trials[0].case


@pytest.mark.parametrize(
    ("order", "percent"), [([0, 1, 2, 3], 100), ([0, 9, 1, 2], 75), ([3, 2, 1, 0], 25), ([0, None, None, 3], 50)]
)
def test_only_what_goes_forwards_through_a_bani_counts(corpus, order, percent):
    lines = bani_lines(corpus, "jaap sahib")
    places = [Place.of(corpus.verse(7) if position is None else lines[position]) for position in order]
    figures = in_order(lines, [Showing(5 * n, 5 * n + 5, place) for n, place in enumerate(places)], 20)
    assert (figures["in_order_percent"], figures["other_source_s"]) == (percent, 5 * order.count(None))


def test_sticking_on_one_line_is_not_following(corpus):
    lines = bani_lines(corpus, "Sohila Sahib")
    assert in_order(lines, [Showing(0, 200, Place.of(lines[3]))], 200)["in_order_percent"] == 10


def test_joins_from_the_command_line(bench, gt):
    Path("two.toml").write_bytes("joins = 2\r\nmin_heard_s = 12\r\n".encode("utf-8-sig"))
    assert bench("joins", "--gt", gt, "--config", "two.toml")[0] == 0
    assert (report("joins")["overall"]["cases"], report("joins")["overall"]["correct_locks"]) == (2, 2)


def test_a_saved_diwan_can_be_scored_again(bench, gt):
    write_tones(gt.parent / "audio/w.wav", [440])
    (gt / "w.json").write_text(json.dumps(truth(4, (0, 4, 1, 1), video_id="w")))
    Path("one.toml").write_text("kinds.plain.programmes = 1\nkinds.talk = {programmes = 1, between = ['speech']}")
    code, _, errors = bench("diwan", "--gt", gt, "-c", "one.toml", "--save", "saved", "--out", "out")
    assert code == 0
    assert "talk programmes are left out: they need --speech" in errors
    assert [each.total_duration for each in read_cases(Path("saved"))] == [29]
    assert f"({report('diwan')['groups'][0]['correct']}/29 frames)" in bench("--gt", "saved", "--pred", "out")[1]


@pytest.mark.parametrize(
    ("suite", "heard_s", "definition", "message"),
    [
        ("diwan", 10_790, "", "a shabads programme could last 3.1 hours, over the limit of 3"),
        ("diwan", 4, "kinds.a.programmes = 1\nkinds.b = {programmes = 1, %s}", "a b programme could last 4.1 hours"),
        ("joins", 20_000, "", "is over the limit of 3 hours"),
    ],
)
def test_a_trial_too_long_to_hold_is_refused(bench, gt, monkeypatch, suite, heard_s, definition, message):
    monkeypatch.setattr("kirtand.bench.replay.Player.play", lambda *_: pytest.fail("a trial was heard"))
    write_tones(gt.parent / "audio/a.wav", [440])
    (gt / "a.json").write_text(json.dumps(truth(heard_s, (0, 4, 1, 1), video_id="a")))
    Path("long.toml").write_text(definition.replace("%s", "within = ['silence', 'silence'], silence_s = [1, 3600]"))
    code, _, errors = bench(suite, "--gt", gt, "-c", "long.toml")
    assert (code, message in errors) == (1, True), errors


def test_not_gurbani_counts_the_time_that_lines_are_up(bench, tmp_path):
    assert bench("not-gurbani", write_tones(tmp_path / "tone.wav", [440]), SAMPLE)[0] == 0
    tone, sample = report("not-gurbani")["cases"]
    assert (tone["shown_s"], tone["shabads"], sample["shabads"]) == (0, None, "sggs-4713")
    assert sample["shown_s"] > 15


def test_a_recording_of_something_else_is_outside_the_bani(bench):
    assert "Sohila Sahib" in bench("bani", "Sohla", SAMPLE)[2]
    assert bench("bani", "Sohila Sahib", SAMPLE)[0] == 0
    (row,) = report("bani")["cases"]
    assert row["in_order_percent"] == 0
    assert row["outside_s"] > 15


@pytest.mark.parametrize(
    ("suite", "text", "message"),
    [
        (Joins, "joins = ", "Invalid value"),
        (Joins, "joins = 0", "joins"),
        (Joins, "a." * 30_000 + "a = 1", "line 1 is longer"),
        (Joins, "a = " + "[\n" * 5000, "nested too deeply"),
        (Joins, "jions = 3", "jions"),
        (Joins, "format_version = 2", "format_version"),
        (Diwan, "kinds.a = {programmes = 1, speech_s = [9, 1]}", "kinds.a.speech_s"),
        (Robustness, "metrics = ['bleu']", "metrics.0"),
        (Robustness, "conditions.clean = []", "clean is taken"),
        (Robustness, "conditions.'../a' = []", "pattern"),
        (Robustness, "conditions.a = [{step = 'noise', snr_db = [nan, 1]}]", "snr_db"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_definition_is_named_with_its_field(tmp_path, suite, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(BadFileError, match=rf"mine\.toml.*{message}"):
        suite.load(tmp_path / "mine.toml")


@given(st.sampled_from(["seed", "joins", "min_heard_s"]), st.integers(-2, 2000) | st.floats() | st.text(max_size=4))
def test_any_definition_is_refused_or_gives_joins(tmp_path_factory, key, value):
    path = tmp_path_factory.getbasetemp() / "fuzzed.toml"
    path.write_text(f"{key} = {value!r}", "utf-8")
    try:
        cases = Joins.load(path).late_cases(case(100))
    except BadFileError:
        cases = []
    assert all(0 <= each.uem.start <= each.end_s for each in cases)
