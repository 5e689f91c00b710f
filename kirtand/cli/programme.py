"""`kirtand programme`: a day's list of shabads, or one programme's log or replay."""

import argparse
import json
import sys
from datetime import date
from itertools import zip_longest
from pathlib import Path

from kirtand.acoustic.model import load_model
from kirtand.bench.terminal import printable, say, warn
from kirtand.cli.options import add_config
from kirtand.corpus import load_corpus
from kirtand.daemon.config import Config, load_config
from kirtand.daemon.models import fingerprint
from kirtand.daemon.programme import Sung, days_shabads, now, read_programme
from kirtand.daemon.replay import changes, replay
from kirtand.engine.scripture import Scripture
from kirtand.engine.wire import line_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--day", metavar="YYYY-MM-DD", help="list this day's shabads (default: today's)")
    what.add_argument("--replay", type=Path, metavar="FOLDER", help="replay a recording, and compare with its log")
    parser.add_argument("--json", action="store_true", help="print one object to a line")


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    if args.replay:
        return _replay(config, args.replay, args.json)
    return _list(config, date.fromisoformat(args.day) if args.day else now().date(), args.json)


def _list(config: Config, day: date, as_json: bool) -> int:
    found = list(days_shabads(load_corpus(), config.programmes_dir, day))
    previous = None
    for sung in found:
        if not isinstance(sung, Sung):
            warn(sung, "kirtand")
        elif previous != (previous := sung.line.shabad):
            line = sung.line.shabad.first_line
            if as_json:
                entry = {"at": sung.at.isoformat(), "programme": str(sung.programme), **line_json(line)}
                print(json.dumps(entry, ensure_ascii=False))
            else:
                print(f"{sung.at:%H:%M}  {line.text}  ({line.shabad.source.label}, ang {line.ang})")
    if not found and not as_json:
        say(f"No shabad was shown on {day}, by the logs in {config.programmes_dir}.")
    return 0 if all(isinstance(sung, Sung) for sung in found) else 1


def _replay(config: Config, folder: Path, as_json: bool) -> int:
    corpus, model = load_corpus(), load_model(config.follow.model)
    programme = read_programme(corpus, folder)
    replayed = changes(replay(programme, Scripture(corpus, model.units), model))
    for t, stored in replayed:
        screen = stored.find(corpus, t)
        plain = f"{t:8.2f} s  {screen.line.text if screen.line else f'({screen.status})'}"
        print(json.dumps(screen.summary(), ensure_ascii=False) if as_json else plain)
    # A power cut may leave the recording a moment longer than the log.
    logged, replayed = changes(programme.screens), [change for change in replayed if change[0] <= programme.end_s]
    if replayed == logged:
        print(f"The replay gives all {len(logged)} screens of the log, at the same times.", file=sys.stderr)
        return 0
    parting = next(pair for pair in zip_longest(logged, replayed) if pair[0] != pair[1])
    t = min(change[0] for change in parting if change)
    start = programme.start
    made = f"kirtand {printable(start.kirtand)} and {'this' if start.model == fingerprint(model) else 'another'} model"
    print(f"The replay differs from the log at {t:.2f} s. The log was made with {made}.", file=sys.stderr)
    return 1
