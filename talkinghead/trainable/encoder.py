"""The first three blocks of Whisper's encoder, frozen."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.core.clock import MEL_HOP, STEP
from talkinghead.speech.encoder import BLOCKS, FFT, HEADS, MELS, POSITIONS, WIDTH, mel_filters, published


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
        with torch.device("meta"):
            self.conv1 = nn.Conv1d(MELS, WIDTH, 3, padding=1)
            self.conv2 = nn.Conv1d(WIDTH, WIDTH, 3, stride=2, padding=1)
            self.embed_positions = nn.ParameterDict({"weight": torch.empty(POSITIONS, WIDTH)})
            self.layers = nn.ModuleList(Block() for _ in range(BLOCKS))
        with published(folder) as stored:
            self.load_state_dict({name: torch.tensor(stored[name]) for name in self.state_dict()}, assign=True)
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
