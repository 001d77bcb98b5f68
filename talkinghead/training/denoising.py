"""Fits the autoencoder and the denoiser to real performances, varied so that a few minutes go further."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from talkinghead.core.take.curves import POSE
from talkinghead.motion.autoencoder import CHANNEL_GROUPS, LATENT_GROUPS
from talkinghead.motion.channels import BROWS, CHANNELS, FRESH, KEPT, PLANNED, SIDED, STRIDE, TAIL, TRAITS, columns
from talkinghead.motion.denoiser import ABSENT, KNOWN, NOISY, TIMESTEPS
from talkinghead.motion.style import BLINKS, BROW, SKEW, STYLE, TEMPO, sizes, style_of
from talkinghead.trainable.autoencoder import MotionAutoencoder
from talkinghead.trainable.denoiser import MotionDenoiser
from talkinghead.training.workspace import Workspace

AUTOENCODER_STEPS, BATCH = 1000, 32
FRAMES = (TAIL + FRESH) * STRIDE
CAPTURED = 0.1  # the share of windows from captures, which have eyes alone
STRETCH, BROW_GAIN, PITCH_GAIN, LOUDNESS_GAIN = 0.2, 0.4, 0.3, 0.2  # logarithms, either way
MIXING = 0.2  # of each curve of the pose into the others
# A portrait is one moment of a moving head. The pose is counted from this much of the way to that moment's, so the
# denoiser learns that a turned head tends back, without leaving the picture's own pose for good.
FROM_PORTRAIT = 0.4
NO_VOICE, NO_STYLE, NO_PORTRAIT, NO_TAIL, LIVE = 0.2, 0.1, 0.3, 0.4, 0.3  # shares of windows
MIRROR = np.where(np.isin(CHANNELS, SIDED), -1, 1)


@dataclass(frozen=True)
class Take:
    """NaN marks what the source lacks."""

    channels: np.ndarray  # (frames, CHANNELS)
    heard: np.ndarray  # (frames, INTONATION)
    traits: np.ndarray  # (frames, TRAITS)

    @property
    def filmed(self) -> bool:
        return bool(np.isfinite(self.channels).all())


class Windows:
    """Draws batches of channels in their style's units, intonation, styles and traits."""

    def __init__(self, work: Workspace, takes: list[Take]) -> None:
        self.work = work
        self.filmed = np.array([take.filmed for take in takes])
        self.styles = np.stack([style_of(take.channels) for take in takes])
        self.lengths = np.array([len(take.channels) for take in takes])
        self.starts = self.lengths.cumsum() - self.lengths
        self.units = np.stack([sizes(style) for style in self.styles])
        self.rows = np.concatenate([np.hstack([take.channels, take.heard]) for take in takes]).astype(np.float32)
        self.traits = np.concatenate([take.traits for take in takes])
        self.trait_spread = np.nanstd(self.traits, 0)
        shares = self.lengths**0.7  # between drawing by speaker and by second
        for kind, total in ((self.filmed, 1 - CAPTURED), (~self.filmed, CAPTURED)):
            shares[kind] *= total / shares[kind].sum().clip(1e-9)
        self.shares = shares / shares.sum()

    def draw(self, rng: np.random.Generator, count: int, frames: int = FRAMES) -> list[Tensor]:
        takes = rng.choice(len(self.shares), count, p=self.shares)
        first, last = self.starts[takes], self.lengths[takes] - 1
        speed, brows, pitch, loud = np.exp(
            rng.uniform(-1, 1, (4, count)).T * (STRETCH, BROW_GAIN, PITCH_GAIN, LOUDNESS_GAIN)
        ).T
        places = (rng.random(count) * (last - speed * frames).clip(0))[:, None] + speed[:, None] * np.arange(frames)
        below = np.minimum(places.astype(int), last[:, None] - 1) + first[:, None]
        share = (places % 1).astype(np.float32)[..., None]
        rows = (1 - share) * self.rows[below] + share * self.rows[below + 1]
        rows[places > last[:, None]] = np.nan
        channels, heard = np.split(rows, [len(CHANNELS)], -1)

        portrait = first + rng.integers(last + 1)
        channels[..., :3] -= FROM_PORTRAIT * self.rows[portrait, None, :3]
        traits = self.traits[portrait] + 0.5 * self.trait_spread * rng.normal(size=(count, TRAITS))
        channels /= self.units[takes, None]
        mixing = np.eye(len(POSE)) + MIXING * rng.normal(size=(count, len(POSE), len(POSE)))
        channels[..., : len(POSE)] = channels[..., : len(POSE)] @ (
            mixing / np.linalg.norm(mixing, axis=1, keepdims=True)
        )
        channels[..., columns(*BROWS)] *= brows[:, None, None]
        styles = self.styles[takes]
        styles[:, [TEMPO, BLINKS, BROW]] += np.log(np.column_stack([speed, speed, brows]))

        mirrored = rng.random(count) < 0.5
        channels[mirrored] *= MIRROR
        styles[mirrored, SKEW] *= -1
        traits[mirrored, 1:3] *= -1

        heard[..., 1] *= loud[:, None]
        heard[..., 3] *= pitch[:, None]
        heard += 0.1 * rng.standard_normal(heard.shape, np.float32) * rng.random((count, 1, 1))
        return [torch.from_numpy(one).float().to(self.work.device) for one in (channels, heard, styles, traits)]


