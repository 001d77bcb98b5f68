"""The first three blocks of Whisper's encoder, frozen, run on a sound's real length.

transformers' class pads every input to 30 s and takes seconds to import; a test holds this one to its output.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors import SafetensorError, safe_open

from talkinghead.core.clock import MEL_HOP, RATE, STEP
from talkinghead.core.errors import InputError
from talkinghead.core.models import hub
from talkinghead.core.models.activations import GELU
from talkinghead.core.models.attention import attend
from talkinghead.core.models.layers import Linear, Norm, neighbours
from talkinghead.core.models.stored import Stored

REPOSITORY, WEIGHTS = "openai/whisper-tiny", "model.safetensors"
WIDTH, HEADS, MELS, FFT, POSITIONS = 384, 6, 80, 400, 1500
BLOCKS = 3
FEATURES = 2 * WIDTH  # the outputs of the second and third blocks, which predict lips best
TARGET_LEVEL, MAX_GAIN = 0.1, 300.0


def find_weights(folder: Path | None) -> Path:
    """Whisper's weights in that folder, or else from the hub's cache, downloading them once."""
    if folder is not None:
        return folder / WEIGHTS
    cure = f"Copy {WEIGHTS} from https://huggingface.co/{REPOSITORY} into a folder, and pass that folder as --encoder."
    return hub.fetch(REPOSITORY, [WEIGHTS], "the speech encoder", cure)[0]


def mel_filters() -> np.ndarray:
    """Slaney's triangles of equal area: linear up to 1 kHz, which is mel 15, and logarithmic above."""
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / growth, MELS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(growth * (mels - 15)))
    hertz = np.fft.rfftfreq(FFT, 1 / RATE)
    bands = [edges[n : n + 3] for n in range(MELS)]
    return np.array([np.interp(hertz, band, (0, 2 / (band[2] - band[0]), 0)) for band in bands], np.float32)


def levelled(sound: np.ndarray) -> np.ndarray:
    """The sound without offset, its loud moments at the level that training used."""
    steps = np.pad(sound - sound.mean(), (0, -len(sound) % STEP)).reshape(-1, STEP)
    loud = np.quantile(steps.std(1), 0.95)
    return (steps.ravel() * (TARGET_LEVEL / max(loud, TARGET_LEVEL / MAX_GAIN))).astype(np.float32)


@contextmanager
def published(folder: Path | None) -> Iterator[Stored]:
    """The weights that we use of Whisper's. Those of any other model are refused."""
    path = find_weights(folder)
    parts = ("conv", "embed_positions.", *(f"layers.{n}." for n in range(BLOCKS)))
    used = tuple(f"model.encoder.{part}" for part in parts)
    try:
        with safe_open(path, "np") as file:
            names = [name for name in file.keys() if name.startswith(used)]  # noqa: SIM118
            stored = Stored({name: file.get_tensor(name) for name in names}) / "model.encoder"
        if stored["conv1.weight"].shape != (WIDTH, MELS, 3):
            raise ValueError("another size")
        yield stored
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{path}: missing, or not the weights of {REPOSITORY}. Give --encoder a folder with its {WEIGHTS}."
        ) from error


class Block:
    def __init__(self, stored: Stored) -> None:
        own, self._first = stored / "self_attn", Norm.of(stored / "self_attn_layer_norm")
        bias = np.concatenate([own["q_proj.bias"], np.zeros(WIDTH), own["v_proj.bias"]])
        self._qkv = Linear(np.concatenate([own[f"{part}_proj.weight"] for part in "qkv"]), bias)
        self._attended, self._second = Linear.of(own / "out_proj"), Norm.of(stored / "final_layer_norm")
        self._widen, self._narrow = Linear.of(stored / "fc1", GELU), Linear.of(stored / "fc2")

    def __call__(self, x: np.ndarray) -> np.ndarray:  # (batch, steps, WIDTH)
        x = x + self._attended(attend(self._qkv(self._first(x)), np.zeros(HEADS, np.float32)))
        return x + self._narrow(self._widen(self._second(x)))


class SpeechEncoder:
    def __init__(self, folder: Path | None = None) -> None:
        with published(folder) as stored:
            self._first, self._second = (
                Linear(stored[f"{name}.weight"].swapaxes(1, 2).reshape(WIDTH, -1), stored[f"{name}.bias"], GELU)
                for name in ("conv1", "conv2")
            )
            self._positions = stored["embed_positions.weight"]
            self._blocks = [Block(stored / f"layers.{n}") for n in range(BLOCKS)]
        self._filters, self._norm = Linear(mel_filters(), np.zeros(MELS)), Norm.plain(WIDTH)

    def __call__(self, sounds: np.ndarray) -> np.ndarray:
        """(sounds, steps, FEATURES) for at most 30 s of whole steps; step n is centred on sample n * STEP."""
        pieces = sliding_window_view(np.pad(sounds, ((0, 0), (FFT // 2, FFT // 2)), "reflect"), FFT, 1)[:, :-1:MEL_HOP]
        spectrum = np.fft.rfft(pieces * np.hanning(FFT + 1)[:-1].astype(np.float32))
        mel = np.log10(self._filters(spectrum.real**2 + spectrum.imag**2).clip(1e-10))
        mel = (np.maximum(mel, mel.max((1, 2), keepdims=True) - 8) + 4) / 4
        x = self._second(neighbours(self._first(neighbours(mel, (-1, 0, 1))), (-1, 0, 1))[:, ::2])
        x += self._positions[: x.shape[1]]
        outputs = [x := block(x) for block in self._blocks]
        return np.concatenate([self._norm(output) for output in outputs[1:]], -1)
