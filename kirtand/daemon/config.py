"""The configuration file. config/kirtand.toml describes each key."""

import io
import os
import re
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError, field_validator
from pydantic_core import ErrorDetails

from kirtand.engine.screen import Mode
from kirtand.outputs.settings import Host, MqttSettings, ShabadOsSettings, SttmSettings

SYSTEM_CONFIG = Path("/etc/kirtand/kirtand.toml")
SYSTEM_STATE = Path("/var/lib/kirtand")
MAX_BYTES = 65_536
MAX_LINE = 1_000  # tomllib's memory grows with the square of a dotted key's length

_PATHS = [(None, "state_dir"), ("follow", "model"), ("mqtt", "ca_file")]


class ConfigError(ValueError):
    """A setting is wrong. The message names it and says what is allowed, and never repeats a value."""


def _own_state_dir() -> Path:
    if service := os.environ.get("STATE_DIRECTORY"):
        return Path(service)
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "kirtand"


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class FollowSettings(_Table):
    mode: Annotated[Mode, BeforeValidator(lambda mode: str(mode).lower())] = Mode.ASSIST
    model: Path | None = None


class WebSettings(_Table):
    host: Host = "0.0.0.0"
    port: Annotated[int, Field(ge=0, le=65535, strict=True)] = 8080
    pin: SecretStr | None = None

    @field_validator("pin")
    @classmethod
    def _six_digits(cls, pin: SecretStr | None) -> SecretStr | None:
        if pin is not None and not re.fullmatch(r"[0-9]{6}", pin.get_secret_value()):
            raise ValueError("must be 6 digits")
        return pin


class AudioSettings(_Table):
    device: Annotated[str, Field(max_length=200)] = ""
    channels: Annotated[list[Annotated[int, Field(ge=1, le=128, strict=True)]], Field(min_length=1, max_length=128)] = [
        1
    ]
    stream: Annotated[str, Field(max_length=900)] = ""

    @field_validator("device")
    @classmethod
    def _one_line(cls, device: str) -> str:
        if not device.isprintable():
            raise ValueError("must be a name from `kirtand devices`")
        return device

    @field_validator("stream")
    @classmethod
    def _web_address(cls, stream: str) -> str:
        if stream and not re.fullmatch(r"(?ai)https?://[\w.-]+(:\d{1,5})?(/[!-~]*)?", stream):
            raise ValueError("must be an http:// or https:// address, with no password or space in it")
        return stream


class ProgrammeSettings(_Table):
    record: bool = False
    quota_gb: Annotated[float, Field(ge=0.001, le=10_000)] = 4


class Config(_Table):
    hall: Annotated[str, Field(min_length=1, max_length=40)] = "main"
    state_dir: Path = Field(default_factory=_own_state_dir)
    follow: FollowSettings = FollowSettings()
    web: WebSettings = WebSettings()
    audio: AudioSettings = AudioSettings()
    programme: ProgrammeSettings = ProgrammeSettings()
    mqtt: MqttSettings = MqttSettings()
    sttm: SttmSettings = SttmSettings()
    shabados: ShabadOsSettings = ShabadOsSettings()

    @property
    def translations_dir(self) -> Path:
        return self.state_dir

    @property
    def programmes_dir(self) -> Path:
        return self.state_dir / "programmes"

    def changed(self, part: str, values: Mapping[str, object]) -> "Config":
        return validate({**dict(self), part: {**dict(getattr(self, part)), **values}})


def validate(values: Mapping[str, object]) -> Config:
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        # Not chained: pydantic's own message quotes the value, which may be a password.
        raise ConfigError("; ".join(_explain(problem) for problem in error.errors()[:5])) from None


def _explain(problem: ErrorDetails) -> str:
    *tables, key = [part for part in problem["loc"] if isinstance(part, str)]
    name = ".".join([*tables, key])[:80]
    if problem["type"] == "model_type":
        return f"{name} must be a section, headed [{name}]"
    if problem["type"] != "extra_forbidden":
        return f"{name}: {problem['msg'].removeprefix('Value error, ').replace('Input should', 'must')}"
    allowed = list(type(Config.model_fields[tables[0]].default).model_fields if tables else Config.model_fields)
    nearest = "".join(f" (did you mean {match}?)" for match in get_close_matches(key[:80], allowed, n=1))
    return f"{name} is not a setting{nearest}; allowed there: {', '.join(allowed)}"


def _lower_case(table: Mapping[str, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise ConfigError(f"{key[:80]} is set twice")
        lowered[key.lower()] = _lower_case(value) if isinstance(value, dict) else value
    return lowered


def parse_toml(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise ConfigError(f"it is larger than {MAX_BYTES} bytes")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()  # with every kind of line end made \n
        for number, line in enumerate(text.split("\n"), 1):
            if len(line) > MAX_LINE:
                raise ConfigError(f"line {number} is longer than {MAX_LINE} characters")
        return _lower_case(tomllib.loads(text))
    except UnicodeDecodeError:
        raise ConfigError("it must be saved with the encoding UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        if "\N{NO-BREAK SPACE}" in text:  # invisible, and common in text from a web page
            raise ConfigError(f"{error}. The file has a no-break space: type the spaces there again") from None
        raise ConfigError(f'{error}. Text needs "straight quotes", and true and false are in lower case') from None
    except RecursionError:
        raise ConfigError("it is nested too deeply") from None


def load_config(path: Path | None = None) -> Config:
    """The settings in this file, or else the installed box's, or else the defaults."""
    path = path or (SYSTEM_CONFIG if SYSTEM_CONFIG.exists() else None)
    if path is None:
        return Config()
    try:
        with path.open("rb") as file:
            values = parse_toml(file.read(MAX_BYTES + 1))
        if path.resolve() == SYSTEM_CONFIG.resolve():
            values.setdefault("state_dir", SYSTEM_STATE)
        for table, key in _PATHS:
            section = values.get(table) if table else values
            if isinstance(section, dict) and isinstance(section.get(key), str):
                if not section[key].isprintable():
                    raise ConfigError(f"{key} has a control character in it: write a path with / and not \\")
                section[key] = path.absolute().parent / os.path.expanduser(section[key])  # noqa: PTH111 (Path's raises)
        return _with_credentials(validate(values), Path(os.environ.get("CREDENTIALS_DIRECTORY") or path.parent))
    except PermissionError as error:
        raise PermissionError(f"{error.filename} cannot be read: run this with sudo") from error
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def _with_credentials(config: Config, folder: Path) -> Config:
    file = folder / "mqtt-password"
    try:
        password = file.read_text("utf-8-sig").rstrip("\n") if config.mqtt.username and file.exists() else ""
    except UnicodeDecodeError:
        raise ConfigError(f"{file.name} must be saved with the encoding UTF-8") from None
    return config.changed("mqtt", {"password": password}) if password else config
