"""`python -m scripts.train COMMAND`. Torch is imported only by the commands that need it."""

import argparse
import math
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from kirtand.acoustic.model import DEFAULT_MODEL, load_model
from kirtand.bench.cases import read_cases
from kirtand.bench.recordings import labelled
from kirtand.cli.main import report_errors
from kirtand.corpus import load_corpus
from scripts.train.clips import MANIFEST, spoken, write_clips
from scripts.train.framing import RATE_HZ
from scripts.train.labelling import THRESHOLD, Labeller, confident_clips
from scripts.train.manifest import Kind, download, read_manifest
from scripts.train.tape import Tape, write_tape

if TYPE_CHECKING:
    from scripts.train.runs import Run

PROGRAM = "python -m scripts.train"
_MAX_DRIFT = 0.03  # of a frame's probability; rounding the shipped model to 8 bits moves under 0.01
Command = Callable[[argparse.Namespace], int | None]
Add = Callable[..., argparse.Action]


def label(args: argparse.Namespace) -> int:
    """cut recordings into clips with canonical transcripts"""
    faults = []

    def complain(error: Exception) -> None:
        faults.append(error)
        print(f"{PROGRAM}: {error}", file=sys.stderr)

    kept_apart = {case.video_id for case in read_cases(args.gt)} if args.gt else set()
    clips = confident_clips(Labeller(load_model(args.model)), args.recordings, args.threshold, kept_apart, complain)
    seconds = write_clips(clips, args.out, Kind.KIRTAN, "the Gurdwara's own; model-labelled")
    print(f"{seconds / 60:.1f} minutes of clips are listed in {args.out / MANIFEST}")
    return 1 if faults else 0


def speak(args: argparse.Namespace) -> None:
    """make clips of Gurbani read by espeak-ng"""
    seconds = write_clips(spoken(load_corpus(), args.lines, args.seed), args.out, Kind.PAATH, "synthetic")
    print(f"{seconds / 60:.1f} minutes of clips are listed in {args.out / MANIFEST}")


def prepare(args: argparse.Namespace) -> None:
    """download and decode the audio of manifests into a tape"""
    sources = [source for manifest in args.manifests for source in read_manifest(manifest, args.downloads)]
    for source in sources:
        download(source)
    samples: Counter[str] = Counter()
    for clip in write_tape(sources, args.tape).clips:
        samples[f"{clip.kind}{', held out' * clip.held_out}; licence: {clip.licence}"] += clip.length
    for what, count in sorted(samples.items()):
        print(f"{count / RATE_HZ / 3600:6.2f} h {what}")


def teach(args: argparse.Namespace) -> None:
    """train a teacher on a tape's transcribed clips"""
    from scripts.train import runs

    print("wrote", runs.teach(_run(args), args.whisper))


def distil(args: argparse.Namespace) -> None:
    """train a new streaming model to match a teacher"""
    from scripts.train import runs

    print("wrote", runs.distil(_run(args), args.teacher, args.whisper, args.layers))


def tune(args: argparse.Namespace) -> None:
    """train a model further, for halls and on any labelled kirtan"""
    from scripts.train import runs

    print("wrote", runs.tune(_run(args), args.model, args.targets_from or args.model, args.keep))


def mistakes(args: argparse.Namespace) -> None:
    """learn how a model errs, and store that with it"""
    from scripts.train.recited import learn_mistakes

    learn_mistakes(load_model(args.model), Tape(args.tape), args.out)


def spelling(args: argparse.Namespace) -> None:
    """check the spelling rules against what a model hears"""
    from scripts.train.recited import check_spelling

    check_spelling(load_model(args.model), Tape(args.tape))


def install(args: argparse.Namespace) -> None:
    """put a model in place, unless it scores worse than the one there"""
    from scripts.train import gate

    gate.install(args.model, args.to, labelled(args.gt, args.audio))
    print(f'installed: set model = "{args.to.absolute()}" under [follow] in the configuration, and restart kirtand')


def _run(args: argparse.Namespace) -> "Run":
    from scripts.train.loop import Plan
    from scripts.train.runs import Run

    plan = Plan(args.steps, args.minutes, args.rate, args.seed)
    return Run(Tape(args.tape), args.run, plan, args.rows, getattr(args, "max_drift", _MAX_DRIFT))


