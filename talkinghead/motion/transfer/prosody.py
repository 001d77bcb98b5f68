"""How speech rises and falls, 25 times a second: heard in a recording, or read from a take's lips."""

from collections.abc import Iterable

import numpy as np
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
SMOOTHING = 1.5  # frames
_PARTS_LIPS = {"jawOpen": 1, "mouthClose": -1, "mouthFunnel": 0.27}
_PARTS_LIPS |= {f"mouth{lip}{side}": 0.13 for lip in ("LowerDown", "UpperUp") for side in ("Left", "Right")}


def _measured(chunks: Iterable[np.ndarray]) -> np.ndarray:
    """(frames, 3): decibels, the strength of onsets, and the pitch in semitones."""
    import librosa

    rows = []
    for window in windows(chunks):
        count = len(window.sound) // FRAME
        sound = np.pad(window.sound, (0, ANALYSIS))
        level = librosa.feature.rms(y=sound, frame_length=ANALYSIS, hop_length=FRAME)[0]
        bands = librosa.feature.melspectrogram(y=sound, sr=RATE, n_fft=ANALYSIS, hop_length=FRAME, n_mels=24)
        # Centring would move the onsets a frame late, since the bands are centred already.
        onsets = librosa.onset.onset_strength(S=librosa.power_to_db(bands, top_db=60), center=False)
        pitch = librosa.yin(sound, fmin=PITCH_HZ[0], fmax=PITCH_HZ[1], sr=RATE, frame_length=ANALYSIS, hop_length=FRAME)
        row = np.column_stack([20 * np.log10(level + 1e-6), onsets, 12 * np.log2(pitch)])
        rows.append(row[:count][window.keep].astype(np.float32))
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
