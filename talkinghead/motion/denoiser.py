"""The diffusion transformer: from noisy latents to clean ones, given the voice, a style, a face and the past."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.core.models.networks import Network, Standardise, TimeBlock, register_to_config
from talkinghead.motion.autoencoder import LATENTS
from talkinghead.motion.channels import GROUPS, STRIDE, TRAITS
from talkinghead.motion.intonation import INTONATION
from talkinghead.motion.style import STYLE

TIMESTEPS = 1000
FREQUENCIES = 16
KNOWN, NOISY, ABSENT = 1.0, 0.0, -1.0  # the states of a token's group of latents
FURTHEST = 2.5  # spreads from the mean. A style or a face beyond that was not trained on


class Setting(NamedTuple):
    """All that the timestep and the speaker decide. It is the same for every window of a take."""

    modulations: list[Tensor]  # for each block, (batch, 1, 4 width)
    passes: Tensor  # (batch, 1, latents)


class Block(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, nn.Dropout(dropout)
        self.modulation = nn.Linear(width, 4 * width)
        self.qkv, self.attended = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 3 * width), nn.GELU(), nn.Linear(3 * width, width))
        nn.init.zeros_(self.modulation.weight)

    def forward(self, x: Tensor, modulation: Tensor, nearness: Tensor) -> Tensor:  # (batch, tokens, width)
        shift, scale, mlp_shift, mlp_scale = modulation.chunk(4, -1)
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
            nn.Linear(2 * FREQUENCIES + overall, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
        )
        self.entry = nn.Linear(latents + local, width)
        self.order = TimeBlock(width)  # tells before from after, which attention by distance cannot
        self.blocks = nn.ModuleList(Block(width, heads, dropout) for _ in range(depth))
        self.exit, self.passes = nn.Linear(width, latents), nn.Linear(width, latents)
        for layer in (self.exit, self.passes):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def setting(self, timestep: Tensor, overall: Tensor) -> Setting:
        frequencies = torch.logspace(0, 1.8, FREQUENCIES).to(overall.device)  # Apple's GPUs may lack logspace
        phases = timestep[:, None] / TIMESTEPS * frequencies
        style = self.style(torch.cat([phases.sin(), phases.cos(), overall], 1))[:, None]
        return Setting([block.get_submodule("modulation")(style) for block in self.blocks], self.passes(style))

    def nearness(self, tokens: int) -> Tensor:
        """(1, heads, tokens, tokens): each head's bias against attending far."""
        place, slopes = torch.arange(tokens), 0.5 ** torch.arange(self.heads)
        return (-slopes[:, None, None] * (place[:, None] - place).abs())[None].to(self.exit.weight.device)

    def forward(self, noisy: Tensor, local: Tensor, setting: Setting, nearness: Tensor) -> Tensor:
        x = self.order(self.entry(torch.cat([noisy, local], -1)))  # (batch, tokens, width)
        for block, modulation in zip(self.blocks, setting.modulations, strict=True):
            x = block(x, modulation, nearness)
        # The answer starts from as much of the input as its noise level warrants.
        return setting.passes * noisy + self.exit(functional.layer_norm(x, x.shape[-1:]))


class MotionDenoiser(Network):
    """NaN in a condition means that it is not given."""

    usual_style: Tensor  # (STYLE,)
    style_axes: Tensor  # (STYLE, STYLE): times unit noise, they give how a drawn style differs from the usual
    shortfall: Tensor  # (STYLE,): by how much sampled motion misses the style that was asked for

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
            *(TimeBlock(voice_width, dilation, dropout) for dilation in (1, 2, 4)),
        )
        local, overall = len(GROUPS) + voice_width, len(STYLE) + TRAITS + 2
        self.transformer = Transformer(width, depth, heads, LATENTS, local, overall, dropout)

    def local(self, states: Tensor, heard: Tensor) -> Tensor:  # (batch, tokens, GROUPS), (batch, frames, INTONATION)
        tokens = _flagged(heard).unflatten(1, (-1, STRIDE)).flatten(2)
        return torch.cat([states, self.voice(tokens)], -1)

    def overall(self, style: Tensor, traits: Tensor) -> Tensor:  # (batch, STYLE), (batch, TRAITS)
        return torch.cat([_flagged(x.clamp(-FURTHEST, FURTHEST)) for x in (self.styles(style), self.traits(traits))], 1)

    def forward(
        self, noisy: Tensor, timestep: Tensor, states: Tensor, heard: Tensor, style: Tensor, traits: Tensor
    ) -> Tensor:
        setting = self.transformer.setting(timestep, self.overall(style, traits))
        return self.transformer(noisy, self.local(states, heard), setting, self.transformer.nearness(noisy.shape[1]))


def _flagged(condition: Tensor) -> Tensor:
    return torch.cat([condition.nan_to_num(), condition[..., :1].isnan()], -1)
