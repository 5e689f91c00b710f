import socket
import subprocess

import pytest

from kirtand.audio.sample import SAMPLE
from tests.daemon.fixtures import start_daemon
from tests.daemon.rigs import Mixer, Station
from tests.outputs.fixtures import broker, presenter, relay

__all__ = ["broker", "presenter", "relay", "start_daemon"]


@pytest.fixture(scope="session")
def long_sample(tmp_path_factory):
    """The sample, twelve times over."""
    path = tmp_path_factory.mktemp("audio") / "long.wav"
    subprocess.run(["ffmpeg", "-v", "error", "-stream_loop", "11", "-i", SAMPLE, "-ar", "16000", path], check=True)
    return path


@pytest.fixture
def mixer(tmp_path_factory):
    pytest.importorskip("pyaudio")
    # A socket's path must be short.
    with Mixer(tmp_path_factory.mktemp("mixer")) as mixer:
        yield mixer


@pytest.fixture
def station(tmp_path):
    with Station(tmp_path) as station:
        yield station


@pytest.fixture
def systemd(tmp_path_factory):
    """A notify socket, and the environment that names it."""
    pytest.importorskip("systemd.daemon")
    path = str(tmp_path_factory.mktemp("run") / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(path)
        listener.settimeout(60)
        yield listener, {"NOTIFY_SOCKET": path}
