"""Any audio or video file as blocks of mono samples, decoded as they are needed."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

BLOCK_S = 0.48
_MAX_DAMAGED_PACKETS = 100  # in a row; a player skips a few, too
# A gap in a file's timestamps is silence, as it is in a player. A shorter one is jitter, and a longer one is damage.
_MIN_GAP_S, _MAX_GAP_S = 0.2, 3600.0
_MAX_STREAM_GAP_S = 10.0  # FFmpeg's own limit, in formats such as MPEG-TS whose clocks may start afresh


class AudioError(ValueError):
    """A file or stream gives no audio."""


def read_audio(path: Path, rate_hz: int, start_s: float = 0.0) -> Iterator[NDArray[np.float32]]:
    """The samples from `start_s` on. A file that was cut short is read as far as it goes."""
    # Counting samples is exact in every format, and seeking is not.
    unwanted, total = round(start_s * rate_hz), 0
    with open_recording(path) as container:
        for block in _mono(_with_gaps(container), rate_hz):
            total += len(block)
            if total > unwanted:
                yield block[-(total - unwanted) :]
    if not total:
        raise AudioError(f"{path} holds no audio that can be decoded.")
    if total <= unwanted:
        raise AudioError(f"{path} ends at {total / rate_hz:.1f} s, before the start at {start_s:g} s.")


def duration_s(path: Path) -> float | None:
    """The length that the file claims, if it claims one."""
    with open_recording(path) as container:
        return None if container.duration is None else container.duration / av.time_base


def mono_blocks(container: InputContainer, rate_hz: int) -> Iterator[NDArray[np.float32]]:
    """The container's main audio track, with its channels averaged."""
    return _mono(_frames(container), rate_hz)


def _mono(frames: Iterable[av.AudioFrame], rate_hz: int) -> Iterator[NDArray[np.float32]]:
    agreement = np.zeros(0, np.float32)
    for block in _blocks(frames, rate_hz):
        if len(agreement) != block.shape[1]:
            agreement = np.zeros(block.shape[1], np.float32)
        # A balanced feed in a stereo socket gives opposite channels, which would cancel.
        signs = np.where(agreement < -0.5 * agreement[0], -1, 1)
        yield block @ (signs / len(signs)).astype(np.float32)
        agreement = 0.9 * agreement + block[:, 0] @ block


def _blocks(frames: Iterable[av.AudioFrame], rate_hz: int) -> Iterator[NDArray[np.float32]]:
    """[sample, channel]"""
    fifo, resampler, shape = av.AudioFifo(), av.AudioResampler(), None
    for frame in frames:
        # Joined MP3s and radio streams change rate or channels on the way.
        if shape != (shape := (frame.sample_rate, frame.layout.name, frame.format.name)):
            yield from _drain(fifo, resampler, last=True)
            fifo, resampler = av.AudioFifo(), av.AudioResampler("flt", rate=rate_hz)
        frame.pts = None
        fifo.write(frame)
        # Codecs' frames are so short that resampling each would cost more than decoding it.
        if fifo.samples >= BLOCK_S * frame.sample_rate:
            yield from _drain(fifo, resampler)
    yield from _drain(fifo, resampler, last=True)


def _drain(fifo: av.AudioFifo, resampler: av.AudioResampler, last: bool = False) -> Iterator[NDArray[np.float32]]:
    frames = resampler.resample(fifo.read()) if fifo.samples else []
    for frame in frames + (resampler.resample(None) if last else []):
        yield np.asarray(frame.to_ndarray(), np.float32).reshape(frame.samples, -1)


def _with_gaps(container: InputContainer) -> Iterator[av.AudioFrame]:
    """Frames that keep a player's time, though the sound starts after the picture or a livestream dropped."""
    most_s = _MAX_STREAM_GAP_S if container.format.flags & av.format.Flags.ts_discont.value else _MAX_GAP_S
    due_s = (container.start_time or 0) / av.time_base
    for frame in _frames(container):
        if frame.time is not None and abs(gap_s := frame.time - due_s) > _MIN_GAP_S:
            due_s, missing = frame.time, round(gap_s * frame.sample_rate) if gap_s <= most_s else 0
            for left in range(missing, 0, -frame.sample_rate):
                zeros = np.zeros((1, min(left, frame.sample_rate) * frame.layout.nb_channels), np.float32)
                silence = av.AudioFrame.from_ndarray(zeros, "flt", frame.layout.name)
                silence.sample_rate = frame.sample_rate
                yield silence
        due_s += frame.samples / frame.sample_rate
        yield frame


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    stream, damaged = container.streams.best("audio"), 0
    if not isinstance(stream, av.AudioStream):
        raise AudioError(f"{container.name} has no audio track.")
    while damaged < _MAX_DAMAGED_PACKETS:
        try:
            for frame in container.decode(stream):
                damaged = 0
                yield frame
        except av.InvalidDataError:
            damaged += 1
        except av.FFmpegError as error:
            raise AudioError(f"{container.name} cannot be read: {error.strerror}.") from error
        else:
            return


def open_recording(path: Path) -> InputContainer:
    if not path.exists():
        raise AudioError(f"{path} does not exist.")
    if path.is_dir():
        raise AudioError(f"{path} is a folder, not a recording.")
    if path.is_file() and not path.stat().st_size:
        raise AudioError(f"{path} is empty.")
    try:
        # An absolute path is never taken for a URL, and a playlist in a file may not reach the network.
        return av.open(str(path.absolute()), options={"protocol_whitelist": "file"})
    except PermissionError as error:
        raise AudioError(f"{path} cannot be read: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise AudioError(f"{path} is not an audio or video file that can be read.") from error
