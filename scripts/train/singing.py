"""Make speech and song more like kirtan, and one singer like many: new pitch, long vowels, ornaments and a jatha."""

import torch
from torch import Tensor
from torch.nn import functional

from scripts.train.framing import HOP, RATE_HZ
from scripts.train.halls import amplitude, chance, curve, uniform
from scripts.train.layers import power_spectra

_VOWEL_BINS = slice(7, 30)  # 280 to 1200 Hz
_GRAIN = 4 * HOP  # long enough to tell a man's harmonics apart
_MOST_WAVER = 0.06  # of the pitch: a semitone


def _clock(audio: Tensor) -> Tensor:
    return torch.arange(audio.shape[1], device=audio.device, dtype=torch.float64)


def _read_at(audio: Tensor, position: Tensor) -> Tensor:
    """What is past a row's end is silent."""
    padded, left = functional.pad(audio, (0, 2)), position.long().clamp(0, audio.shape[1])
    return torch.lerp(padded.gather(1, left), padded.gather(1, left + 1), position.frac().float())


def lingering(power: Tensor, evenly: Tensor, on_vowels: Tensor) -> Tensor:
    """Which hop to play at each step, to slow each row by both factors: all through, and on some of its vowels."""
    hops = power.shape[1]
    voice = functional.avg_pool1d((power[..., _VOWEL_BINS].sum(2) + 1e-9).log()[:, None], 5, 1, 2)[:, 0]
    step = torch.arange(hops, device=power.device)
    reached = step < hops / (evenly * on_vowels)
    vowel = torch.sigmoid(2 * (voice - voice.quantile(0.7, 1, keepdim=True)))
    favour = vowel * ((curve(power, 2 + hops // 25, hops) + 1) / 2) ** 3 + 0.02
    favour *= reached.sum(1, keepdim=True) / (favour * reached).sum(1, keepdim=True)
    ends = (evenly * (1 + (on_vowels - 1) * favour)).cumsum(1)
    return torch.searchsorted(ends, (step + 0.5).repeat(len(power), 1)).clamp_max(hops - 1)


def _replayed(audio: Tensor, order: Tensor) -> Tensor:
    """A phase vocoder: the hops in this order, at the same pitch. A room added afterwards keeps its own decay."""
    window = torch.hann_window(_GRAIN, device=audio.device)
    spectra = torch.stft(audio, _GRAIN, HOP, window=window, return_complex=True)
    order = functional.pad(order, (0, 1), value=order.shape[1])[:, None]
    turns = functional.pad(spectra.angle(), (1, 0)).diff().take_along_dim(order, 2)
    return torch.istft(torch.polar(spectra.abs().take_along_dim(order, 2), turns.cumsum(2)), _GRAIN, HOP, window=window)


def _wavering(audio: Tensor, probability: float, late_s: float = 0.0) -> Tensor:
    """The pitch shakes now and then, and the voice comes up to `late_s` late."""
    clock, samples = _clock(audio), audio.shape[1]
    turn = 2 * torch.pi * uniform(audio, 1.5, 6) / RATE_HZ
    depth = chance(audio, probability) * _MOST_WAVER * curve(audio, 2 + samples // RATE_HZ, samples)
    late = late_s * RATE_HZ * (1 + curve(audio, 2 + samples // RATE_HZ // 2, samples)) / 2
    return _read_at(audio, clock - late + depth / turn * torch.sin(turn * clock))


def _with_jatha(audio: Tensor, probability: float) -> Tensor:
    others = _wavering(audio, 1, 0.08) + _wavering(audio, 1, 0.12)
    return audio + chance(audio, probability) * amplitude(uniform(audio, -12, -2)) * others


def perform(audio: Tensor, speed: Tensor, stretch: Tensor) -> tuple[Tensor, Tensor]:
    """The changed audio, and the sample of the original that each of its hops came from.

    What is sped up is slowed again, so the original never goes by faster than it did, and no phone is skipped.
    """
    audio = _read_at(audio, _clock(audio) * speed)
    order = lingering(power_spectra(audio), speed.clamp_min(1), stretch)
    origins = ((order + 0.5) * speed * HOP).long().clamp_max(audio.shape[1] - 1)
    return _with_jatha(_wavering(_replayed(audio, order), 0.5), 0.25), origins
