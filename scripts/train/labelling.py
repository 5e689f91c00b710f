"""Turn a Gurdwara's recordings into clips with canonical transcripts. The clips are model-labelled."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

from kirtand.acoustic.model import Floats, Model
from kirtand.archive.recordings import find_recordings
from kirtand.bench.files import read_text, readable
from kirtand.bench.sound import Sound, load_sound
from kirtand.corpus import Kind, Shabad, load_corpus
from kirtand.daemon.programme import is_programme, read_programme
from kirtand.engine.offline import hindsight
from kirtand.engine.scripture import Scripture
from scripts.train.clips import NamedClip
from scripts.train.phrases import Phrase, Stretch, find_phrases, hear_whole
from scripts.train.transcripts import Snapper, is_timed, text_beside

THRESHOLD = 0.3  # bench/label_quality.py shows what it trades


def recording_name(path: Path) -> str:
    """As `kirtand label` names its ground truth, so that the gate can tell what a model was tuned on."""
    return readable(path.parent.resolve().name if is_programme(path) else path.stem)


def folder_name(name: str) -> str:
    """A recording's name as the folder of its clips, which must fit a cell of a table and cannot be hidden."""
    return re.sub(r"^\.|[\t\r\n]", "_", name)


@dataclass(frozen=True)
class Labelled:
    sound: Sound
    log_probs: Floats
    phrases: list[Phrase]


class Labeller:
    def __init__(self, model: Model) -> None:
        self.model, self._corpus = model, load_corpus()
        self.scripture, self._snapper = Scripture(self._corpus, model.units), Snapper(self._corpus)

    def label(self, sound: Sound, path: Path | None = None) -> Labelled:
        """`path` is where the sound came from, if what lies beside it should guide the search."""
        log_probs = hear_whole(self.model, sound.samples)
        return Labelled(sound, log_probs, list(find_phrases(self.model, log_probs, self._stretches(sound, path))))

    def _stretches(self, sound: Sound, path: Path | None) -> list[Stretch]:
        if path and is_programme(path):
            return self._of_programme(sound, path)
        if not path or not (beside := text_beside(path)):
            return self._followed(sound, 0, sound.duration_s, None)
        if is_timed(beside):
            found = self._snapper.stretches(beside)
        else:
            lines = self._snapper.lines(read_text(beside))
            shabads, texts = {line.shabad for line in lines}, {line.text for line in lines}
            found = self._followed(sound, 0, sound.duration_s, shabads.pop() if len(shabads) == 1 else None)
            found = [stretch for stretch in found if stretch.lines[0] in texts]
        if not found:
            raise ValueError(f"nothing in {beside} matches Gurbani in the recording; move it away to label without it")
        return found

    def _of_programme(self, sound: Sound, path: Path) -> list[Stretch]:
        """While the sevadar had confirmed a shabad, only that one is looked for."""
        screens = read_programme(self._corpus, path).screens
        runs = groupby(screens, lambda screen: screen.held.shabad if screen.confirmed and screen.held else None)
        changes = [(next(run).t, shabad) for shabad, run in runs]
        return [
            stretch
            for (start_s, shabad), (end_s, _) in pairwise([*changes, (sound.duration_s, None)])
            if end_s > start_s
            for stretch in self._followed(sound, start_s, end_s, shabad)
        ]

    def _followed(self, sound: Sound, start_s: float, end_s: float, only: Shabad | None) -> list[Stretch]:
        spans = hindsight(self.scripture, self.model, [sound.cut(start_s, end_s).samples], start_s, only)
        # A header's numbers are read as words that it does not spell.
        return [
            Stretch(s.start_s, s.end_s, [s.line.text], s.confidence or 0)
            for s in spans
            if s.line.kind is not Kind.HEADER
        ]


def confident_clips(
    labeller: Labeller,
    paths: Sequence[Path],
    threshold: float,
    kept_apart: set[str],
    complain: Callable[[Exception], None],
) -> Iterator[NamedClip]:
    """The clips of each recording whose name is not `kept_apart`. One that cannot be used does not stop the rest."""
    for number, recording in enumerate(find_recordings(paths, None, complain), 1):
        name = recording_name(recording.path)
        if name in kept_apart:
            print(f"{name}: kept apart, since it has ground truth")
            continue
        try:
            labelled = labeller.label(load_sound(recording.path, labeller.model.rate_hz), recording.path)
        except (ValueError, OSError) as error:
            complain(error)
            continue
        kept = [phrase for phrase in labelled.phrases if phrase.confidence >= threshold]
        kept_s = sum(phrase.end_s - phrase.start_s for phrase in kept)
        print(f"{name}: {len(kept)} clips, {kept_s:.0f} s of {labelled.sound.duration_s:.0f} s", flush=True)
        for phrase in kept:
            clip = labelled.sound.cut(phrase.start_s, phrase.end_s)
            yield f"{folder_name(name)}/{number}-{phrase.start_s:.2f}.wav", clip, phrase.text
