"""How speech rises and falls, 25 times a second: heard in a recording, or read from a take's lips."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter, uniform_filter1d

from talkinghead.core.clock import FPS, FRAME, RATE
from talkinghead.core.take.motion import Motion
from talkinghead.speech.listen import windows

FEATURES = ("voice", "loudness", "onsets", "pitch")  # lips show the first three
SEEN = 3
RANGE_DB, SILENCE_DB = 30, -70  # below the recording's loud parts, and below full scale
PITCH_HZ = (65, 500)
PITCH_SEMITONES = 6  # from the speaker's usual pitch to a feature of 1
ANALYSIS = 1024  # samples
BANDS, BAND_RANGE_DB = 24, 60
PERIODIC = 0.1  # YIN takes the first period at which the sound differs from itself by less
SMOOTHING = 1.5  # frames
_PARTS_LIPS = {"jawOpen": 1, "mouthClose": -1, "mouthFunnel": 0.27}
_PARTS_LIPS |= {f"mouth{lip}{side}": 0.13 for lip in ("LowerDown", "UpperUp") for side in ("Left", "Right")}


def _onsets(frames: np.ndarray) -> np.ndarray:
    """The mean rise of the mel bands since the frame before, in decibels."""
    growth = np.log(6.4) / 27  # Slaney's scale: linear up to 1 kHz, which is mel 15, and logarithmic above
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / growth, BANDS + 2)
    bands = sliding_window_view(np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(growth * (mels - 15))), 3)
    filters = [np.interp(np.fft.rfftfreq(ANALYSIS, 1 / RATE), band, (0, 2 / np.ptp(band), 0)) for band in bands]
    power = np.abs(np.fft.rfft(frames * np.hanning(ANALYSIS + 1)[:-1])) ** 2 @ np.transpose(filters)
    decibels = 10 * np.log10(power.clip(1e-10))
    decibels = decibels.clip(decibels.max() - BAND_RANGE_DB)
    return np.diff(decibels, axis=0, prepend=decibels[:1]).clip(0).mean(1)


def _periods(frames: np.ndarray) -> np.ndarray:
    """In samples, by YIN (de Cheveigné and Kawahara, 2002)."""
    shortest, lags = RATE // PITCH_HZ[1], np.arange(1, RATE // PITCH_HZ[0] + 2)
    alike = np.fft.irfft(np.abs(np.fft.rfft(frames, 2 * ANALYSIS)) ** 2)
    unlike = 2 * (alike[:, :1] - alike[:, lags]) - np.square(frames[:, : len(lags)]).cumsum(1)
    unlike = (unlike * lags / unlike.cumsum(1).clip(1e-20))[:, shortest - 2 :]
    before, at, after = unlike[:, :-2], unlike[:, 1:-1], unlike[:, 2:]
    deep = (at < before) & (at <= after) & (at < PERIODIC)
    best = np.where(deep.any(1), deep.argmax(1), at.argmin(1))
    between = ((before - after) / (2 * (before - 2 * at + after)).clip(1e-20)).clip(-1, 1)
    return shortest + best + between[np.arange(len(best)), best]


def _measured(chunks: Iterable[np.ndarray]) -> np.ndarray:
    """(frames, 3): decibels, the strength of onsets, and the pitch in semitones.

    librosa has all three, but compiles itself for 35 s on first use, and would bring scikit-learn into every install.
    """
    rows = []
    for window in windows(chunks):
        frames = sliding_window_view(np.pad(window.sound.astype(float), ANALYSIS // 2), ANALYSIS)[:-1:FRAME]
        decibels = 20 * np.log10(np.sqrt(np.square(frames).mean(1)) + 1e-6)
        row = np.column_stack([decibels, _onsets(frames), 12 * np.log2(RATE / _periods(frames))])
        rows.append(row[window.keep].astype(np.float32))
    return np.concatenate(rows)


def _scaled(values: np.ndarray, least: float) -> np.ndarray:
    """So that the recording's high values are 1, whoever speaks and however loudly."""
    return (values / max(np.quantile(values, 0.95), least)).clip(0, 1.3)


def _features(speaks: np.ndarray, *others: np.ndarray) -> np.ndarray:
    voice = uniform_filter1d(maximum_filter1d(speaks.astype(np.float32), 5), 3)
    return gaussian_filter1d(np.column_stack([voice, *others]), SMOOTHING, axis=0, mode="nearest").astype(np.float32)


def heard_prosody(chunks: Iterable[np.ndarray]) -> np.ndarray:
    """(frames, FEATURES) from consecutive pieces of 16 kHz mono, of which it holds only a few seconds."""
    decibels, onsets, semitones = _measured(chunks).T
    top = max(np.quantile(decibels, 0.95), decibels.max() - 15, SILENCE_DB + RANGE_DB)
    loudness = (1 + (decibels - top) / RANGE_DB).clip(0, 1.3)
    # YIN names a pitch for any sound. A true one is loud and steady; the rest is filled in from those.
    voiced = np.flatnonzero((loudness > 0.5) & (np.abs(np.diff(semitones, prepend=np.inf)) < 2))
    pitch = np.zeros(len(loudness))
    if len(voiced):
        melody = median_filter(semitones[voiced], 3, mode="nearest") - np.median(semitones[voiced])
        pitch = np.interp(np.arange(len(pitch)), voiced, melody / PITCH_SEMITONES).clip(-1, 1)
    audible = np.minimum(3 * loudness, 1)
    return _features(loudness > 0.3, loudness, _scaled(onsets * audible, 3), pitch * audible)


def seen_prosody(motion: Motion) -> np.ndarray:
    """(frames, SEEN): a wide mouth stands for loudness, and one that opens for an onset."""
    opening = (motion.matrix(tuple(_PARTS_LIPS)).clip(0, 1) @ np.array(tuple(_PARTS_LIPS.values()))).clip(0)
    opening = _scaled(Motion(motion.fps, {"jawOpen": opening}).resample(FPS).curves["jawOpen"], 0.1)
    change = np.diff(opening, prepend=opening[0])
    speaks = uniform_filter1d(np.abs(change), 7) > 0.03
    if motion.phonemes:
        speaks[:] = False
        for start, end, name in motion.phonemes:
            speaks[round(start * FPS) : round(end * FPS) + 1] |= name != "SIL"
    return _features(speaks, np.sqrt(opening) * maximum_filter1d(speaks, 3), _scaled(change.clip(0), 0.1))
