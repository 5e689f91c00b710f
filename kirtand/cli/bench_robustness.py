"""`kirtand-bench robustness`, and its stages on their own."""

import argparse
import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from kirtand.audio.file import AudioError
from kirtand.audio.sample import SAMPLE
from kirtand.bench.files import readable, write_whole
from kirtand.bench.recordings import Recording, audio_files, labelled, unlabelled
from kirtand.bench.robustness.conditions import CLEAN, OURS, Condition, Robustness
from kirtand.bench.robustness.evaluation import Evaluation, Spoiler, Transcriber, from_files
from kirtand.bench.robustness.steps import Noise
from kirtand.bench.robustness.transcripts import hears_words, transcribe
from kirtand.bench.sound import load_sound
from kirtand.bench.tables import print_table
from kirtand.bench.terminal import progress, say, warn
from kirtand.cli import bench_options as options


def _add_conditions(parser: argparse.ArgumentParser, default: str) -> None:
    options.add_config(parser)
    parser.add_argument(
        "--condition", action="append", type=str.lower, metavar="NAME", help=f"repeatable (default: {default})"
    )
    options.add_paths(parser, "--noise", "clips of noise")
    options.add_paths(parser, "--rooms", "impulse responses")


def _add_transcribers(parser: argparse.ArgumentParser) -> None:
    summary = f"only this transcriber: {OURS}, or an endpoint in --config (repeatable; default: all)"
    parser.add_argument("-e", "--endpoint", action="append", type=str.lower, metavar="NAME", help=summary)
    options.add_player(parser)


def _add_folders(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="IN", help="a recording, or a folder of them")
    parser.add_argument("target", type=Path, metavar="OUT", help="the folder that the WAV files go to")


def _conditions(args: argparse.Namespace, suite: Robustness, names: Sequence[str] | None) -> list[Condition]:
    noises, rooms = audio_files(args.noise), audio_files(args.rooms)
    if not names:
        lacking = {name: suite.lacks(name, noises, rooms) for name in suite.conditions}
        for name, option in lacking.items():
            if option:
                warn(f"{name} is left out: it needs {option}")
        names = [name for name, option in lacking.items() if not option]
    return suite.make(names, noises, rooms)


def add_robustness(parser: argparse.ArgumentParser) -> None:
    options.add_labels(parser, required=False)
    _add_conditions(parser, "all")
    _add_transcribers(parser)


def robustness(args: argparse.Namespace) -> int:
    suite = Robustness.load(args.config)
    recordings = labelled(args.gt, args.audio) if args.gt else unlabelled([args.audio or SAMPLE])
    if not args.gt and not args.audio:
        warn("with no --gt or --audio, this runs on the bundled synthetic sample")
    return _evaluate(args, suite, recordings, {c.name: c.degrade for c in _conditions(args, suite, args.condition)})


def add_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clean", type=Path, metavar="CLEAN", help="a folder of clean recordings")
    parser.add_argument("degraded", type=Path, nargs="+", metavar="DEGRADED", help="a folder for each condition")
    parser.add_argument("--gt", type=Path, metavar="DIR", help="ground truth, to measure line accuracy too")
    options.add_config(parser)
    _add_transcribers(parser)


def evaluate(args: argparse.Namespace) -> int:
    suite = Robustness.load(args.config)
    recordings = labelled(args.gt, args.clean) if args.gt else unlabelled([args.clean])
    names = [readable(folder.resolve().name) for folder in args.degraded]
    if len({CLEAN, *names}) <= len(names):
        raise ValueError(f"a degraded folder's name names its condition, so they must differ, and none be {CLEAN!r}")
    spoilers = {name: from_files(folder, recordings) for name, folder in zip(names, args.degraded, strict=True)}
    return _evaluate(args, suite, recordings, spoilers)


def _endpoints(suite: Robustness, chosen: Sequence[str] | None) -> dict[str, Transcriber]:
    transcribers: dict[str, Transcriber] = {}
    for name in chosen or suite.endpoints:
        if name == OURS:
            continue
        if name not in suite.endpoints:
            raise ValueError(f"there is no endpoint {name!r}; choose from: {', '.join([OURS, *suite.endpoints])}")
        endpoint = suite.endpoints[name]
        if not endpoint.lacks_key:
            transcribers[name] = endpoint.transcribe
        elif chosen:
            raise ValueError(f"the endpoint {name} needs a key in {endpoint.api_key_env}")
        else:
            warn(f"{name} is left out: {endpoint.api_key_env} is not set")
    return transcribers


