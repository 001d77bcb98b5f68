"""Trains the autoencoder and the denoiser."""

from dataclasses import dataclass

import numpy as np
import torch
from diffusers.schedulers.scheduling_ddim import DDIMScheduler
from torch import Tensor

from talkinghead.face.geometry import TURN_SEEN, Placement, smoothstep
from talkinghead.face.rig import Rig
from talkinghead.motion.articulator import Articulator
from talkinghead.motion.autoencoder import LATENT_GROUPS, LIP_LATENTS, MotionAutoencoder
from talkinghead.motion.channels import BROWS, CHANNELS, FRESH, LIPS, STRIDE, TAIL, TRAITS, traits
from talkinghead.motion.denoiser import TIMESTEPS, MotionDenoiser
from talkinghead.motion.finish_lips import SPREADING
from talkinghead.motion.sampler import speech_tokens
from talkinghead.speech.listen import prosody
from talkinghead.training.articulator import Example, articulate
from talkinghead.training.footage import still_meshes
from talkinghead.training.teacher import perform
from talkinghead.training.workspace import Workspace, crop, progress

AUTOENCODER_STEPS, DENOISER_STEPS, BATCH = 2000, 5000, 24
FRAMES = (TAIL + FRESH) * STRIDE
TAKES = 4  # performances of each recording
CALM = 0.85  # of the real footage's brows and shifts: public speakers move more than a single picture can bear
NO_PORTRAIT = 0.3
RAISING = [CHANNELS.index("browInnerUp"), CHANNELS.index("browOuterUp")]


@dataclass(frozen=True)
class Take:
    speech: np.ndarray  # (frames, LIPS + PROSODY)
    channels: np.ndarray  # (frames, CHANNELS)
    traits: np.ndarray | None  # None where nobody was filmed
    share: float


def _takes(work: Workspace, lessons: list[Example]) -> list[Take]:
    """Filmed channels where they are natural, and the teacher's elsewhere: studio clips would teach a frozen head."""
    articulator = Articulator.read(work.out / "articulator", work.device)
    free = [one.clip.pose[:, :3].std(0) for one in lessons if one.clip and one.clip.free_speech]
    spread_deg = np.median(free, 0) / TURN_SEEN
    rng, takes = np.random.default_rng(0), []
    for one in progress(lessons, "performing"):
        heard = np.hstack(
            [articulate(articulator, one.heard, one.posteriors), prosody(one.heard.levels, one.posteriors)]
        )
        count = 1 if one.clip else TAKES
        for _ in range(count):
            # A long lead-in of the same speech, so that a take starts in mid-flow; sometimes silences around it.
            silences = rng.integers(1, 120, 2) * (rng.random(2) < 0.3) + (0, max(FRAMES - len(heard), 0))
            pause = np.array([silences, (0, 0)])
            speech, lips = np.pad(heard, pause), np.pad(one.lips, pause)
            voice, loudness = np.vstack([speech[-100:], speech])[:, len(LIPS) : len(LIPS) + 2].T
            upper, pose = (part[-len(speech) :] for part in perform(voice, loudness, rng))
            pose[:, :3] *= spread_deg
            if one.clip and one.clip.free_speech:
                pose = np.pad(one.clip.pose, pause, "edge") * (1, *[rng.choice([-1, 1])] * 3, 1, 1)
                pose *= (*np.reciprocal(TURN_SEEN), CALM, CALM, CALM)
                upper[:, : len(BROWS)] = CALM * np.pad(one.clip.brows, pause, "edge")
            channels = np.hstack([lips, upper, pose]).astype(np.float32)
            takes.append(Take(speech, channels, one.clip.traits if one.clip else None, one.share / count))
    return takes


