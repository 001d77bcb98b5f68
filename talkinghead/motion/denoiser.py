"""The diffusion transformer: from noisy latents to clean ones, given speech, a face and what came before."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.motion.autoencoder import LATENTS, LIP_LATENTS, STRIDE
from talkinghead.motion.channels import TRAITS
from talkinghead.networks import Network, Standardise, TimeBlock, register_to_config
from talkinghead.speech.listen import PROSODY

TAIL, FRESH = 8, 32  # tokens of a window: those known from the last one, and those to make
SPEECH = LIP_LATENTS + STRIDE * PROSODY  # for each token: the articulator's lips as latents, then prosody
TIMESTEPS = 1000
FREQUENCIES = 16


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.modulation = nn.Linear(width, 4 * width)
        self.qkv, self.attended = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 3 * width), nn.GELU(), nn.Linear(3 * width, width))
        nn.init.zeros_(self.modulation.weight)

    def forward(
        self, x: Tensor, style: Tensor, nearness: Tensor
    ) -> Tensor:  # (batch, tokens, width), (batch, 1, width)
        shift, scale, mlp_shift, mlp_scale = self.modulation(style).chunk(4, -1)
        normed = functional.layer_norm(x, x.shape[-1:]) * (1 + scale) + shift
        q, k, v = (
            self.qkv(normed).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )  # (batch, heads, tokens, -1)
        x = x + self.attended(functional.scaled_dot_product_attention(q, k, v, nearness).transpose(1, 2).flatten(2))
        return x + self.mlp(functional.layer_norm(x, x.shape[-1:]) * (1 + mlp_scale) + mlp_shift)


class MotionDenoiser(Network):
    @register_to_config
    def __init__(self, width: int = 192, depth: int = 4, heads: int = 6) -> None:
        super().__init__()
        self.heads = heads
        self.traits = Standardise(TRAITS)
        self.style = nn.Sequential(
            nn.Linear(2 * FREQUENCIES + TRAITS + 1, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
        )
        self.entry = nn.Linear(LATENTS + 1 + SPEECH, width)
        self.order = TimeBlock(width)  # tells before from after, which attention by distance cannot
        self.blocks = nn.ModuleList(Block(width, heads) for _ in range(depth))
        self.exit, self.passes = nn.Linear(width, LATENTS), nn.Linear(width, LATENTS)
        for layer in (self.exit, self.passes):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def forward(self, noisy: Tensor, timestep: Tensor, speech: Tensor, traits: Tensor, known: Tensor) -> Tensor:
        """`known` (batch, tokens, 1) marks the tokens of `noisy` that are clean. NaN `traits` mean no portrait."""
        phases = timestep[:, None] / TIMESTEPS * torch.logspace(0, 1.8, FREQUENCIES, device=noisy.device)
        face = self.traits(traits).clamp(-3, 3)
        style = self.style(torch.cat([phases.sin(), phases.cos(), face.nan_to_num(), face[:, :1].isnan()], 1))[:, None]
        place = torch.arange(noisy.shape[1], device=noisy.device)
        slopes = 0.5 ** torch.arange(self.heads, device=noisy.device)
        nearness = -slopes[:, None, None] * (place[:, None] - place).abs()  # (heads, tokens, tokens)
        x = self.order(self.entry(torch.cat([noisy, known, speech], -1)))  # (batch, tokens, width)
        for block in self.blocks:
            x = block(x, style, nearness[None])
        # The answer starts from the articulator's lips, and from as much of the input as its noise level warrants.
        expected = functional.pad(speech[..., :LIP_LATENTS], (0, LATENTS - LIP_LATENTS))
        return expected + self.passes(style) * (noisy - expected) + self.exit(functional.layer_norm(x, x.shape[-1:]))
