"""The first three blocks of Whisper's encoder, frozen, run on a sound's real length.

transformers' class pads every input to 30 s and takes seconds to import; a test holds this one to its output.
"""

from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.core.clock import MEL_HOP, RATE, STEP
from talkinghead.core.errors import InputError
from talkinghead.core.models import hub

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


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj, self.v_proj, self.out_proj = (nn.Linear(WIDTH, WIDTH) for _ in range(3))
        self.k_proj = nn.Linear(WIDTH, WIDTH, bias=False)

    def forward(self, x: Tensor) -> Tensor:  # (batch, steps, WIDTH)
        q, k, v = (p(x).unflatten(-1, (HEADS, -1)).transpose(1, 2) for p in (self.q_proj, self.k_proj, self.v_proj))
        return self.out_proj(functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.self_attn = Attention()
        self.fc1, self.fc2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.self_attn(self.self_attn_layer_norm(x))
        return x + self.fc2(functional.gelu(self.fc1(self.final_layer_norm(x))))


class SpeechEncoder(nn.Module):
    """The attributes bear the names of the published weights."""

    def __init__(self, folder: Path | None = None, device: str = "cpu") -> None:
        super().__init__()
        path = find_weights(folder)
        with torch.device("meta"):
            self.conv1 = nn.Conv1d(MELS, WIDTH, 3, padding=1)
            self.conv2 = nn.Conv1d(WIDTH, WIDTH, 3, stride=2, padding=1)
            self.embed_positions = nn.ParameterDict({"weight": torch.empty(POSITIONS, WIDTH)})
            self.layers = nn.ModuleList(Block() for _ in range(BLOCKS))
        try:
            with safe_open(path, "pt") as file:
                weights = {name: file.get_tensor(f"model.encoder.{name}").float() for name in self.state_dict()}
            self.load_state_dict(weights, assign=True)
        except (OSError, RuntimeError, SafetensorError) as error:
            raise InputError(
                f"{path}: missing, or not the weights of {REPOSITORY}. Give --encoder a folder with its {WEIGHTS}."
            ) from error
        self.filters = torch.from_numpy(mel_filters())  # no buffer: the spectrum is taken where the sound is
        self.requires_grad_(False).to(device)

    def forward(self, sounds: Tensor) -> Tensor:
        """(sounds, steps, FEATURES) for at most 30 s of whole steps; step n is centred on sample n * STEP."""
        window = torch.hann_window(FFT, device=sounds.device)
        with torch.autocast(
            "cuda" if sounds.is_cuda else "cpu", enabled=False
        ):  # 16 bits cannot hold a spectrum's range
            power = torch.stft(sounds, FFT, MEL_HOP, window=window, return_complex=True)[..., :-1].abs().square()
            mel = (self.filters.to(sounds.device) @ power).clamp(min=1e-10).log10()
        mel = (mel.clamp(min=mel.amax((1, 2), keepdim=True) - 8).to(self.conv1.weight.device) + 4) / 4
        x = functional.gelu(self.conv2(functional.gelu(self.conv1(mel)))).transpose(1, 2)
        x = x + self.embed_positions["weight"][: x.shape[1]]  # (batch, steps, WIDTH)
        outputs = []
        for layer in self.layers:
            x = layer(x)
            outputs.append(functional.layer_norm(x, (WIDTH,)))
        return torch.cat(outputs[1:], -1)

    def batch(self, sounds: list[np.ndarray]) -> Tensor:
        """The features of sounds of one length."""
        return self(torch.from_numpy(np.pad(sounds, ((0, 0), (0, -len(sounds[0]) % STEP)))))
