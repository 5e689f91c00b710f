"""The real installer, wheel and unit under a real systemd, in a root that is thrown away.

There is no network in it, so apt does nothing and the tests' own packages stand in for those that pip would fetch.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import time
import zipfile
from pathlib import Path

import pytest

from tests.conftest import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
    "PIP_CONFIG_FILE": os.devnull,
    **{f"PIP_{option}": "1" for option in ("NO_INDEX", "NO_DEPS", "IGNORE_INSTALLED")},
}
NAMESPACES = ["--mount", "--pid", "--net", "--uts", "--ipc", "--cgroup"]
SETTINGS = """
    cat /etc/kirtand/* /var/lib/kirtand/{settings,screen}.json{,.copy} 2>&1
    stat -c '%n %U %G %a' /etc/kirtand/* /var/lib/kirtand/settings.json*
"""
INSTALLATION = "ls /opt/kirtand; readlink /opt/kirtand/current; cat /etc/systemd/system/kirtand.service"
HEALTH = "systemctl is-enabled kirtand && systemctl is-active kirtand && curl -fsS http://127.0.0.1:8123/api/state"
RUN_MODULE = "kirtand/cli/run.py"
SPOILS_THE_STATE = """
for name in "settings.json", "settings.json.copy", "screen.json":
    open(f"/var/lib/kirtand/{name}", "w").write("a later format")
raise SystemExit("this release is broken")
"""
HANGS = "import time; open('/var/lib/kirtand/hanging', 'w'); time.sleep(600)"


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


class Box:
    def __init__(self, pid, files, wheel):
        self._pid, self._files, self._wheel = pid, files, wheel

    def run(self, script):
        command = ["nsenter", "--target", self._pid, *NAMESPACES, "bash", "-c", script]
        return subprocess.run(command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def output(self, script):
        done = self.run(script)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def release(self, modules=None, unit=""):
        """The command that installs a copy of kirtand with these modules replaced, and these lines in its unit."""
        for folder in "config", "systemd":
            shutil.copytree(ROOT / folder, self._files / folder, dirs_exist_ok=True)
        (self._files / "scripts").mkdir(exist_ok=True)
        shutil.copy(ROOT / "scripts/install", self._files / "scripts")
        with (self._files / "systemd/kirtand.service").open("a") as file:
            file.write(unit)
        with zipfile.ZipFile(self._wheel) as old, zipfile.ZipFile(self._files / self._wheel.name, "w") as new:
            for name in old.namelist():
                new.writestr(name, (modules or {}).get(name) or old.read(name))
        return f"/mnt/scripts/install --wheel /mnt/{self._wheel.name}"


@pytest.fixture(scope="module")
def cgroup():
    """A group of its own, which is all that the new systemd can see."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    tree = next((place for _, place, kind, options, *_ in mounts if (kind, options[:2]) == ("cgroup2", "rw")), None)
    if not tree or os.geteuid() or subprocess.run(["unshare", *NAMESPACES, "true"]).returncode:
        pytest.skip("needs root, namespaces and a cgroup2 tree")
    group = Path(tree + Path("/proc/self/cgroup").read_text().split("0::")[1].strip(), f"kirtand-test-{os.getpid()}")
    group.mkdir()
    yield group
    wait_for(lambda: "populated 0" in (group / "cgroup.events").read_text())
    for folder, _, _ in os.walk(group, topdown=False):
        Path(folder).rmdir()


@pytest.fixture(scope="module")
def box(cgroup, tmp_path_factory):
    if not Path(f"/usr/bin/python{sysconfig.get_python_version()}").exists():
        pytest.skip("needs the tests to run on the same version of Python as the system's")
    built, files, empty = (tmp_path_factory.mktemp(name) for name in ("built", "files", "root"))
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--wheel", "--outdir", built, ROOT], check=True)
    join = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', cgroup / "cgroup.procs"]
    boot = [Path(__file__).with_name("throwaway-root"), empty, sysconfig.get_path("purelib"), files]
    with subprocess.Popen([*join, "unshare", *NAMESPACES, "--kill-child", *boot]) as machine:
        try:
            children = Path(f"/proc/{machine.pid}/task/{machine.pid}/children")
            wait_for(children.read_text)
            pid = children.read_text().strip()
            # Until it has become systemd, its root is still this system's.
            wait_for(lambda: Path(f"/proc/{pid}/comm").read_text() == "systemd\n")
            box = Box(pid, files, next(built.glob("*.whl")))
            wait_for(lambda: box.run("systemctl is-active systemd-journald").returncode == 0)
            box.output("mkdir /etc/kirtand && printf '[web]\\nport = 8123\\n' >/etc/kirtand/kirtand.toml")
            assert "PIN" in box.output(box.release())
            yield box
        finally:
            machine.kill()


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"modules": {"kirtand/daemon/config.py": "import missing"}}, "was not put in use"),
        ({"modules": {RUN_MODULE: SPOILS_THE_STATE}}, "this release is broken"),
        ({"unit": "[Service]\nExecStartPre=/bin/false\n"}, "back in use"),
        ({"unit": "[Install]\nAlias=wrong.socket\n"}, "back in use"),
    ],
    ids=["fails its check", "spoils the state", "unit does not start", "unit cannot be enabled"],
)
def test_a_failed_upgrade_leaves_the_box_as_it_was(box, fault, said):
    before = box.output(SETTINGS + INSTALLATION)
    upgrade = box.run(box.release(**fault))
    assert (upgrade.returncode, said in upgrade.stdout) == (1, True), upgrade.stdout
    assert box.output(SETTINGS + INSTALLATION) == before
    assert "listening" in box.output(HEALTH)


def test_so_does_one_whose_terminal_is_lost(box):
    before = box.output(SETTINGS + INSTALLATION)
    box.output(f"""
        set -m
        {box.release({RUN_MODULE: HANGS})} &>/dev/null &
        until rm /var/lib/kirtand/hanging; do kill -0 $! && sleep 0.2 || exit; done
        kill -HUP -$!
        ! wait $!
    """)
    assert box.output(SETTINGS + INSTALLATION) == before
    assert "listening" in box.output(HEALTH)


def test_an_upgrade_replaces_the_release_and_keeps_the_settings(box):
    before = box.output(SETTINGS)
    box.output(box.release(unit="# newer\n"))
    assert box.output(SETTINGS) == before
    installation = box.output(INSTALLATION)
    assert installation.startswith("b\ncurrent\n/opt/kirtand/b\n")
    assert installation.endswith("# newer\n")
    assert "listening" in box.output(HEALTH)


def test_the_unit_needs_no_password_file_and_restarts_a_daemon_that_hangs(box):
    restarts = "systemctl show --value --property NRestarts kirtand"
    box.output("""
        mv /etc/kirtand/mqtt-password /run/
        mkdir /run/systemd/system/kirtand.service.d
        printf '[Service]\\nWatchdogSec=6\\n' >/run/systemd/system/kirtand.service.d/sooner.conf
        systemctl daemon-reload && systemctl restart kirtand && sleep 10
    """)
    assert box.output(restarts) == "0\n"
    box.output("systemctl kill --signal STOP kirtand")
    wait_for(lambda: box.output(restarts) == "1\n" and box.run(HEALTH).returncode == 0)
    box.output("mv /run/mqtt-password /etc/kirtand/")


def test_removing_keeps_the_settings_and_purging_does_not(box):
    before = box.output(SETTINGS)
    box.output("/mnt/scripts/install remove")
    assert box.output(SETTINGS) == before
    box.output("/mnt/scripts/install purge")
    assert (
        box.output("find /opt /etc /var/lib /usr/local/bin -maxdepth 4 -name 'kirtand*'; ! pgrep -f kirtan[d]/") == ""
    )
