"""Trains the autoencoder and the denoiser."""

from pathlib import Path

import numpy as np
import torch
from diffusers.schedulers.scheduling_ddim import DDIMScheduler

from talkinghead.core.clock import FPS
from talkinghead.core.errors import InputError
from talkinghead.core.models import weights
from talkinghead.media.footage import find_videos
from talkinghead.motion.generate import Animator
from talkinghead.motion.listener import Listener
from talkinghead.motion.passages import performed
from talkinghead.motion.sampler import Actor, Sampler
from talkinghead.motion.style import BLINKS, LEAST, SKEW, STYLE, style_of
from talkinghead.trainable.autoencoder import MotionAutoencoder
from talkinghead.trainable.denoiser import MotionDenoiser
from talkinghead.training.denoising import Exercise, Take, Windows, fit_autoencoder, new_denoiser
from talkinghead.training.footage import track_video
from talkinghead.training.performances import captured, filmed
from talkinghead.training.workspace import Workspace, progress

STEPS, RATE, DECAY = 5000, 4e-3, 0.1
TUNING_STEPS, TUNING_RATE = 300, 3e-4
BLINKS_A_MINUTE = 29  # as in the footage's upper quartile. In much of the rest, the tracker misses blinks
VARIETY, BLINK_VARIETY = 0.6, 0.1  # of the speakers' own, so that no seed is frozen or wild
TURNS = 0.88  # of the livelier speakers' angles, whose largest are more than a single picture can bear
TRIALS, TRIAL_FRAMES, MOST_SHORTFALL = 60, 10 * FPS, 0.4


def _takes(work: Workspace, tracks: dict[Path, np.ndarray]) -> list[Take]:
    (takes, cheeks), animator = captured(work.data), Animator(work.out, Listener(work.out, work.encoder))
    for path, points in progress(tracks.items(), "reading performances"):
        takes += filmed(path, points, animator, cheeks)
    if not any(take.filmed for take in takes):
        raise InputError(f"{work.data}: no video of free speech shows a face that talks for 2 s. Add some.")
    return takes


def free_speech(work: Workspace) -> list[Take]:
    """Studio clips would teach a frozen head."""
    paths = progress(find_videos(work.data / "hdtf"), "tracking videos")
    return _takes(work, {path: work.cached("tracks", path, track_video)["points"] for path in paths})


def fit_denoiser(
    work: Workspace, network: MotionDenoiser, coder: MotionAutoencoder, windows: Windows, steps: int, rate: float
) -> None:
    signal = DDIMScheduler.from_pretrained(work.out / "scheduler", local_files_only=True).alphas_cumprod
    work.optimise("denoiser", network, Exercise(network, coder, windows, signal), steps, rate, DECAY)
    network.write(work.out / "denoiser")


def _drawn_styles(styles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The usual style and its axes. Much of the footage is read from a prompter, so it is that of the livelier half."""
    apart = styles - styles.mean(0)
    lively = (apart / apart.std(0).clip(1e-3))[:, :SKEW].sum(1)
    usual = styles[lively >= np.median(lively)].mean(0)
    usual[[BLINKS, SKEW]] = np.log(BLINKS_A_MINUTE + LEAST[BLINKS]), 0
    usual[:3] += np.log(TURNS)
    spreads, axes = np.linalg.eigh(apart.T @ apart / len(apart))
    variety = np.where(np.arange(len(STYLE)) == BLINKS, BLINK_VARIETY, VARIETY)[:, None]
    return usual, variety * axes * np.sqrt(spreads.clip(0))


def _settle(work: Workspace, takes: list[Take], usual: np.ndarray, axes: np.ndarray) -> None:
    """Stores the styles that seeds draw, and how far the written denoiser misses the usual one."""
    sampler = Sampler(work.out)
    sampler.denoiser.shortfall = np.zeros(len(STYLE))
    actor, heard = Actor(sampler, usual, None), np.nan_to_num(np.vstack([take.heard for take in takes if take.filmed]))
    starts = np.linspace(0, max(len(heard) - TRIAL_FRAMES, 0), work.steps(TRIALS), dtype=int)
    made = [style_of(performed(actor, [(heard[at : at + TRIAL_FRAMES], 0)], seed)) for seed, at in enumerate(starts)]
    shortfall = (usual - np.log(np.exp(made).mean(0))).clip(-MOST_SHORTFALL, MOST_SHORTFALL)
    network = MotionDenoiser.read(work.out / "denoiser")
    for name, values in {"usual_style": usual, "style_axes": axes, "shortfall": shortfall}.items():
        network.get_buffer(name).copy_(torch.tensor(values, dtype=torch.float32))
    network.write(work.out / "denoiser")


def train_motion(work: Workspace) -> dict[str, float]:
    windows = Windows(work, takes := free_speech(work))
    coder = fit_autoencoder(work, windows)
    coder.write(work.out / "autoencoder")
    fit_denoiser(work, new_denoiser(windows), coder, windows, STEPS, RATE)
    _settle(work, takes, *_drawn_styles(windows.styles[windows.filmed]))
    return {"filmed_seconds": round(windows.lengths[windows.filmed].sum() / FPS)}


def finetune_motion(work: Workspace, tracks: dict[Path, np.ndarray]) -> None:
    """The packaged denoiser learns one speaker's motion, and takes their style whatever the seed."""
    windows = Windows(work, takes := _takes(work, tracks))
    coder = MotionAutoencoder.read(weights.packaged() / "autoencoder", work.device)
    network = MotionDenoiser.read(weights.packaged() / "denoiser").requires_grad_(True)
    fit_denoiser(work, network, coder, windows, TUNING_STEPS, TUNING_RATE)
    usual = np.average(windows.styles[windows.filmed], 0, windows.lengths[windows.filmed])
    _settle(work, takes, usual, np.zeros((len(STYLE), len(STYLE))))
