"""Load an acoustic model of either kind, and feed it whole chunks."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime

from kirtand.acoustic.interface import Floats, Listener, Model
from kirtand.acoustic.streaming import StreamingModel

__all__ = ["DEFAULT_MODEL", "Chunker", "Floats", "Listener", "Model", "ModelError", "load_model"]

DEFAULT_MODEL = Path(__file__).parents[1] / "models" / "base6.onnx"
_LOUDEST = 32768  # full scale is 1, but some programs write 16-bit values as floats


class ModelError(ValueError):
    """A file is not a model that kirtand can run."""


class Chunker:
    """Cuts blocks of any length into whole chunks, so that how samples arrive changes nothing."""

    def __init__(self, chunk_samples: int) -> None:
        self._chunk = np.empty(chunk_samples, np.float32)
        self.waiting = 0

    def cut(self, samples: Floats) -> Iterator[Floats]:
        while len(samples):
            taken = min(len(samples), len(self._chunk) - self.waiting)
            self._chunk[self.waiting : self.waiting + taken] = samples[:taken]
            self.waiting, samples = (self.waiting + taken) % len(self._chunk), samples[taken:]
            if not self.waiting:
                # One NaN would stay in the model's state for ever, and one huge value would deafen it for a minute.
                yield np.where(abs(self._chunk) <= _LOUDEST, self._chunk, 0)


def load_model(path: Path | None = None) -> Model:
    """The model in this file, or the default. It has been run once, so it will not fail later for what it is."""
    path = path or DEFAULT_MODEL
    if not path.is_file():
        raise ModelError(f"{path} is a folder: name the .onnx file" if path.is_dir() else f"{path} does not exist")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # planning a block for the whole run takes 2 MB more, and saves no time
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no narrower base
        raise ModelError(f"{path} cannot be loaded as an ONNX model: {error}") from error
    try:
        return _tried(_of_its_kind(path, session))
    except Exception as error:
        raise ModelError(f"{path} is not a model that kirtand can use: {error}") from error


def _of_its_kind(path: Path, session: onnxruntime.InferenceSession) -> Model:
    if "phones" in session.get_modelmeta().custom_metadata_map:
        return StreamingModel(path, session)
    from kirtand.acoustic.windowed import INPUTS, WindowedModel

    if [tensor.name for tensor in session.get_inputs()] not in INPUTS:
        raise ValueError("it has neither a list of phones nor the inputs of a NeMo CTC export")
    return WindowedModel(path, session)


def _tried(model: Model) -> Model:
    if min(model.rate_hz, model.frame_s) <= 0 or model.delay_s < 0:
        raise ValueError("its sample rate and frame length must be above 0, and its delay not below")
    log_probs = model.listen()(np.zeros(model.chunk_samples, np.float32))
    expected = (round(model.chunk_samples / model.rate_hz / model.frame_s), 1 + len(model.units.names))
    if log_probs.shape != expected:
        raise ValueError(f"a chunk should give frames and columns of {expected}, but gives {log_probs.shape}")
    if not abs(np.logaddexp.reduce(log_probs, axis=1)).max() < 0.01:
        raise ValueError("its output is not log-probabilities")
    return model
