"""Learn how a model errs, from phrases whose words are known.

The errors are the follower's own: each phone heard was either not sung at all, or is the next one sung, perhaps
mistaken and perhaps after some that were missed. Their chances are fitted by expectation-maximisation.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kirtand.acoustic.model import Floats, Model
from kirtand.acoustic.units import Units
from kirtand.engine.ear import Doubles, Ear
from kirtand.engine.habits import Habits
from kirtand.engine.scripture import Scripture
from scripts.train.phrases import Phrase

_ROUNDS = 8
_PRIOR_COUNTS = 20  # for each unit, so that a rare one keeps near the first guess


class Example(NamedTuple):
    sung: NDArray[np.int16]
    heard: Doubles  # [phone heard, unit]
    sure: Doubles  # that each was a phone at all


@dataclass
class Counts:
    confused: Doubles  # [sung, heard]
    sung: int = 0
    matched: float = 0.0
    inserted: float = 0.0
    nats: float = 0.0  # how much better than chance the words explain what was heard


def examples(model: Model, scripture: Scripture, log_probs: Floats, phrases: Iterable[Phrase]) -> list[Example]:
    phones = Ear(scripture, Habits(), model.frame_s).phones(log_probs, len(log_probs) * model.frame_s)
    times = np.array([phone.t for phone in phones])
    found = []
    for phrase in phrases:
        during = phones[slice(*times.searchsorted([phrase.start_s, phrase.end_s]))]
        heard = np.array([phone.heard for phone in during]).reshape(-1, len(model.units.names))
        found.append(Example(model.units.spell([phrase.text])[0], heard, np.array([phone.sure for phone in during])))
    return found


def count(units: Units, frequency: Doubles, phrases: Iterable[Example]) -> Counts:
    counts = Counts(np.zeros(units.confusion.shape))
    for example in phrases:
        _count_one(counts, units, frequency, example)
    return counts


def learn(units: Units, frequency: Doubles, phrases: Sequence[Example]) -> Units:
    # What is impossible at the start would stay so.
    guess = 0.9 * units.confusion + 0.1 * frequency
    units = replace(units, confusion=guess.astype(np.float32))
    for _ in range(_ROUNDS):
        counts = count(units, frequency, phrases)
        confused = counts.confused + _PRIOR_COUNTS * guess
        units = replace(
            units,
            confusion=(confused / confused.sum(1, keepdims=True)).astype(np.float32),
            insert=(counts.inserted + 1) / (counts.inserted + counts.matched + 2),
            delete=(counts.sung - counts.matched + 1) / (counts.sung + 2),
        )
    return units


def _count_one(counts: Counts, units: Units, frequency: Doubles, example: Example) -> None:
    """Forward and backward over how many of the phrase's units have been sung."""
    sung, heard, sure = example
    unlike = Habits().unlike
    confusion, evidence = (1 - unlike) * units.confusion[sung], heard / frequency
    likeness = evidence @ confusion.T + unlike  # [phone heard, unit sung]
    moved = sure * (1 - units.insert)
    fit = np.pad(likeness * moved[:, None] * (1 - units.delete), ((0, 0), (1, 0)))
    done = np.arange(len(sung) + 1)
    skips = np.triu(units.delete ** (done - done[:, None] - 1).clip(0), 1)  # [from, to]

    forward, arrivals, scales = (done == 0).astype(float), np.zeros_like(fit), np.ones(len(fit))
    for n in range(len(fit)):
        arrivals[n] = forward @ skips * fit[n]
        forward = arrivals[n] + (1 - moved[n]) * forward
        scales[n] = forward.sum()
        forward /= scales[n]
    backward = units.delete ** done[::-1]
    counts.nats += np.log(scales).sum() + np.log(forward @ backward)
    backward /= forward @ backward
    for n in reversed(range(len(fit))):
        backward /= scales[n]
        arrivals[n] *= backward
        backward = skips @ (fit[n] * backward) + (1 - moved[n]) * backward

    matches = arrivals[:, 1:]
    np.add.at(counts.confused, sung, (matches / likeness).T @ evidence * confusion)
    counts.sung += len(sung)
    counts.matched += matches.sum()
    counts.inserted += ((1 - matches.sum(1)) * sure * units.insert / (1 - moved)).sum()