def _positive(kind: Callable[[str], float], most: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < most:
            raise argparse.ArgumentTypeError(f"{text} is not above 0" + f" and below {most}" * (most < math.inf))
        return kind(text)

    return number


def _share(text: str) -> float:
    return float(text) and _positive(float, 1)(text)


def _add_run(command: argparse.ArgumentParser, rate: float, rows: int) -> Add:
    add, length = command.add_argument, command.add_mutually_exclusive_group(required=True).add_argument
    add("tape", type=Path, metavar="TAPE")
    add("--run", type=Path, required=True, metavar="DIR", help="for the result, and the checkpoint that resumes it")
    length("--steps", type=_positive(int), metavar="N", help="train for this many steps, which repeats exactly")
    length("--minutes", type=_positive(float), metavar="N", help="or for this long")
    add("--rate", type=_positive(float, 1), default=rate, help="the peak learning rate (default: %(default)s)")
    add("--rows", type=_positive(int), default=rows, metavar="N", help="in a batch (default: %(default)s)")
    add("--seed", type=int, default=0, metavar="N")
    return add


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=PROGRAM, description="Train kirtand's acoustic model; see docs/training.md.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Command, needs: str = "kirtand") -> argparse.ArgumentParser:
        added = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        added.set_defaults(command=run, needs=needs)
        return added

    _add_audio_commands(command)
    _add_model_commands(command)
    return parser


def _add_audio_commands(command: Callable[..., argparse.ArgumentParser]) -> None:
    add = command(label).add_argument
    add("recordings", type=Path, nargs="+", metavar="PATH", help="recordings, programmes, or folders of them")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--gt", type=Path, metavar="DIR", help="leave out the recordings that this ground truth is of")
    add("--threshold", type=_positive(float, 1), default=THRESHOLD, help="of confidence (default: %(default)s)")
    add("--model", type=Path, metavar="FILE", help="that finds the lines (default: kirtand's own)")

    add = command(speak).add_argument
    add("--out", type=Path, required=True, metavar="DIR")
    add("--lines", type=_positive(int), default=600, metavar="N", help="(default: %(default)s)")
    add("--seed", type=int, default=0, metavar="N")

    add = command(prepare).add_argument
    add("manifests", type=Path, nargs="+", metavar="MANIFEST")
    add("--tape", type=Path, required=True, metavar="DIR")
    cache = Path("~/.cache/kirtand/audio").expanduser()
    add("--downloads", type=Path, default=cache, metavar="DIR", help="where git sources go (default: %(default)s)")


def _add_model_commands(command: Callable[..., argparse.ArgumentParser]) -> None:
    whisper = "a name on Hugging Face, or a folder (default: %(default)s)"
    add = _add_run(command(teach, "torch"), rate=1.5e-4, rows=8)
    add("--whisper", default="openai/whisper-large-v3-turbo", metavar="NAME", help=whisper)

    drift = "how far the export may differ from the trained network (default: %(default)s)"
    add = _add_run(command(distil, "torch"), rate=4e-4, rows=72)
    add("--max-drift", type=_positive(float, 1), default=_MAX_DRIFT, metavar="SHARE", help=drift)
    add("--teacher", type=Path, required=True, metavar="FILE")
    add("--whisper", default="openai/whisper-base", metavar="NAME", help=whisper)
    add("--layers", type=_positive(int), metavar="N", help="how many of its layers to keep (default: all)")

    add = _add_run(command(tune, "torch"), rate=6e-5, rows=16)
    add("--max-drift", type=_positive(float, 1), default=_MAX_DRIFT, metavar="SHARE", help=drift)
    add("--model", type=Path, default=DEFAULT_MODEL, metavar="FILE", help="to start from (default: kirtand's own)")
    add("--targets-from", type=Path, metavar="FILE", help="the model to match, if not the one to start from")
    add("--keep", type=_share, default=0.5, metavar="SHARE", help="of each starting weight (default: %(default)s)")

    add = command(mistakes, "torch").add_argument
    add("tape", type=Path, metavar="TAPE")
    add("--model", type=Path, metavar="FILE", help="(default: kirtand's own)")
    add("--out", type=Path, required=True, metavar="FILE")

    add = command(spelling, "torch").add_argument
    add("tape", type=Path, metavar="TAPE")
    add("--model", type=Path, metavar="FILE", help="(default: kirtand's own)")

    add = command(install, "onnx").add_argument
    add("model", type=Path, metavar="MODEL")
    add("--gt", type=Path, required=True, metavar="DIR", help="ground truth, as `kirtand label` writes it")
    add("--audio", type=Path, metavar="DIR", help="its recordings, if they are not beside it")
    add("--to", type=Path, required=True, metavar="FILE", help="the file that the configuration names")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    if not find_spec(args.needs):
        parser.error(f"this command needs {args.needs}: pip install -e '.[train]'")
    return report_errors(PROGRAM, lambda: args.command(args) or 0)


if __name__ == "__main__":
    sys.exit(main())