def _evaluate(
    args: argparse.Namespace, suite: Robustness, recordings: Sequence[Recording], spoilers: Mapping[str, Spoiler]
) -> int:
    endpoints, player = _endpoints(suite, args.endpoint), options.make_player(args)
    for case in (case for recording in recordings for case in recording.cases):
        player.variant.told(case)
    options.prepare_reports(args, f"kirtand-{args.command}")
    for name in endpoints:
        warn(f"audio will be sent to {name} at {suite.endpoints[name].url}")
    ours = {OURS: partial(transcribe, player.model)} if OURS in (args.endpoint or [OURS]) else {}
    evaluation = Evaluation(player, spoilers, {**ours, **endpoints})
    with progress("Evaluating", len(recordings) * (1 + len(spoilers))) as advance:
        for recording in recordings:
            for _ in evaluation.add(recording):
                advance(1)

    rows = evaluation.rows(suite.metrics)
    lines = ["accuracy", "strict_accuracy", "wrong_shabad_s_per_hour"] if args.gt else []
    print_table(rows, ["condition", "transcriber", *lines, *suite.metrics, "latency_s", "scored", "skipped"])
    if ours and not hears_words(player.model):
        print(f"\n{OURS} hears phones: its CER counts phones, and its words are runs of phones that end in a vowel.")
    for skip in evaluation.skips():
        warn(skip)
    content = options.describe(player) | {"definition": suite.model_dump(mode="json"), "rows": rows}
    options.write_reports(args, f"{args.command}: {player.variant}", content, robustness=rows)
    return int(bool(evaluation.refusals) or not all(row["scored"] for row in rows))


def add_degrade(parser: argparse.ArgumentParser) -> None:
    _add_folders(parser)
    _add_conditions(parser, "telephone")


def degrade(args: argparse.Namespace) -> int:
    return _write_degraded(args, _conditions(args, Robustness.load(args.config), args.condition or ["telephone"]))


def add_noise(parser: argparse.ArgumentParser) -> None:
    _add_folders(parser)
    options.add_paths(parser, "--noise", "clips to draw from")
    parser.add_argument(
        "--snr", type=float, nargs=2, default=(5, 15), metavar=("MIN", "MAX"), help="dB (default: 5 15)"
    )
    options.add_config(parser)


def noise(args: argparse.Namespace) -> int:
    if not -60 <= args.snr[0] <= args.snr[1] <= 100:
        raise ValueError("--snr takes the lowest and then the highest ratio, from -60 to 100 dB")
    conditions = {"noise": (Noise(step="noise", snr_db=args.snr),)}
    suite = Robustness.load(args.config).model_copy(update={"conditions": conditions})
    return _write_degraded(args, suite.make(conditions, audio_files(args.noise)))


def _write_degraded(args: argparse.Namespace, conditions: Sequence[Condition]) -> int:
    """One condition goes straight into the target, and several into a folder each."""
    recordings, failed = unlabelled([args.source]), 0
    folders = [args.target / condition.name if len(conditions) > 1 else args.target for condition in conditions]
    for folder in folders:
        options.prepare_folder(folder, "OUT", args.source, *args.noise, *getattr(args, "rooms", []))
    with progress("Degrading", len(recordings)) as advance:
        for recording in recordings:
            try:
                sound = load_sound(recording.path)
            except AudioError as error:
                warn(f"skipped: {error}")
                failed += 1
            else:
                for condition, folder in zip(conditions, folders, strict=True):
                    write_whole(folder / f"{recording.name}.wav", condition.degrade(sound, recording.name).wav())
            advance(1)
    say(f"Wrote {len(recordings) - failed} of {len(recordings)} recordings to {', '.join(map(str, folders))}")
    return int(bool(failed))


add_endpoints = add_info = options.add_config


def endpoints(args: argparse.Namespace) -> int:
    listed = Robustness.load(args.config).endpoints
    print(f"{OURS}: the acoustic model, on this machine")
    for name, endpoint in listed.items():
        state = "is not set" if endpoint.lacks_key else "is set"
        key = f"{endpoint.api_key_env} {state}" if endpoint.api_key_env else "no key"
        say(f"{name}: {endpoint.model} at {endpoint.url} ({endpoint.provider}; {key})")
    return 0


def info(args: argparse.Namespace) -> int:
    print(json.dumps(Robustness.load(args.config).model_dump(mode="json", exclude_none=True), indent=2))
    return 0
