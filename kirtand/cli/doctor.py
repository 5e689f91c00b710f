"""`kirtand doctor`: check the box, and say what to do about whatever is wrong."""

import argparse
import platform
from importlib.metadata import version
from itertools import chain

from kirtand.bench.terminal import say
from kirtand.cli.options import add_config, add_port
from kirtand.daemon import checks
from kirtand.daemon.config import load_config
from kirtand.daemon.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_port(parser)
    parser.add_argument("--relay", action="store_true", help="ask SikhiToTheMax's relay even if that output is off")


def run(args: argparse.Namespace) -> int:
    config = Settings(load_config(args.config)).config
    if args.port is not None:
        config = config.changed("web", {"port": args.port})
    versions = ", ".join(f"{name} {version(name)}" for name in ("kirtand", "onnxruntime"))
    print(f"{versions}, Python {platform.python_version()} on {platform.machine()}\n")
    health = checks.ask_daemon(config)
    findings = chain(
        checks.check_daemon(config, health),
        checks.check_input(config.audio, health),
        checks.check_speed(config),
        checks.check_outputs(config, args.relay),
        checks.check_disk(config.state_dir),
        checks.check_board(),
    )
    told: set[checks.Finding] = set()
    for finding in findings:
        if finding not in told:
            say(f"{finding.grade:5} {finding.subject:14} {finding.advice}")
        told.add(finding)
    to_fix = sum(finding.grade is checks.Grade.FIX for finding in told)
    print(f"\n{to_fix} to fix." if to_fix else "\nNothing to fix.")
    return 1 if to_fix else 0
