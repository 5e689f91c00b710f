import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from kirtand.daemon import config as config_module
from kirtand.daemon.config import MAX_BYTES, Config, ConfigError, load_config, parse_toml, validate
from tests.conftest import ROOT

EXAMPLE = (ROOT / "config/kirtand.toml").read_text()
TABLES = {name: field.default for name, field in Config.model_fields.items() if isinstance(field.default, BaseModel)}
KEYS = [(name, key) for name, table in TABLES.items() for key in type(table).model_fields]
CLEAN = 'hall = "ਦਰਬਾਰ"\n[follow]\nmode = "auto"\n[audio]\nchannels = [3, 4]\n'


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "kirtand.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(tmp_path / "kirtand.toml")

    return load


def test_the_shipped_file_sets_nothing_and_shows_every_default(load):
    assert load(EXAMPLE) == Config()
    uncommented = re.sub(r"(?m)^#(?=\w)", "", EXAMPLE)
    assert [(name, key) for name, key in KEYS if key not in parse_toml(uncommented.encode())[name]] == []
    without_examples = re.sub(r"(?m)^#.*example.*\n(# .*\n)*.*\n", "", uncommented.split("\n\n", 1)[1])
    assert "enabled = false" in without_examples
    assert load(without_examples) == Config()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("follow", "Follow").replace('mode = "auto"', 'MODE = "Auto"'),
        CLEAN.rstrip(),
    ],
)
def test_how_a_file_was_saved_makes_no_difference(load, saved):
    assert load(saved) == load(CLEAN) != Config()


def test_any_line_end_ends_a_line(load):
    assert load(EXAMPLE.replace("\n", "\r")) == Config()
    assert load(CLEAN.replace("\n", "\r")) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[audio]\nchanels = [1]", r"audio.chanels is not a setting \(did you mean channels\?\).*device, channels"),
        ("[mqt]\nenabled = true", r"mqt is not a setting \(did you mean mqtt\?\)"),
        ('[follow]\nmode = "fast"', "follow.mode: must be 'assist' or 'auto'"),
        ("[web]\nport = 70000", "web.port: must be less than or equal to 65535"),
        ("[web]\nport = true", "web.port: must be a valid integer"),
        ("[audio]\nchannels = [0]", "audio.channels: must be greater than or equal to 1"),
        ('[audio]\nstream = "file:///etc/hostname"', "audio.stream: must be an http"),
        ('[audio]\ndevice = "a\\nREADY=1"', "audio.device: must be a name"),
        ("[programme]\nquota_gb = nan", "programme.quota_gb: must be a finite number"),
        ("mqtt = true", r"mqtt must be a section, headed \[mqtt\]"),
        ("hall = “main”", "line 1.*straight quotes"),
        ('hall =\N{NO-BREAK SPACE}"main"', "line 1.*no-break space"),
        ('hall = "a"\nHall = "b"', "Hall is set twice"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("#\n" * MAX_BYTES, "larger than"),
        ("a." * 20_000 + "a = 1", "line 1 is longer than"),
        ("a = " + "[\n" * 20_000, "nested too deeply"),
        ('state_dir = "a\\u0000b"', "state_dir"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_mistake_is_named_with_its_file(load, content, said):
    with pytest.raises(ConfigError, match=f"kirtand.toml: .*{said}"):
        load(content)


@pytest.mark.parametrize(
    "content", ['[web]\npin = "hunter2"', '[sttm]\npin = "hunter2"', '[mqtt]\npassword = "hunter2"']
)
def test_an_error_never_repeats_a_secret(load, content):
    with pytest.raises(ConfigError) as refusal:
        load(content)
    assert "hunter2" not in str(refusal.value)


def test_paths_start_from_the_file(load, tmp_path):
    config = load('state_dir = "state"\n[follow]\nmodel = "m.onnx"')
    assert (config.state_dir, config.follow.model) == (tmp_path / "state", tmp_path / "m.onnx")


def test_the_password_may_come_from_a_credential(load, tmp_path, monkeypatch):
    (tmp_path / "mqtt-password").write_bytes(b"beside\r\n")
    assert load('[mqtt]\nusername = "box"').mqtt.password.get_secret_value() == "beside"
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials/mqtt-password").write_text("from systemd\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path / "credentials"))
    assert load('[mqtt]\nusername = "box"').mqtt.password.get_secret_value() == "from systemd"


def test_a_password_in_another_encoding_is_named_and_not_quoted(load, tmp_path):
    (tmp_path / "mqtt-password").write_bytes("café".encode("cp1252"))
    with pytest.raises(ConfigError, match=r"mqtt-password must be saved with the encoding UTF-8$"):
        load('[mqtt]\nusername = "box"')


def test_an_installed_box_keeps_its_state_apart_from_a_users(tmp_path, monkeypatch):
    monkeypatch.setattr(config_module, "SYSTEM_CONFIG", tmp_path / "kirtand.toml")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
    assert load_config().state_dir == tmp_path / "kirtand"
    (tmp_path / "kirtand.toml").touch()
    assert load_config().state_dir == config_module.SYSTEM_STATE


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
)


@given(st.lists(st.tuples(st.sampled_from(KEYS), VALUES), min_size=1, max_size=4))
def test_any_value_is_taken_or_refused_by_its_section(settings):
    try:
        outcome = validate({table: {key: value} for (table, key), value in settings})
    except ConfigError as error:
        outcome = str(error)
    assert isinstance(outcome, Config) or outcome.startswith(tuple(table for (table, _), _ in settings))


@given(st.integers(0, len(CLEAN)), st.binary(max_size=12), st.integers(0, 5))
def test_a_damaged_file_is_read_or_refused(at, noise, lost):
    with suppress(ConfigError):
        assert isinstance(validate(parse_toml(CLEAN.encode()[:at] + noise + CLEAN.encode()[at + lost :])), Config)
