"""The diffusion transformer: from noisy latents to clean ones, given the voice, a style, a face and the past."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.motion.autoencoder import LATENTS
from talkinghead.motion.channels import GROUPS, STRIDE, TRAITS
from talkinghead.motion.denoiser import FREQUENCIES, FURTHEST, TIMESTEPS, VOICE_DILATIONS
from talkinghead.motion.intonation import INTONATION
from talkinghead.motion.style import STYLE
from talkinghead.trainable.layers import Network, Standardise, TimeBlock, register_to_config


class Block(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, nn.Dropout(dropout)
        self.modulation = nn.Linear(width, 4 * width)
        self.qkv, self.attended = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 3 * width), nn.GELU(), nn.Linear(3 * width, width))
        nn.init.zeros_(self.modulation.weight)

    def forward(self, x: Tensor, style: Tensor, nearness: Tensor) -> Tensor:  # (batch, tokens, width)
        shift, scale, mlp_shift, mlp_scale = self.modulation(style).chunk(4, -1)
        normed = torch.addcmul(shift, functional.layer_norm(x, x.shape[-1:]), 1 + scale)
        # Each is (batch, heads, tokens, width / heads).
        q, k, v = self.qkv(normed).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.attended(functional.scaled_dot_product_attention(q, k, v, nearness).transpose(1, 2).flatten(2))
        normed = torch.addcmul(mlp_shift, functional.layer_norm(x, x.shape[-1:]), 1 + mlp_scale)
        return x + self.dropout(self.mlp(normed))


class Transformer(nn.Module):
    """`local` conditions come with each token, and `overall` ones with the whole window."""

    def __init__(
        self, width: int, depth: int, heads: int, latents: int, local: int, overall: int, dropout: float = 0
    ) -> None:
        super().__init__()
        self.heads = heads
        self.style = nn.Sequential(
            nn.Linear(2 * len(FREQUENCIES) + overall, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
        )
        self.entry = nn.Linear(latents + local, width)
        self.order = TimeBlock(width)  # tells before from after, which attention by distance cannot
        self.blocks = nn.ModuleList(Block(width, heads, dropout) for _ in range(depth))
        self.exit, self.passes = nn.Linear(width, latents), nn.Linear(width, latents)
        for layer in (self.exit, self.passes):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def forward(self, noisy: Tensor, timestep: Tensor, local: Tensor, overall: Tensor) -> Tensor:
        phases = timestep[:, None] / TIMESTEPS * noisy.new_tensor(FREQUENCIES)
        style = self.style(torch.cat([phases.sin(), phases.cos(), overall], 1))[:, None]
        place, slopes = torch.arange(noisy.shape[1]), 0.5 ** torch.arange(self.heads)
        nearness = (-slopes[:, None, None] * (place[:, None] - place).abs())[None].to(noisy.device)
        x = self.order(self.entry(torch.cat([noisy, local], -1)))  # (batch, tokens, width)
        for block in self.blocks:
            x = block(x, style, nearness)
        return self.passes(style) * noisy + self.exit(functional.layer_norm(x, x.shape[-1:]))


class MotionDenoiser(Network):
    """NaN in a condition means that it is not given."""

    @register_to_config
    def __init__(
        self, width: int = 64, depth: int = 3, heads: int = 4, voice_width: int = 24, dropout: float = 0
    ) -> None:
        super().__init__()
        self.register_buffer("usual_style", torch.zeros(len(STYLE)))
        self.register_buffer("style_axes", torch.zeros(len(STYLE), len(STYLE)))
        self.register_buffer("shortfall", torch.zeros(len(STYLE)))
        self.styles, self.traits = Standardise(len(STYLE)), Standardise(TRAITS)
        self.voice = nn.Sequential(
            nn.Linear(STRIDE * (INTONATION + 1), voice_width),
            *(TimeBlock(voice_width, dilation, dropout) for dilation in VOICE_DILATIONS),
        )
        local, overall = len(GROUPS) + voice_width, len(STYLE) + TRAITS + 2
        self.transformer = Transformer(width, depth, heads, LATENTS, local, overall, dropout)

    def forward(
        self, noisy: Tensor, timestep: Tensor, states: Tensor, heard: Tensor, style: Tensor, traits: Tensor
    ) -> Tensor:
        local = torch.cat([states, self.voice(_flagged(heard).unflatten(1, (-1, STRIDE)).flatten(2))], -1)
        overall = [_flagged(x.clamp(-FURTHEST, FURTHEST)) for x in (self.styles(style), self.traits(traits))]
        return self.transformer(noisy, timestep, local, torch.cat(overall, 1))


def _flagged(condition: Tensor) -> Tensor:
    return torch.cat([condition.nan_to_num(), condition[..., :1].isnan()], -1)
