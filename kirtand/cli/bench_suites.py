"""`kirtand-bench`'s suites for joins, diwans, banis and sound that is not Gurbani."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kirtand.bench.cases import Case
from kirtand.bench.files import write_json, write_whole
from kirtand.bench.recordings import Recording, Trial, audio_files, labelled, unlabelled
from kirtand.bench.replay import Player, Result
from kirtand.bench.score import shown_timeline
from kirtand.bench.sound import Sound, check_length, load_sound
from kirtand.bench.suites.bani import bani_lines, in_order
from kirtand.bench.suites.diwan import Diwan
from kirtand.bench.suites.joins import Joins, NotGurbani
from kirtand.bench.tables import CASE_KEYS, figures, print_table
from kirtand.bench.terminal import progress, warn
from kirtand.cli import bench_options as options
from kirtand.corpus import load_corpus

_DIWAN_KEYS = [
    "name", "strict_accuracy", "switch_s", "missed_switches", "wrong_shabad_s_per_hour", "stale_s_per_hour", "quotes",
    "quotes_shown", "return_s", "flickers",
]  # fmt: skip


def _add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="write each case's submission here")
    options.add_player(parser)


def _start(args: argparse.Namespace, recordings: Iterable[Recording]) -> Player:
    if args.oracle and args.command != "joins":
        raise ValueError(f"--oracle tells the system one shabad, which {args.command} does not have")
    for recording in recordings:
        check_length(recording.path)
    if args.out:
        options.prepare_submissions(args.out)
    options.prepare_reports(args, f"kirtand-{args.command}")
    return options.make_player(args)


def _play(player: Player, trials: Iterable[Trial], description: str, count: int | None) -> list[Result]:
    results = []
    with progress(description, count) as advance:
        for trial in trials:
            results.append(player.play(trial))
            advance(1)
    return results


def _finish(args: argparse.Namespace, player: Player, results: Sequence[Result], **content: object) -> int:
    if args.out:
        options.write_submissions(args.out, results)
    options.write_reports(args, f"{args.command}: {player.variant}", options.describe(player) | content, results)
    return 0


def add_joins(parser: argparse.ArgumentParser) -> None:
    options.add_labels(parser)
    options.add_config(parser)
    _add_common(parser)


def joins(args: argparse.Namespace) -> int:
    suite, recordings = Joins.load(args.config), labelled(args.gt, args.audio)
    player = _start(args, recordings)
    cases = [case for recording in recordings for case in suite.late_cases(recording.whole)]
    for case in cases:
        player.variant.told(case)
    results = _play(player, suite.trials(recordings, player.model.rate_hz), "Joining", len(cases))
    rows = [figures(each.name, [r for r in results if r.case.video_id == each.name]) for each in recordings]
    overall = figures("overall", results)
    print_table([*rows, overall], [CASE_KEYS[0], "cases", *CASE_KEYS[1:]])
    audio = {recording.name: recording.path for recording in recordings}
    results = [replace(result, audio=audio[result.case.video_id]) for result in results]
    each_case = [figures(r.case.name, [r]) | {"start_s": r.case.uem.start} for r in results]
    return _finish(args, player, results, definition=suite.model_dump(), overall=overall, groups=rows, cases=each_case)


def add_diwan(parser: argparse.ArgumentParser) -> None:
    add_joins(parser)
    options.add_paths(parser, "--speech", "katha or other speech")
    options.add_paths(parser, "--simran", "simran")
    parser.add_argument(
        "--kind", action="append", type=str.lower, metavar="NAME", help="only this kind of programme (repeatable)"
    )
    parser.add_argument("--save", type=Path, metavar="DIR", help="write each programme's audio and ground truth here")


def diwan(args: argparse.Namespace) -> int:
    suite, recordings = Diwan.load(args.config), labelled(args.gt, args.audio)
    clips = {"speech": audio_files(args.speech), "simran": audio_files(args.simran)}
    kinds = _diwan_kinds(suite, args.kind, {name for name, paths in clips.items() if paths})
    for kind in kinds:
        suite.check(kind, recordings)
    for path in *clips["speech"], *clips["simran"]:
        check_length(path)
    if args.save:
        options.prepare_folder(args.save, "--save", args.gt, args.out)
    player, results, groups = _start(args, recordings), [], []
    for kind in kinds:
        trials = suite.trials(kind, recordings, clips, player.model.rate_hz)
        trials = _saved(trials, args.save, player.model.rate_hz) if args.save else trials
        played = _play(player, trials, kind, suite.kinds[kind].programmes)
        results += played
        groups.append(figures(f"all {kind}", played))
    rows = [figures(result.case.name, [result]) for result in results]
    print_table([*rows, *groups], _DIWAN_KEYS)
    return _finish(args, player, results, definition=suite.model_dump(), groups=groups, cases=rows)


def _diwan_kinds(suite: Diwan, chosen: list[str] | None, given: set[str]) -> list[str]:
    kinds = []
    for name in dict.fromkeys(chosen or suite.kinds):
        if name not in suite.kinds:
            raise ValueError(f"there is no kind {name!r}; the kinds are: {', '.join(suite.kinds)}")
        if lacking := " and ".join(f"--{need}" for need in sorted(suite.kinds[name].needs) if need not in given):
            if chosen:
                raise ValueError(f"{name} programmes need {lacking}")
            warn(f"{name} programmes are left out: they need {lacking}")
        else:
            kinds.append(name)
    if not kinds:
        raise ValueError("there is no programme to play")
    return kinds


def _saved(trials: Iterable[Trial], folder: Path, rate_hz: int) -> Iterator[Trial]:
    for trial in trials:
        write_json(folder / f"{trial.case.name}.json", trial.case)
        write_whole(folder / f"{trial.case.name}.wav", Sound(trial.samples, rate_hz).wav())
        yield trial


def add_no_lines(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", type=Path, nargs="+", metavar="PATH", help="recordings, or folders of them")
    options.add_config(parser)
    _add_common(parser)


def no_lines(args: argparse.Namespace) -> int:
    suite, recordings = NotGurbani.load(args.config), unlabelled(args.paths)
    player = _start(args, recordings)
    trials = suite.trials(recordings, player.model.rate_hz)
    results = _play(player, trials, "Listening", len(recordings) * (1 + suite.joins))

    def row(name: str, these: Sequence[Result]) -> dict[str, object]:
        shabads = {showing.place.shabad for r in these for showing in shown_timeline(r.case, r.submission)}
        slide_s = None if args.offline else round(sum(result.slide_s for result in these), 2)
        return figures(name, these) | {"slide_s": slide_s, "shabads": " ".join(sorted(shabads)) or None}

    rows, overall = [row(result.case.name, [result]) for result in results], row("overall", results)
    print_table([*rows, overall], ["name", "heard_s", "slide_s", "shown_s", "shown_s_per_hour", "shabads"])
    return _finish(args, player, results, definition=suite.model_dump(), overall=overall, cases=rows)


def add_bani(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="BANI", help='its name in the corpus, such as "Sohila Sahib"')
    parser.add_argument("paths", type=Path, nargs="+", metavar="PATH", help="recitations of it, or folders of them")
    _add_common(parser)


def bani(args: argparse.Namespace) -> int:
    lines, recordings = bani_lines(load_corpus(), args.name), unlabelled(args.paths)
    player = _start(args, recordings)
    sounds = ((recording.name, load_sound(recording.path, player.model.rate_hz)) for recording in recordings)
    trials = (Trial(sound.samples, Case.blank(name, sound.duration_s)) for name, sound in sounds)
    results = _play(player, trials, "Listening", len(recordings))
    rows = [
        {"name": r.case.name, **in_order(lines, shown_timeline(r.case, r.submission), r.case.heard_s)} for r in results
    ]
    print_table(rows, list(rows[0]))
    return _finish(args, player, results, bani=args.name, cases=rows)
