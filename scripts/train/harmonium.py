"""A harmonium that shadows the singer, as in kirtan. Its partials fall on the voice's, unlike a backing track's."""

import torch
from torch import Tensor
from torch.nn import functional

from scripts.train.framing import RATE_HZ
from scripts.train.halls import amplitude, curve, uniform

_NOTE = 3840  # samples in the shortest note
_LOWEST_HZ, _NOTES, _PARTIALS = 120.0, 48, 6  # two octaves in quarter tones, each known by its first partials
_TABLE = 1024


def _melody_hz(audio: Tensor) -> Tensor:
    """For each sample, the note that fits the voice just before it."""
    window = torch.hann_window(_NOTE // 2, device=audio.device)
    spectra = torch.stft(audio, _NOTE // 2, _NOTE, window=window, return_complex=True).abs().sqrt()
    notes_hz = _LOWEST_HZ * 2 ** (torch.arange(_NOTES, device=audio.device) / 24)
    partials_hz = notes_hz[:, None] * torch.arange(1, _PARTIALS + 1, device=audio.device)
    fits = spectra[:, (partials_hz * len(window) / RATE_HZ).round().long()].sum(2)
    held = functional.avg_pool1d(fits, 3, 1, 1).argmax(1)
    return notes_hz[held].repeat_interleave(_NOTE, 1)[:, : audio.shape[1]]


def _reed(hz: Tensor, partials: int) -> Tensor:
    """A tone rich in partials, whose strengths are drawn anew for each row."""
    number = torch.arange(1, partials + 1, device=hz.device)
    strengths = amplitude(curve(hz, partials, partials) * 8) * number ** -uniform(hz, 0.4, 1.2)
    spectrum = torch.polar(strengths, 2 * torch.pi * torch.rand_like(strengths))
    table = torch.fft.irfft(functional.pad(spectrum, (1, 0)), _TABLE)
    played: Tensor = table.gather(1, (hz.double().cumsum(1) * _TABLE / RATE_HZ).long() % _TABLE)
    return played


def harmonium(audio: Tensor) -> Tensor:
    """Two banks of reeds an octave apart, over a drone, swelling with the bellows."""
    hz = _melody_hz(audio)
    drone_hz = hz[:, ::_NOTE].median(1, keepdim=True).values.expand_as(hz) / 2
    reeds = _reed(hz, 18) + uniform(hz, 0, 1) * _reed(hz * 0.502, 36) + uniform(hz, 0, 0.6) * _reed(drone_hz, 36)
    return reeds * amplitude(4 * curve(hz, 2 + hz.shape[1] // RATE_HZ, hz.shape[1]))
