import json
import shutil
from contextlib import suppress
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kirtand.acoustic.model import Chunker
from kirtand.audio.file import duration_s, read_audio
from kirtand.audio.sample import SAMPLE, SAMPLE_SHABAD_ID
from kirtand.cli.main import main
from kirtand.daemon import logbook as logbook_module
from kirtand.daemon.config import ProgrammeSettings
from kirtand.daemon.logbook import Logbook
from kirtand.daemon.logged_engine import QUIET_S, LoggedEngine
from kirtand.daemon.models import DeafModel
from kirtand.daemon.programme import MAX_LOG_BYTES, ProgrammeError, now, programme_folders, read_programme
from kirtand.daemon.replay import changes, replay
from kirtand.engine.commands import Blank, ChooseLine, Confirm, Pause, Reset
from kirtand.engine.screen import Mode, Screen


def logged(scripture, model, root, **settings):
    logbook = Logbook(root, ProgrammeSettings(**settings), model.rate_hz)
    return LoggedEngine(scripture, model, Screen(mode=Mode.AUTO), logbook, "main"), logbook


@pytest.fixture(scope="module")
def recorded(corpus, scripture, model, tmp_path_factory):
    """A programme with commands, a pause, a gap and bad samples in it."""
    root = tmp_path_factory.mktemp("state") / "programmes"
    engine, logbook = logged(scripture, model, root, record=True)
    commands = {
        12: (Confirm(corpus.shabad(SAMPLE_SHABAD_ID)), "sevadar"),
        20: (Pause(), "sevadar"),
        24: (Pause(False), "mqtt"),
        44: (ChooseLine(corpus.verse(500)), "sttm"),
    }
    for index, chunk in enumerate(Chunker(model.chunk_samples).cut(np.concatenate(list(read_audio(SAMPLE, 16_000))))):
        if index in commands:
            engine.obey(*commands[index])
        engine.hear(None if 30 <= index < 33 else chunk * {8: np.nan, 9: 50}.get(index, 1), silent=False)
        if index % 7 == 0:
            logbook.flush()
    engine.obey(Blank(), "sevadar")
    engine.end()
    logbook.flush()
    return programme_folders(root)[0]


@pytest.fixture
def copy(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "programmes" / recorded.name)


@pytest.fixture
def deaf(tmp_path):
    return DeafModel(tmp_path / "none.onnx", None)


def test_a_recorded_programme_replays_exactly(corpus, scripture, model, recorded):
    programme = read_programme(corpus, recorded / "audio.wav")
    assert changes(replay(programme, scripture, model)) == changes(programme.screens)
    assert len({screen.line for screen in programme.screens}) > 4
    assert [by for _, by, _ in programme.commands] == ["sevadar", "sevadar", "mqtt", "sttm", "sevadar"]
    assert duration_s(programme.audio) == pytest.approx(programme.end_s)


def test_nothing_is_recorded_during_a_pause(recorded, model):
    chunks = np.concatenate(list(read_audio(recorded / "audio.wav", 16_000))).reshape(-1, model.chunk_samples)
    assert not chunks[20:24].any()
    assert chunks[16:20].any()


def test_the_command_lists_the_day_and_tells_a_replay_that_differs(copy, corpus, tmp_path, capsys):
    (tmp_path / "kirtand.toml").write_text('state_dir = "."')
    command = ["programme", "--config", str(tmp_path / "kirtand.toml")]
    assert main([*command, "--json"]) == 0
    listed = [json.loads(line)["shabad_id"] for line in capsys.readouterr().out.splitlines()]
    assert listed[:2] == [SAMPLE_SHABAD_ID, corpus.verse(500).shabad.shabad_id]
    assert main([*command, "--day", str(now().date() + timedelta(days=1))]) == 0
    assert "No shabad" in capsys.readouterr().out
    assert main([*command, "--replay", str(copy)]) == 0
    (copy / "log.jsonl").write_text(
        (copy / "log.jsonl").read_text().replace('"line":"sggs-500"', '"line":"sggs-501"', 1)
    )
    assert main([*command, "--replay", str(copy)]) == 1
    assert "differs from the log at 21.12 s" in capsys.readouterr().err


def test_a_log_from_elsewhere_is_printed_as_text(copy, capsys):
    start, *rest = (copy / "log.jsonl").read_text().splitlines()
    start = json.dumps(json.loads(start) | {"kirtand": "\x1b[2J"})
    (copy / "log.jsonl").write_text("\n".join([start, *rest]).replace('"mode": "auto"', '"mode": "assist"'))
    assert main(["programme", "--replay", str(copy)]) == 1
    assert "made with kirtand ?[2J" in capsys.readouterr().err