def _suited(channels: np.ndarray, face: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """A mouth that is already wide has less room to spread, and brows that are already high less room to rise."""
    channels = channels.copy()
    for columns, trait in ((SPREADING, 0), (RAISING, TRAITS - 1)):
        channels[:, columns] *= 1.15 - 0.45 * smoothstep(face[trait], *np.quantile(faces[:, trait], (0.2, 0.9)))
    return channels


class Windows:
    """Draws batches of speech, channels and traits."""

    def __init__(self, work: Workspace, lessons: list[Example], faces: np.ndarray) -> None:
        self.work, self.takes, self.faces = work, _takes(work, lessons), faces
        self.shares = np.array([take.share for take in self.takes]) / sum(take.share for take in self.takes)

    def draw(self, rng: np.random.Generator, count: int) -> list[Tensor]:
        rows = []
        for index in rng.choice(len(self.takes), count, p=self.shares):
            take = self.takes[index]
            frames = crop(rng, len(take.speech), FRAMES)
            channels, face = take.channels[frames], take.traits
            if rng.random() < NO_PORTRAIT:
                face = np.full(TRAITS, np.nan)
            elif face is None:
                face = rng.choice(self.faces)
                channels = _suited(channels, face, self.faces)
            else:  # blurred, or a few dozen faces would be a look-up of the speaker
                face = face + 0.5 * self.faces.std(0) * rng.normal(size=TRAITS)
            rows.append((take.speech[frames], channels, face))
        return self.work.batch(rows)


def _train_autoencoder(work: Workspace, windows: Windows) -> MotionAutoencoder:
    torch.manual_seed(0)
    network = MotionAutoencoder().to(work.device)
    sample = windows.draw(np.random.default_rng(0), 500)[1]
    network.channels.fit(sample.flatten(0, 1), least_spread=0.01)
    network.channels.spread[: len(LIPS)] = network.channels.spread[: len(LIPS)].max()  # small curves are mostly noise
    network.channels.spread[0] /= 2  # the jaw moves the lips furthest

    def loss_of(rng: np.random.Generator) -> Tensor:
        channels = windows.draw(rng, 16)[1]
        latents = network.encode(channels)
        # Noise, against a pull toward zero, spreads the information evenly and makes the decoder forgiving.
        rebuilt = network.decode(latents + 0.04 * torch.randn_like(latents))
        error = (rebuilt - channels) / network.channels.spread
        return error.square().mean() + error.diff(dim=1).square().mean() + 0.001 * latents.square().mean()

    work.optimise("autoencoder", network, loss_of, AUTOENCODER_STEPS, 6e-3, decay=0)
    with torch.no_grad():
        network.latents.fit(network.encode(sample).flatten(0, 1))
        for spread in network.latents.spread.split(LATENT_GROUPS):  # one scale for a group keeps minor latents minor
            spread.fill_(spread.square().mean().sqrt())
    network.write(work.out / "autoencoder")
    return network.requires_grad_(False)


def train_motion(work: Workspace, rig: Rig, lessons: list[Example]) -> None:
    meshes = np.stack(list(still_meshes(work).values()))
    faces = np.stack([traits(head) for head in Placement.fit(meshes, rig.neutral).to_head(meshes)])
    windows = Windows(work, lessons, faces)
    autoencoder = _train_autoencoder(work, windows)
    torch.manual_seed(0)
    network = MotionDenoiser()
    network.traits.fit(torch.from_numpy(faces))
    fit_denoiser(work, network, autoencoder, windows, DENOISER_STEPS, 1.5e-3)


def fit_denoiser(
    work: Workspace, network: MotionDenoiser, autoencoder: MotionAutoencoder, windows: Windows, steps: int, rate: float
) -> None:
    scheduler = DDIMScheduler.from_pretrained(work.out / "scheduler", local_files_only=True)

    def loss_of(rng: np.random.Generator) -> Tensor:
        speech, channels, faces = windows.draw(rng, BATCH)
        tokens = TAIL + (FRESH if rng.random() < 0.85 else int(rng.integers(2, FRESH)))  # as at a take's end, and live
        clean, condition = autoencoder.encode(channels)[:, :tokens], speech_tokens(autoencoder, speech)[:, :tokens]
        timesteps = torch.randint(TIMESTEPS // 20, TIMESTEPS, (BATCH,), device=work.device)
        noisy = scheduler.add_noise(clean, torch.randn_like(clean), timesteps)
        noisy[:, :TAIL] = clean[:, :TAIL] + 0.03 * torch.randn_like(clean[:, :TAIL])
        # A tail of the true lips would give the speaker's habits away, and sampling never has one.
        noisy[:, :TAIL, :LIP_LATENTS] = condition[:, :TAIL, :LIP_LATENTS]
        known = (torch.arange(tokens, device=work.device) < TAIL).float().expand(BATCH, -1)[..., None]
        error = (network(noisy, timesteps, condition, faces, known) - clean) * (1 - known)
        # The step from the tail's last token counts as velocity too, which is what keeps joins smooth.
        each = error.square().mean((1, 2)) + 2 * error.diff(dim=1).square().mean((1, 2))
        signal = scheduler.alphas_cumprod.to(work.device)[timesteps]
        return (each / (1.15 - signal)).mean()

    work.optimise("denoiser", network, loss_of, steps, rate)
    network.write(work.out / "denoiser")