def fit_autoencoder(work: Workspace, windows: Windows) -> MotionAutoencoder:
    torch.manual_seed(0)
    network = MotionAutoencoder().to(work.device)
    sample = windows.draw(np.random.default_rng(0), 500, 32)[0]
    sample = sample[sample.isfinite().flatten(1).all(1)]
    network.channels.fit(sample.flatten(0, 1), least_spread=0.05)

    def loss_of(rng: np.random.Generator) -> Tensor:
        channels = windows.draw(rng, 32, 32)[0].nan_to_num()
        latents = network.encode(channels)
        # Noise, against a pull toward zero, spreads the information evenly and makes the decoder forgiving.
        rebuilt = network.decode(latents + 0.04 * torch.randn_like(latents))
        error = (rebuilt - channels) / network.channels.spread
        return error.square().mean() + 4 * error.diff(dim=1).square().mean() + 0.003 * latents.square().mean()

    work.optimise("autoencoder", network, loss_of, AUTOENCODER_STEPS, 6e-3, decay=0)
    with torch.no_grad():
        network.latents.fit(network.encode(sample).flatten(0, 1))
        for spread in network.latents.spread.split(LATENT_GROUPS):  # one scale for a group keeps minor latents minor
            spread.fill_(spread.square().mean().sqrt())
    return network.requires_grad_(False)


def new_denoiser(windows: Windows, **config: float) -> MotionDenoiser:
    torch.manual_seed(0)
    network = MotionDenoiser(**config)  # type: ignore[arg-type]
    _, _, styles, traits = (one.cpu() for one in windows.draw(np.random.default_rng(0), 2000, STRIDE))
    for standardise, rows in ((network.styles, styles), (network.traits, traits)):
        standardise.fit(rows[rows.isfinite().all(1)])
    return network


class Exercise:
    """The denoiser's loss. `signal` is the share of the variance at each timestep that is not noise."""

    def __init__(self, network: MotionDenoiser, coder: MotionAutoencoder, windows: Windows, signal: Tensor) -> None:
        self.network, self.coder, self.windows, self.signal = network, coder, windows, signal.to(windows.work.device)
        self._firsts = np.cumsum([0, *CHANNEL_GROUPS[:-1]]).tolist()
        self._groups = np.repeat(range(len(LATENT_GROUPS)), LATENT_GROUPS).tolist()

    def __call__(self, rng: np.random.Generator) -> Tensor:
        live, device = rng.random() < LIVE, self.signal.device
        tokens = TAIL + (PLANNED if live else FRESH if rng.random() < 0.7 else int(rng.integers(PLANNED, FRESH)))
        channels, heard, styles, traits = self.windows.draw(rng, BATCH, tokens * STRIDE)
        if live:
            heard[:, (TAIL + KEPT) * STRIDE :] = torch.nan
        styles += 0.2 * self.network.styles.spread * torch.randn(BATCH, len(STYLE), device=device)
        heard, styles, traits = (
            torch.where(torch.rand_like(one.flatten(1)[:, 0]).view(-1, *[1] * (one.dim() - 1)) < share, torch.nan, one)
            for one, share in ((heard, NO_VOICE), (styles, NO_STYLE), (traits, NO_PORTRAIT))
        )
        tailed = torch.rand(BATCH, 1, 1, device=device) > (0.05 if live else NO_TAIL)
        states = torch.where(tailed & (torch.arange(tokens, device=device) < TAIL)[:, None], KNOWN, NOISY)
        states = torch.where(channels[:, STRIDE - 1 :: STRIDE, self._firsts].isnan(), ABSENT, states)
        state, clean = states[..., self._groups], self.coder.encode(channels.nan_to_num())

        timesteps = torch.randint(TIMESTEPS // 20, TIMESTEPS, (BATCH,), device=device)
        signal, noise = self.signal[timesteps, None, None], torch.randn_like(clean)
        noisy = torch.where(state == KNOWN, clean + 0.03 * noise, signal.sqrt() * clean + (1 - signal).sqrt() * noise)
        guess = self.network(noisy * (state != ABSENT), timesteps, states, heard, styles, traits)
        error = (guess - clean) * (state == NOISY)
        # The step from the tail's last token counts as velocity too, which is what keeps joins smooth.
        each = error.square().mean((1, 2)) + 2 * error.diff(dim=1).square().mean((1, 2))
        return (each / (1.15 - signal.flatten())).mean()
