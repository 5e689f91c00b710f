"""`kirtand-bench`: replay and score labelled cases, or run a suite."""

import argparse
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from pydantic import ValidationError

from kirtand.audio.file import duration_s
from kirtand.bench.cases import read_cases, read_submissions
from kirtand.bench.files import bad_field, readable
from kirtand.bench.recordings import find_audio, labelled
from kirtand.bench.replay import MAX_SHORTFALL_S, Result
from kirtand.bench.score import score
from kirtand.bench.tables import CASE_KEYS, figures, print_cost, print_table
from kirtand.bench.terminal import progress, say, warn
from kirtand.cli import bench_options as options
from kirtand.cli.main import Parser, report_errors
from kirtand.corpus import load_corpus

# Each is a function, beside its `add_` twin, in a module that is imported only if called: the plain replay reports
# its peak memory, which should not include the suites' libraries.
COMMANDS = {
    "joins": ("bench_suites.joins", "join every recording at many points"),
    "diwan": ("bench_suites.diwan", "splice the recordings into whole programmes"),
    "not-gurbani": ("bench_suites.no_lines", "count the seconds with a line up for sound that is not Gurbani"),
    "simran": ("bench_suites.no_lines", "see what simran shows: the Waheguru slide, nothing, or a line"),
    "bani": ("bench_suites.bani", "measure how much of a recited bani is followed in order"),
    "robustness": ("bench_robustness.robustness", "degrade the recordings in many ways, and measure each"),
    "degrade": ("bench_robustness.degrade", "write recordings as a telephone, or another condition, leaves them"),
    "noise": ("bench_robustness.noise", "write recordings with noise mixed in"),
    "evaluate": ("bench_robustness.evaluate", "compare folders of degraded recordings with the clean ones"),
    "endpoints": ("bench_robustness.endpoints", "list the transcribers that are configured"),
    "info": ("bench_robustness.info", "check a robustness configuration, and print it in full"),
}
DEFAULT_OUT = Path("kirtand-submissions")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_labels(parser)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--out", type=Path, metavar="DIR", help=f"where submissions go (default: {DEFAULT_OUT})")
    either.add_argument("--pred", type=Path, metavar="DIR", help="only score these submissions")
    options.add_player(parser)
    relay = parser.add_argument_group("to send one case to the benchmark's recorder")
    relay.add_argument("--relay", metavar="URL")
    relay.add_argument("--code", default="bench", help="the sync code (default: %(default)s)")
    relay.add_argument("--pin", default="1234", help="(default: %(default)s)")


def run(args: argparse.Namespace) -> int:
    return score_only(args) if args.pred else replay(args)


def score_only(args: argparse.Namespace) -> int:
    if args.offline or args.oracle or args.model or args.relay or args.system != "kirtand":
        raise ValueError("--pred only scores, so --offline, --oracle, --system, --model and --relay do not apply")
    cases = read_cases(args.gt)
    submissions, audio = read_submissions(args.pred, cases), find_audio(cases, args.gt, args.audio)
    options.prepare_reports(args, None)
    if missing := [case.name for case in cases if case.name not in submissions]:
        warn(f"{len(missing)} of {len(cases)} cases have no submission and are left out: {', '.join(missing)}")
    pairs = [(case, submissions[case.name]) for case in cases if case.name in submissions]
    results = [Result(case, said, score(case, said, args.collar), audio.get(case.video_id)) for case, said in pairs]
    content = print_results(results, str(args.pred), CASE_KEYS)
    options.write_reports(
        args, readable(args.pred.name), {"collar_s": args.collar, "missing": missing, **content}, results
    )
    return 0


def replay(args: argparse.Namespace) -> int:
    recordings, player = labelled(args.gt, args.audio), options.make_player(args)
    jobs = [(case, recording.path) for recording in recordings for case in recording.cases]
    for case, path in jobs:
        player.variant.told(case)
        if (length_s := duration_s(path)) and length_s < case.end_s - MAX_SHORTFALL_S:
            warn(f"{path} ends at {length_s:.0f} s, but {case.name} runs to {case.end_s:.0f} s")
    send = recorder(args, len(jobs)) if args.relay else None
    out = args.out or DEFAULT_OUT
    options.prepare_submissions(out)
    options.prepare_reports(args, str(out.resolve()))

    with progress("Replaying", sum(case.heard_s for case, _ in jobs)) as player.on_heard:
        results = [player.play_file(case, path) for case, path in jobs]
    options.write_submissions(out, results)
    content = print_results(results, str(player.variant), [*CASE_KEYS, "real_time_factor"])
    print_cost(results, player.variant)
    say(f"Submissions: {out}")
    options.write_reports(args, str(player.variant), options.describe(player) | content, results)
    if send:
        send(results[0])
        say(f"Sent to the recorder at {args.relay}")
    return 0


def print_results(results: Sequence[Result], what: str, keys: Sequence[str]) -> dict[str, object]:
    rows, overall = [figures(result.case.name, [result]) for result in results], figures("overall", results)
    print_table([*rows, overall], keys)
    print()
    say(
        f"Overall: {overall['accuracy'] or 0:.1f}% frame accuracy ({overall['correct']}/{overall['frames']} frames), "
        f"{overall['correct_locks']} of {len(results)} locks correct; {what}."
    )
    if unreviewed := [result.case.name for result in results if result.case.model_labelled]:
        warn(f"model-labelled, so agreement with these is not accuracy: {', '.join(unreviewed)}")
    return {"overall": overall, "cases": rows}


def recorder(args: argparse.Namespace, cases: int) -> Callable[[Result], None]:
    """Checks the recorder's options now, and gives the call that sends it a result."""
    from kirtand.bench.relay import deliver
    from kirtand.outputs.settings import SttmSettings

    if cases > 1 or args.offline:
        raise ValueError("the recorder takes one live case a run: give --gt one file, and no --offline")
    try:
        settings = SttmSettings(relay=args.relay, code=args.code, pin=args.pin)
    except ValidationError as error:
        raise bad_field("the recorder's options", error) from error
    return lambda result: deliver(result.screens, result.case.end_s, load_corpus(), settings)


def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    if argv and argv[0] in COMMANDS:
        name = argv.pop(0)
        place, summary = COMMANDS[name]
        module_name, function = place.split(".")
        module = import_module(f"kirtand.cli.{module_name}")
        add, command = getattr(module, f"add_{function}"), getattr(module, function)
        parser = Parser(f"kirtand-bench {name}", description=summary)
    else:
        name, add, command = "cases", add_arguments, run
        listing = "\n".join(f"  {name:13}{summary}" for name, (_, summary) in COMMANDS.items())
        parser = Parser(
            "kirtand-bench",
            description="Replay labelled recordings through the engine, and score what it shows.",
            epilog=f"suites and stages, run as kirtand-bench COMMAND [--help]:\n{listing}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=f"kirtand {version('kirtand')}")
        if argv and not argv[0].startswith("-"):
            parser.error(f"there is no command {argv[0]!r}; the commands are: {', '.join(COMMANDS)}")
    add(parser)
    args = parser.parse_args(argv, argparse.Namespace(command=name))
    return report_errors("kirtand-bench", lambda: command(args))
