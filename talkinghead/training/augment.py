"""Makes an hour of speech sound endless: other voices, song, rooms, lines and backgrounds, drawn anew for each step."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from talkinghead.core.clock import FRAME, MEL_HOP, RATE, STEP
from talkinghead.speech.alphabet import SILENCE
from talkinghead.speech.encoder import MAX_GAIN, TARGET_LEVEL
from talkinghead.training.recordings import Tape
from talkinghead.training.singing import instruments, sung, uniform

SUNG, VOICELESS = 0.12, 0.1  # shares of the rows
CLEAN = 0.25  # the share that is left in its own room, without noise


@dataclass(frozen=True)
class Batch:
    sound: Tensor  # (rows, samples)
    phonemes: Tensor  # (rows, steps)
    lips: Tensor  # (rows, frames, LIPS), NaN where they are not known
    filmed: Tensor  # (rows, frames)


def _chance(like: Tensor, share: float) -> Tensor:
    return uniform(like, 0, 1) < share


def _decibels(like: Tensor, low: float, high: float) -> Tensor:
    return 10 ** (uniform(like, low, high) / 20)


def _unit(sound: Tensor) -> Tensor:
    return sound / sound.std(1, keepdim=True).clamp(min=1e-9)


def _filtered(sound: Tensor, response: Tensor) -> Tensor:
    """`response` has a gain, or a complex one, for each frequency of `_hertz`."""
    size = 2 * (response.shape[1] - 1)
    return torch.fft.irfft(torch.fft.rfft(sound, size) * response)[:, : sound.shape[1]]


def _hertz(sound: Tensor) -> Tensor:
    """Of a spectrum with room for an echo. A power of two is quick to transform."""
    return torch.fft.rfftfreq(1 << (sound.shape[1] + RATE // 2).bit_length(), 1 / RATE, device=sound.device)


def _in_room(sound: Tensor) -> Tensor:
    seconds = torch.arange(RATE // 2, device=sound.device) / RATE
    echo = uniform(sound, -1, 1, len(seconds)) * (-6.9 * seconds / uniform(sound, 0.1, 0.9)).exp()  # by 60 dB
    echo = functional.normalize(echo) * uniform(sound, 0.1, 0.8) * _chance(sound, 0.4)
    return _filtered(sound, 1 + torch.fft.rfft(echo, 2 * (len(_hertz(sound)) - 1)))


def _over_line(sound: Tensor) -> Tensor:
    hertz = _hertz(sound)
    tone = functional.interpolate(uniform(sound, -7, 7, 7)[:, None], len(hertz), mode="linear")[:, 0]
    band = (1 + (uniform(sound, 60, 400) / (hertz + 1)) ** 8 + (hertz / uniform(sound, 3000, 7000)) ** 24) ** -0.5
    sound = _filtered(sound, 10 ** (tone / 20) * torch.where(_chance(sound, 0.25), band, 1))
    most = sound.std(1, keepdim=True) * torch.where(_chance(sound, 0.08), uniform(sound, 1.5, 4), 100)
    return sound.clamp(-most, most)


def noises(like: Tensor, backgrounds: Tensor, rng: np.random.Generator) -> Tensor:
    """Music, ambience, tunes and coloured noise, at unit level."""
    hiss = _filtered(torch.randn_like(like), (_hertz(like) + 50) ** uniform(like, -1.2, 0.4).clamp(max=0.1))
    noise = torch.where(_chance(like, 0.55), instruments(like), hiss)
    if len(backgrounds):
        starts = torch.from_numpy(rng.integers(len(backgrounds), size=(len(like), 1))).to(like.device)
        times = torch.arange(like.shape[1], device=like.device) * uniform(like, 0.75, 1.3)
        before, after = (backgrounds[(starts + times.long() + n) % len(backgrounds)] for n in (0, 1))
        noise = torch.where(_chance(like, 0.4), torch.lerp(before, after, times % 1), noise)
    return _unit(noise)


def _levelled(sound: Tensor) -> Tensor:
    """As the product hears it, give or take: one window may hold a loud speaker and a quiet one."""
    loud = sound.unflatten(1, (-1, STEP)).std(2).quantile(0.95, 1, keepdim=True)
    return sound * _decibels(sound, -10, 5) * TARGET_LEVEL / loud.clamp(min=TARGET_LEVEL / MAX_GAIN)


def drawn(tape: Tape, backgrounds: Tensor, rng: np.random.Generator, rows: int, frames: int) -> Batch:
    """So many stretches of so many frames."""
    singers, silent = (int(rows * share + rng.random()) for share in (SUNG, VOICELESS))
    starts = torch.cat([tape.places(rng, singers, aligned=True), tape.places(rng, rows - singers)])
    # Playing faster moves tempo, pitch and formants together.
    pace = (uniform(starts, -0.2, 0.24) * _chance(starts, 0.8)).exp()
    samples = torch.arange(frames * FRAME, device=starts.device)
    starts[singers:] -= frames * FRAME // 2
    sound, times = tape.sound(starts, pace * samples), pace * samples[::MEL_HOP]
    if singers:
        sound[:singers], hops = sung(sound[:singers], tape.phonemes(starts, times)[:singers])
        times[:singers] = pace[:singers] * hops * MEL_HOP
    said = tape.phonemes(starts, times[:, :: STEP // MEL_HOP])
    lips, filmed = tape.lips(starts, times[:, :: FRAME // MEL_HOP])

    level = TARGET_LEVEL / 2 * torch.where(_chance(sound, 0.5), _decibels(sound, -22, -3), _decibels(sound, -55, -22))
    if silent:
        sound[-silent:], said[-silent:], lips[-silent:], filmed[-silent:] = 0, SILENCE, 0, 0
    spoilt = _over_line(_in_room(sound) + level * noises(sound, backgrounds, rng))
    return Batch(_levelled(torch.where(_chance(sound, CLEAN), sound, spoilt)), said, lips, filmed)
