"""`kirtand COMMAND`. Each command is a module with `add_arguments` and `run`, imported only when it is called."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.metadata import version
from typing import NoReturn

from kirtand.bench.terminal import printable, warn

COMMANDS = {
    "demo": "try it: follow a bundled sample, with nothing to configure",
    "run": "run the daemon",
    "devices": "list the audio inputs, with a level for each channel",
    "pair": "show the control page's QR code and PIN",
    "doctor": "check the box, and say what to do about whatever is wrong",
    "programme": "list a day's shabads, or replay a recorded programme",
    "follow": "follow a recording as if it were live, and print each line",
    "caption": "write subtitles, chapters and an index for recordings",
    "label": "turn a recording into ground truth, on a local page",
    "translations": "add English and Punjabi translations from the Shabad OS database",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse repeats the arguments that it refuses, and a shell's `*` may have put any file's name there."""
        super().error(printable(message))


def report_errors(program: str, run: Callable[[], int]) -> int:
    """Run a command. Bad input, which every package raises as ValueError or OSError, becomes one sentence."""
    try:
        return run()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as error:
        sentence = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        warn(sentence, program)
        return 1


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = Parser(prog="kirtand", description="Put the line of kirtan being sung on the screens.")
    parser.add_argument("--version", action="version", version=f"kirtand {version('kirtand')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:
            module = import_module(f"kirtand.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    return report_errors("kirtand", lambda: args.run(args))
