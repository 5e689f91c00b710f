"""A few steps of each kind of run. These need the train extra, and espeak-ng."""

import random
import shutil

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from kirtand.acoustic.model import DEFAULT_MODEL, ModelError, load_model
from kirtand.acoustic.phones import spell
from kirtand.audio.sample import SAMPLE
from scripts.train.__main__ import main
from scripts.train.metadata import read_metadata, recordings_heard

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def torch():
    module = pytest.importorskip("torch", reason="needs the train extra")
    module.set_num_threads(1)
    return module


def train(*words):
    assert main([str(word) for word in words]) == 0


@pytest.fixture(scope="module")
def tape(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipe")
    shutil.copy(SAMPLE, folder / "reading.opus")
    train("label", folder / "reading.opus", "--out", folder / "kirtan")
    train("speak", "--lines", 6, "--out", folder / "spoken")
    train("prepare", folder / "kirtan/clips.toml", folder / "spoken/clips.toml", "--tape", folder / "tape")
    return folder / "tape"


@pytest.fixture(scope="module")
def whisper(tmp_path_factory, torch):
    """A folder with an untrained encoder, two layers deep and 64 wide, under Whisper's names."""
    from safetensors.torch import save_file

    shapes = {"conv1": (64, 80, 3), "conv2": (64, 64, 3), "layer_norm": (64,), "embed_positions": (1500, 64)}
    layer = {"fc1": (256, 64), "fc2": (64, 256), "self_attn_layer_norm": (64,), "final_layer_norm": (64,)}
    layer |= {f"self_attn.{name}_proj": (64, 64) for name in ("q", "k", "v", "out")}
    shapes |= {f"layers.{index}.{name}": shape for index in (0, 1) for name, shape in layer.items()}
    torch.manual_seed(0)
    weights = {f"model.encoder.{name}.weight": torch.randn(shape) / 10 for name, shape in shapes.items()}
    weights |= {f"model.encoder.{name}.bias": torch.zeros(shape[0]) for name, shape in shapes.items()}
    folder = tmp_path_factory.mktemp("whisper")
    save_file(weights, folder / "model.safetensors")
    return folder


def test_the_shipped_model_reads_back_and_exports_again(tmp_path, torch):
    from scripts.train.export import drift, export
    from scripts.train.read_back import read_student

    student = read_student(DEFAULT_MODEL)
    assert drift(student, DEFAULT_MODEL) < 0.02
    assert export(student, tmp_path / "again.onnx", {}, 0.03) < 0.02
    torch.testing.assert_close(read_student(tmp_path / "again.onnx").state_dict(), student.state_dict())
    assert (tmp_path / "again.onnx").stat().st_size < 1.01 * DEFAULT_MODEL.stat().st_size


def test_an_export_that_disagrees_with_its_network_is_not_written(tmp_path, torch):
    from scripts.train.export import export
    from scripts.train.read_back import read_student

    student = read_student(DEFAULT_MODEL)
    with torch.no_grad():  # one huge input that nothing reads leaves 8 bits no room for the others
        student.layers[0].mlp_norm.bias[0] = 1e4
        student.layers[0].up.weight[:, 0] = 0
    with pytest.raises(ModelError, match="differs from the network"):
        export(student, tmp_path / "bad.onnx", {}, 0.03)
    assert list(tmp_path.iterdir()) == []


def test_rooms_have_the_decay_and_the_ratio_asked_for(torch):
    from scripts.train.halls import rooms

    torch.manual_seed(0)
    energy = rooms(torch.full((8, 1), 2.0), torch.full((8, 1), -15.0)).square()
    np.testing.assert_allclose(10 * (energy[:, 0] / energy[:, 1:].sum(1)).log10(), -15, atol=0.01)
    fall_db = 10 * (energy[:, 4000:6000].sum(1) / energy[:, 20000:22000].sum(1)).log10()  # in one second
    assert 27 < fall_db.min() < fall_db.max() < 48


def test_a_performance_skips_no_frame(tape, torch):
    from scripts.train.batches import Batches
    from scripts.train.tape import Tape

    torch.manual_seed(0)
    batches = Batches(Tape(tape), torch.device("cpu"))
    audio, _ = batches.stretches({"kirtan": 1}, 8, 10, random.Random(0))
    _, frames = batches.performed(audio, np.tile(np.arange(120), (8, 1)), random.Random(0))
    assert frames[:, -1].min() < 100
    assert (np.diff(frames) >= 0).all()
    assert (np.diff(frames) <= 1).mean() > 0.97


def test_a_slowed_note_keeps_its_pitch_and_the_harmonium_finds_it(torch):
    from scripts.train.harmonium import harmonium
    from scripts.train.singing import perform

    torch.manual_seed(0)
    seconds = torch.arange(32000) / 16000
    note = sum(torch.sin(2 * torch.pi * 240 * partial * seconds) for partial in range(1, 7)).repeat(6, 1)
    slowed, origins = perform(note, torch.ones(6, 1), torch.full((6, 1), 2.0))
    assert origins[:, -1].max() < 20000
    for sound in (slowed, harmonium(note)):
        power = torch.fft.rfft(sound).abs().square()  # two bins a hertz
        assert (power[:, 440:520].sum(1) > 10 * power[:, 560:640].sum(1)).all()


@pytest.mark.parametrize("kind", ["sung", "paath"])
def test_misheard_phones_are_corrected_by_the_words(tmp_path, read_lines, kind, torch):
    from scripts.train.lessons import best_phones
    from scripts.train.lyrics import correct
    from scripts.train.read_back import read_student
    from scripts.train.tape import Tape
    from scripts.train.targets import STUDENT_WINDOWS, work_out

    shutil.copy(SAMPLE, tmp_path / "song.opus")
    words = [line.text.partition("॥")[0] for line in read_lines]
    (tmp_path / "song.txt").write_text("\n".join(words), "utf-8")
    source = '[[source]]\nfolder = "."\nlicence = "CC0"\nkind = "{}"\nfiles = ["*.{}"]\n'
    manifest = "format_version = 1\n" + source.format(kind, "opus") + source.format("lyrics", "txt") * (kind == "sung")
    (tmp_path / "m.toml").write_text(manifest)
    train("prepare", tmp_path / "m.toml", "--tape", tmp_path / "tape")
    tape = Tape(tmp_path / "tape")
    targets = work_out(read_student(DEFAULT_MODEL), STUDENT_WINDOWS, tape, tmp_path / "targets.npy")

    def errors():
        (heard,) = best_phones(torch.tensor(targets.log_probs[None]).float())
        return Levenshtein.distance(heard.tolist(), spell(words)[0].tolist())

    before = errors()
    correct(targets, tape, tmp_path / "corrected.npy")
    assert errors() < before / 2


def test_a_run_that_is_stopped_and_resumed_ends_the_same(tmp_path, torch, monkeypatch):
    from scripts.train import loop

    monkeypatch.setattr(loop, "_SAVE_EVERY_S", 1e-9)

    def run(name, steps_allowed, seed=0):
        torch.manual_seed(0)
        network, allowance = torch.nn.Linear(3, 1), iter(range(steps_allowed))

        def losses(dice):
            next(allowance)
            return {"loss": (network(torch.randn(4, 3)) - dice.random()).square().mean()}

        loop.train(network, losses, loop.Plan(8, None, 0.1, seed), tmp_path / name, "")
        return network.weight.tolist()

    with pytest.raises(StopIteration):
        run("stopped.pt", 3)
    assert run("stopped.pt", 5) == run("whole.pt", 8) != run("other.pt", 8, seed=1)
    with pytest.raises(ValueError, match="another run"):
        run("whole.pt", 8, seed=1)


def test_a_gurdwara_gets_from_its_recordings_to_a_model_that_follows(tmp_path, tape, capsys):
    train("tune", tape, "--run", tmp_path, "--steps", 3, "--rows", 1, "--rate", 1e-5)
    assert "transcripts" in capsys.readouterr().out
    halfway = (tmp_path / "model.onnx").read_bytes()
    train("tune", tape, "--run", tmp_path, "--steps", 3, "--rows", 1, "--rate", 1e-5, "--keep", 0)
    assert "resuming at step 3" in capsys.readouterr().out
    assert (tmp_path / "model.onnx").read_bytes() != halfway
    train("mistakes", tape, "--model", tmp_path / "model.onnx", "--out", tmp_path / "model.onnx")
    assert recordings_heard(read_metadata(tmp_path / "model.onnx")) == {"reading"}
    assert load_model(tmp_path / "model.onnx").units.delete != load_model().units.delete
    train("spelling", tape, "--model", tmp_path / "model.onnx")
    assert "a closing aunkar is sounded" in capsys.readouterr().out


def test_a_new_model_is_taught_and_distilled_the_same_way_twice(tmp_path, tape, whisper):
    brief = [tape, "--whisper", whisper, "--steps", 3, "--rows", 2]
    train("teach", *brief, "--run", tmp_path)
    for name in "ab":
        train("distil", *brief, "--run", tmp_path / name, "--teacher", tmp_path / "teacher.pt", "--layers", 1)
    assert (tmp_path / "a/model.onnx").read_bytes() == (tmp_path / "b/model.onnx").read_bytes()
    train("tune", tape, "--run", tmp_path / "c", "--steps", 1, "--rows", 1, "--model", tmp_path / "a/model.onnx")
    assert load_model(tmp_path / "c/model.onnx").chunk_samples == 7680
