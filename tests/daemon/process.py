"""The real daemon, as a child process with a state directory and a port of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def wait_for(look: Callable[[], Any], timeout_s: float = 60.0) -> Any:
    """The first true value of `look`. A daemon that is not answering yet counts as false."""
    deadline, failure = time.monotonic() + timeout_s, None
    while time.monotonic() < deadline:
        try:
            if found := look():
                return found
        except OSError as error:
            failure = error
        time.sleep(0.05)
    raise AssertionError(f"still not so after {timeout_s} s") from failure


def toml(settings: Mapping[str, Any]) -> str:
    tables = [(name, table) for name, table in settings.items() if isinstance(table, dict)]
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items() if not isinstance(value, dict)]
    return "\n".join(lines + [f"[{name}]\n{toml(table)}" for name, table in tables]) + "\n"


class DaemonProcess:
    """Each keyword is a key or a section of the configuration, as in `follow={"mode": "auto"}`."""

    def __init__(
        self, folder: Path, source: Path | str | None = None, env: Mapping[str, str] | None = None, **settings: Any
    ) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.config, self.state_dir, self._log = folder / "kirtand.toml", folder / "state", folder / "daemon.log"
        self.env = {**os.environ, **(env or {})}
        self.command = [sys.executable, "-m", "kirtand", "run", "--config", str(self.config)]
        self.command += ["--input", str(source)] if source else []
        web = {"host": "127.0.0.1", "port": self.port, **settings.get("web", {})}
        folder.mkdir(parents=True, exist_ok=True)
        self.config.write_text(toml({"state_dir": str(self.state_dir), **settings, "web": web}))
        self._pin: str | None = web.get("pin")

    def start(self, wrapper: Sequence[str] = ()) -> "DaemonProcess":
        with self._log.open("ab") as log:
            if "NOTIFY_SOCKET" in self.env:  # under systemd, the log is the journal
                self.env["JOURNAL_STREAM"] = f"{self._log.stat().st_dev}:{self._log.stat().st_ino}"
            self.process = subprocess.Popen([*wrapper, *self.command], env=self.env, stdout=log, stderr=log)
        wait_for(lambda: self.process.poll() is not None or self.state)
        assert self.process.poll() is None, self.log
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        return self.process.wait(30)

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def kirtand(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Another command, with this daemon's configuration."""
        command = [sys.executable, "-m", "kirtand", *arguments, "--config", str(self.config)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)

    @property
    def log(self) -> str:
        return self._log.read_text()

    @property
    def descriptors(self) -> int:
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    @property
    def pin(self) -> str:
        return self._pin or str(json.loads((self.state_dir / "settings.json").read_text())["pin"])

    def get(self, path: str) -> Any:
        return self._ask(path, None, {"X-Kirtand-Pin": self.pin})

    def post(self, path: str, **body: Any) -> Any:
        """The answer to `POST /api/PATH`. A refusal is an object with "error"."""
        return self._ask(path, json.dumps(body).encode(), {"X-Kirtand-Pin": self.pin})

    @property
    def state(self) -> Any:
        return self._ask("state", None, {})

    @property
    def health(self) -> Any:
        return self._ask("health", None, {})

    def trouble(self, part: str) -> str:
        return str(self.health["troubles"].get(part, ""))

    def _ask(self, path: str, body: bytes | None, headers: dict[str, str]) -> Any:
        try:
            with _DIRECT.open(urllib.request.Request(f"{self.url}/api/{path}", body, headers), timeout=30) as answer:
                return json.load(answer)
        except urllib.error.HTTPError as refusal:
            with refusal:
                return json.load(refusal)
