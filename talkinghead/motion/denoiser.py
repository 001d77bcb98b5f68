"""The diffusion transformer: from noisy latents to clean ones, given speech, a face and what came before."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.core.models.networks import Network, Standardise, TimeBlock, register_to_config
from talkinghead.motion.autoencoder import LATENTS, LIP_LATENTS
from talkinghead.motion.channels import STRIDE, TRAITS
from talkinghead.speech.listen import PROSODY

SPEECH = LIP_LATENTS + STRIDE * PROSODY  # for each token: the articulator's lips as latents, then prosody
TIMESTEPS = 1000
FREQUENCIES = 16


class Style(NamedTuple):
    """All that the timestep and the face decide. It is the same for every window of a take."""

    modulations: list[Tensor]  # for each block, (batch, 1, 4 width)
    passes: Tensor  # (batch, 1, LATENTS)


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.modulation = nn.Linear(width, 4 * width)
        self.qkv, self.attended = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 3 * width), nn.GELU(), nn.Linear(3 * width, width))
        nn.init.zeros_(self.modulation.weight)

    def forward(self, x: Tensor, modulation: Tensor, nearness: Tensor, first: int = 0) -> Tensor:
        """(batch, tokens, width) for the tokens from `first` on, which attend to all."""
        shift, scale, mlp_shift, mlp_scale = modulation.chunk(4, -1)
        normed = torch.addcmul(shift, functional.layer_norm(x, x.shape[-1:]), 1 + scale)
        # Each is (batch, heads, tokens, width / heads).
        q, k, v = self.qkv(normed).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if first:
            x, q, nearness = x[:, first:], q[:, :, first:], nearness[:, :, first:]
        x = x + self.attended(functional.scaled_dot_product_attention(q, k, v, nearness).transpose(1, 2).flatten(2))
        return x + self.mlp(torch.addcmul(mlp_shift, functional.layer_norm(x, x.shape[-1:]), 1 + mlp_scale))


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
        return self.denoise(noisy, self.styled(timestep, traits), speech, known, self.nearness(noisy.shape[1]))

    def styled(self, timestep: Tensor, traits: Tensor) -> Style:
        frequencies = torch.logspace(0, 1.8, FREQUENCIES).to(traits.device)  # Apple's GPUs may lack logspace
        phases = timestep[:, None] / TIMESTEPS * frequencies
        face = self.traits(traits).clamp(-3, 3)
        style = self.style(torch.cat([phases.sin(), phases.cos(), face.nan_to_num(), face[:, :1].isnan()], 1))[:, None]
        return Style([block.get_submodule("modulation")(style) for block in self.blocks], self.passes(style))

    def nearness(self, tokens: int) -> Tensor:
        """(1, heads, tokens, tokens): each head's bias against attending far."""
        place, slopes = torch.arange(tokens), 0.5 ** torch.arange(self.heads)
        return (-slopes[:, None, None] * (place[:, None] - place).abs())[None].to(self.device)

    def denoise(
        self, noisy: Tensor, style: Style, speech: Tensor, known: Tensor, nearness: Tensor, first: int = 0
    ) -> Tensor:
        """The clean tokens from `first` on."""
        x = self.order(self.entry(torch.cat([noisy, known, speech], -1)))  # (batch, tokens, width)
        for number, (block, modulation) in enumerate(zip(self.blocks, style.modulations, strict=True), 1):
            x = block(x, modulation, nearness, first if number == len(self.blocks) else 0)
        # The answer starts from the articulator's lips, and from as much of the input as its noise level warrants.
        expected = functional.pad(speech[:, first:, :LIP_LATENTS], (0, LATENTS - LIP_LATENTS))
        passed = style.passes * (noisy[:, first:] - expected)
        return expected + passed + self.exit(functional.layer_norm(x, x.shape[-1:]))
