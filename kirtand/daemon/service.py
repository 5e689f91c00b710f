"""The daemon as a process: signals, the journal, systemd's watchdog, and starting afresh when a thread is stuck."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Callable, Coroutine
from enum import Enum
from typing import Any, NoReturn

from kirtand.acoustic.model import Model
from kirtand.audio.feed import Source
from kirtand.daemon import memory
from kirtand.daemon.config import Config
from kirtand.daemon.daemon import Daemon
from kirtand.daemon.models import DeafModel

_TICK_S = 1.0
_LOGGED_HERE = {"audio": "input", "decoder": "decoder", "storage": "disk"}  # outputs log their own troubles
_PRIORITIES = {logging.INFO: 6, logging.WARNING: 4}  # syslog's; anything worse is 3

log = logging.getLogger(__name__)

Companion = Callable[[Daemon, int], Coroutine[Any, Any, None]]  # runs beside the daemon, given its pages' port


class Ending(Enum):
    """With the exit status of each."""

    STOP = 0
    FAIL = 1
    RESTART = os.EX_TEMPFAIL


class _JournalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"<{_PRIORITIES.get(record.levelno, 3)}>"
        return "\n".join(prefix + line for line in super().format(record).splitlines())


def start_logging(level: int = logging.INFO) -> None:
    # A copy of stderr, which itself is shut for a moment whenever PortAudio looks for devices.
    handler = logging.StreamHandler(os.fdopen(os.dup(2), "w", errors="backslashreplace"))
    stderr = os.fstat(2)
    in_journal = os.environ.get("JOURNAL_STREAM") == f"{stderr.st_dev}:{stderr.st_ino}"  # a shell may inherit it
    handler.setFormatter(_JournalFormatter() if in_journal else logging.Formatter("%(asctime)s %(message)s", "%X"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("kirtand").setLevel(level)


def _notifier() -> Callable[[str], object]:
    if "NOTIFY_SOCKET" not in os.environ:
        return lambda message: None
    try:
        from systemd.daemon import notify
    except ImportError:
        log.warning('systemd is waiting to hear from kirtand, which needs its "pi" extra to answer')
        return lambda message: None
    return lambda message: notify(message)


async def _supervise(daemon: Daemon, notify: Callable[[str], object]) -> Ending:
    chunks = 0
    told: dict[str, str] = {}
    while True:
        await asyncio.sleep(_TICK_S)
        daemon.feed.age(_TICK_S)
        daemon.storage.flush_soon()
        if chunks != (chunks := daemon.decoder.chunks):
            notify("WATCHDOG=1")
        if (troubles := dict(daemon.health().troubles)) != told:
            notify(f"STATUS={' '.join(troubles.values()) or 'Listening'}")
            for part, name in _LOGGED_HERE.items():
                if part in troubles and troubles[part] != told.get(part):
                    log.warning("%s", troubles[part])
                elif part in told and part not in troubles:
                    log.info("The %s is well again", name)
            told = troubles
        if not (daemon.decoder.thread.is_alive() and daemon.feed.thread.is_alive()):
            log.error("A thread has died, so kirtand is stopping")
            return Ending.FAIL
        if daemon.feed.stuck:
            log.error("The input has hung or keeps failing, so kirtand is starting afresh")
            return Ending.RESTART
        if isinstance(daemon.model, DeafModel) and daemon.model.replaced:
            log.info("The model's file has changed, so kirtand is starting afresh")
            return Ending.RESTART


async def _serve(config: Config, model: Model, source: Source | None, companion: Companion) -> Ending:
    notify, stopped = _notifier(), asyncio.Event()
    daemon = Daemon(config, model, source)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # as `nohup` leaves it
            asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    async with daemon.running() as port:
        memory.after_loading()
        notify("READY=1\nSTATUS=Listening")
        supervisor = asyncio.create_task(_supervise(daemon, notify))
        tasks = [supervisor, asyncio.create_task(companion(daemon, port)), asyncio.create_task(stopped.wait())]
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        for task in done:
            task.result()
        notify("STOPPING=1")
    return supervisor.result() if supervisor in done and not stopped.is_set() else Ending.STOP


def serve(config: Config, model: Model, source: Source | None, companion: Companion) -> Ending:
    """Run until a signal comes, the companion returns or the daemon gives up. The caller must then call `leave`."""
    # Not asyncio.run, which on its way out waits for every name look-up that is under way.
    return asyncio.new_event_loop().run_until_complete(_serve(config, model, source, companion))


def leave(ending: Ending) -> NoReturn:
    """End the process at once: Python's own exit would wait for threads that may be stuck in a driver or a disk."""
    sys.stdout.flush()
    # systemd must do its own restarts, or its watchdog would run on while the new process loads.
    if ending is Ending.RESTART and "NOTIFY_SOCKET" not in os.environ:
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    os._exit(ending.value)
