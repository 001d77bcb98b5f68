"""The diffusion transformer: from noisy latents to clean ones, given the voice, a style, a face and the past."""

from typing import NamedTuple

import numpy as np

from talkinghead.core.models.activations import GELU, SILU
from talkinghead.core.models.attention import attend
from talkinghead.core.models.layers import Linear, Norm, Standardise, TimeBlock
from talkinghead.core.models.stored import Config, Stored, Trained
from talkinghead.motion.channels import STRIDE

TIMESTEPS = 1000
FREQUENCIES = np.logspace(0, 1.8, 16, dtype=np.float32)
KNOWN, NOISY, ABSENT = 1.0, 0.0, -1.0  # the states of a token's group of latents
FURTHEST = 2.5  # spreads from the mean. A style or a face beyond that was not trained on
VOICE_DILATIONS = (1, 2, 4)


class Setting(NamedTuple):
    """All that the timestep and the speaker decide. It is the same for every window of a take."""

    norms: list[tuple[Norm, Norm]]  # for each block, before its attention and before the rest
    passes: np.ndarray  # (latents,)


class Block:
    def __init__(self, stored: Stored, heads: int) -> None:
        self._slopes = 0.5 ** np.arange(heads, dtype=np.float32)  # each head's bias against attending far
        self._modulation, self._qkv = Linear.of(stored / "modulation"), Linear.of(stored / "qkv")
        self._attended = Linear.of(stored / "attended")
        self._widen, self._narrow = Linear.of(stored / "mlp.0", GELU), Linear.of(stored / "mlp.2")

    def norms(self, style: np.ndarray) -> tuple[Norm, Norm]:
        shift, scale, mlp_shift, mlp_scale = self._modulation(style).reshape(4, -1)
        return Norm(1 + scale, shift), Norm(1 + mlp_scale, mlp_shift)

    def __call__(self, x: np.ndarray, first: Norm, second: Norm) -> np.ndarray:  # (batch, tokens, width)
        x = x + self._attended(attend(self._qkv(first(x)), self._slopes))
        return x + self._narrow(self._widen(second(x)))


class Transformer(Trained):
    """`local` conditions come with each token, and `overall` ones with the whole window."""

    def __init__(self, stored: Stored, config: Config) -> None:
        self._style = [Linear.of(layer, SILU) for layer in stored / "style"]
        self._entry, self._exit, self._passes = (Linear.of(stored / name) for name in ("entry", "exit", "passes"))
        self._order, self._norm = TimeBlock(stored / "order"), Norm.plain(self._exit.inputs)
        self._blocks = [Block(block, config["heads"]) for block in stored / "blocks"]

    def setting(self, timestep: int, overall: np.ndarray) -> Setting:
        phases = timestep / TIMESTEPS * FREQUENCIES
        style = np.concatenate([np.sin(phases), np.cos(phases), overall])
        for layer in self._style:
            style = layer(style)
        return Setting([block.norms(style) for block in self._blocks], self._passes(style))

    def __call__(self, noisy: np.ndarray, local: np.ndarray, setting: Setting) -> np.ndarray:
        x = self._order(self._entry(np.concatenate([noisy, local], -1)))  # (batch, tokens, width)
        for block, norms in zip(self._blocks, setting.norms, strict=True):
            x = block(x, *norms)
        # The answer starts from as much of the input as its noise level warrants.
        return setting.passes * noisy + self._exit(self._norm(x))


class MotionDenoiser(Trained):
    """NaN in a condition means that it is not given."""

    def __init__(self, stored: Stored, config: Config) -> None:
        self.usual_style = stored["usual_style"]
        self.style_axes = stored["style_axes"]  # times unit noise, they give how a drawn style differs from the usual
        self.shortfall = stored["shortfall"]  # by how much sampled motion misses the style that was asked for
        self.styles, self.traits = Standardise(stored / "styles"), Standardise(stored / "traits")
        entry, *blocks = stored / "voice"
        self._hear = Linear.of(entry)
        self._voice = [TimeBlock(*pair) for pair in zip(blocks, VOICE_DILATIONS, strict=True)]
        self.transformer = Transformer(stored / "transformer", config)

    def local(self, states: np.ndarray, heard: np.ndarray) -> np.ndarray:
        """From (batch, tokens, GROUPS) and (batch, frames, INTONATION)."""
        x = self._hear(_flagged(heard).reshape(len(heard), heard.shape[1] // STRIDE, -1))
        for block in self._voice:
            x = block(x)
        return np.concatenate([states, x], -1, dtype=np.float32)

    def overall(self, style: np.ndarray, traits: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [_flagged(x.clip(-FURTHEST, FURTHEST)) for x in (self.styles(style), self.traits(traits))]
        )


def _flagged(condition: np.ndarray) -> np.ndarray:
    return np.concatenate([np.nan_to_num(condition), np.isnan(condition[..., :1])], -1)