def test_silence_is_no_programme_and_a_long_one_ends_it(corpus, scripture, deaf, tmp_path):
    engine, logbook = logged(scripture, deaf, tmp_path)
    quiet, loud = np.zeros(deaf.chunk_samples, np.float32), np.full(deaf.chunk_samples, 0.1, np.float32)
    for _ in range(2):
        for _ in range(round(QUIET_S / engine.chunk_s) + 2):
            engine.hear(quiet, silent=True)
        engine.hear(loud, silent=False)
    logbook.flush()
    first, second = (read_programme(corpus, folder) for folder in programme_folders(tmp_path))
    assert first.end_s - first.start.t == pytest.approx(QUIET_S, abs=1)
    assert (first.audio, second.audio) == (None, None)
    with pytest.raises(ProgrammeError, match="has no recording"):
        next(replay(first, scripture, deaf))


def test_the_quota_keeps_the_newest_recordings_and_all_the_logs(scripture, deaf, tmp_path):
    engine, logbook = logged(scripture, deaf, tmp_path, record=True, quota_gb=0.001)
    for _ in range(200):
        engine.hear(np.full(deaf.chunk_samples, 0.1, np.float32), silent=False)
        logbook.flush()
        assert sum(path.stat().st_size for path in tmp_path.glob("*/audio.wav")) <= 1e6
    has_audio = [(folder / "audio.wav").exists() for folder in programme_folders(tmp_path)]
    assert has_audio == sorted(has_audio)
    assert 3 <= sum(has_audio) < len(has_audio) == len(list(tmp_path.glob("*/log.jsonl")))


def test_old_logs_go_and_nothing_else_does(scripture, deaf, tmp_path, monkeypatch):
    monkeypatch.setattr(logbook_module, "MAX_PROGRAMMES", 3)
    engine, logbook = logged(scripture, deaf, tmp_path)
    labels = tmp_path / "000001-2026-01-01/labels.json"
    labels.parent.mkdir()
    labels.touch()
    for _ in range(6):
        engine.obey(Reset(), "sevadar")
        engine.end()
        logbook.flush()
    assert sorted(path.parent.name[:6] for path in tmp_path.glob("*/log.jsonl")) == ["000005", "000006", "000007"]
    assert labels.exists()


def test_a_programme_that_is_deleted_while_it_runs_begins_its_log_again(corpus, scripture, deaf, tmp_path):
    engine, logbook = logged(scripture, deaf, tmp_path / "programmes")
    engine.obey(Reset(), "sevadar")
    logbook.flush()
    shutil.rmtree(tmp_path / "programmes")
    engine.obey(Blank(), "sevadar")
    logbook.flush()
    assert read_programme(corpus, programme_folders(tmp_path / "programmes")[0]).commands == [(0, "sevadar", Blank())]


def test_a_disk_that_is_away_for_long_leaves_a_hole_and_a_true_clock(corpus, scripture, deaf, tmp_path):
    engine, logbook = logged(scripture, deaf, tmp_path, record=True)
    for index in range(300):
        engine.hear(np.full(deaf.chunk_samples, 0.1, np.float32), silent=False)
        if index >= 290:
            logbook.flush()
    programme = read_programme(corpus, programme_folders(tmp_path)[0])
    assert [entry.event for entry in programme.entries] == ["start", "hole"]
    assert duration_s(programme.audio) == pytest.approx(300 * engine.chunk_s)


@pytest.mark.parametrize(
    "resave",
    [
        lambda log: b"\xef\xbb\xbf" + log.replace(b"\n", b"\r\n"),
        lambda log: log.replace(b"\n", b"\r"),
        lambda log: log.rstrip(),
        lambda log: log + b'{"t":99,"screen":{}',
        lambda log: log + bytes(9000),
    ],
    ids=["notepad", "old Mac", "no last newline", "torn", "zeros"],
)
def test_a_resaved_or_torn_log_reads_the_same(corpus, recorded, copy, resave):
    (copy / "log.jsonl").write_bytes(resave((copy / "log.jsonl").read_bytes()))
    assert read_programme(corpus, copy).entries == read_programme(corpus, recorded).entries


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"format_version":1', '"format_version":2', "has format 2"),
        ('"by":"sttm"', '"by":[]', r"line \d+: command.by"),
        ("sggs-500", "sggs-0", "no verse 0"),
        ('"by":"sttm"', '"by":' + "[" * 2000, "recursion limit"),
        ('"by":"sttm"', '"by":' + "[" * 5000, "longer than"),
        ("\n", "\n" * MAX_LOG_BYTES, "larger than"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_log_is_refused_by_name(corpus, copy, old, new, said):
    (copy / "log.jsonl").write_text((copy / "log.jsonl").read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match=f"log.jsonl.*{said}"):
        read_programme(corpus, copy)


@given(st.floats(0, 1), st.binary(max_size=6), st.integers(0, 300))
def test_a_damaged_log_is_read_or_refused(corpus, recorded, tmp_path_factory, where, noise, lost):
    folder, log = tmp_path_factory.mktemp("damaged"), (recorded / "log.jsonl").read_bytes()
    at = int(where * len(log))
    (folder / "log.jsonl").write_bytes(log[:at] + noise + log[at + lost :])
    with suppress(ProgrammeError):
        assert read_programme(corpus, folder).screens[0].t == 0
