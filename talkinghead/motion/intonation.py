"""What the denoiser is told of the voice: when it speaks, how loudly, and how its pitch rises and falls."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d

from talkinghead.core.clock import FRAME, RATE

INTONATION = 4
PITCH_HZ = (65, 600)
ANALYSIS = 768  # samples
PERIODIC, VOICED = 0.15, 0.35  # how little a sound must differ from itself one period later, to be sure and to count
USUAL_FRAMES = 30  # the sigma of the stretch that a pitch is compared with
LEAP = 9.0  # semitones. A pitch that is further from the usual is mostly an error of an octave
USUAL_RANGE = 2.5  # semitones, root mean square, of the speakers that were trained on
# Within one speaker, footage shows heads moving faster where the pitch ranges further. It has no excited or bored
# speech and no long silence, so how much is set by hand.
EXCITABLE, VIGOUR, IN_SILENCE = 0.45, (0.65, 1.4), 0.33


def pitch(sound: np.ndarray) -> np.ndarray:
    """Semitones above 1 Hz for each frame, and 0 where there is no pitch, by YIN (de Cheveigné and Kawahara, 2002).

    librosa has it, but compiles itself for 35 s on first use.
    """
    frames = sliding_window_view(np.pad(sound.astype(float), ANALYSIS // 2), ANALYSIS)[:-1:FRAME]
    shortest, lags = RATE // PITCH_HZ[1], np.arange(1, RATE // PITCH_HZ[0] + 2)
    alike = np.fft.irfft(np.abs(np.fft.rfft(frames, ANALYSIS + 256)) ** 2)[:, lags]
    energy = np.square(frames).cumsum(1)
    unlike = (energy[:, -1 - lags] + energy[:, -1:] - energy[:, lags - 1] - 2 * alike) / (ANALYSIS - lags) + 1e-12
    unlike = (unlike * lags / unlike.cumsum(1))[:, shortest - 2 :]
    before, at, after = unlike[:, :-2], unlike[:, 1:-1], unlike[:, 2:]
    deep = (at < before) & (at <= after) & (at < np.maximum(PERIODIC, 1.3 * at.min(1, keepdims=True)))
    best = np.arange(len(frames)), deep.argmax(1)
    between = ((before - after) / (2 * (before - 2 * at + after)).clip(1e-20))[best].clip(-1, 1)
    semitones = 12 * np.log2(RATE / (shortest + best[1] + between))
    return np.where(deep.any(1) & (at[best] < VOICED), semitones, 0).astype(np.float32)


def _around(values: np.ndarray, frames: float = USUAL_FRAMES) -> np.ndarray:
    return gaussian_filter1d(values.astype(float), frames, mode="constant", truncate=3)


def intonation(voice: np.ndarray, loudness: np.ndarray, semitones: np.ndarray) -> np.ndarray:
    """(frames, INTONATION): voice, loudness, whether there is a pitch, and how far above the usual, in USUAL_RANGE."""
    voiced = (semitones > 0) & (voice > 0.5)
    rise = semitones - _around(semitones * voiced) / _around(voiced).clip(1e-6)
    voiced &= np.abs(rise) < LEAP
    rise = semitones - _around(semitones * voiced) / _around(voiced).clip(1e-6)
    return np.column_stack([voice, loudness, voiced, voiced * rise / USUAL_RANGE]).astype(np.float32)


def vigour(heard: np.ndarray) -> np.ndarray:
    """How much further than usual the head moves in each frame of that intonation."""
    voice, _, voiced, rise = heard.T
    doubt = 0.03  # of so few pitches, the range is taken to be the usual one
    ranged = np.sqrt((_around(rise**2) + doubt) / (_around(voiced) + doubt))
    speaks = _around(voice, 20) / _around(np.ones(len(voice)), 20)
    return ((ranged**EXCITABLE).clip(*VIGOUR) * np.interp(speaks, (0, 0.4), (IN_SILENCE, 1))).astype(np.float32)
