"""Hears a laugh: one syllable, repeated evenly and about five times a second. It is a rule, as no footage laughs."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from talkinghead.core.clock import FPS, FRAME, RATE
from talkinghead.speech.alphabet import PHONEMES, SILENCE

SYLLABLES = 4
HOP = FRAME // 4
APART = (0.13, 0.3)  # seconds from one syllable to the next
UNEVEN = 1.5  # the longest of those times over the shortest
DIP = 0.3  # of the weaker syllable's level, which the breath between two falls under
QUIETEST = 0.05  # of the loudest syllable
BANDS_HZ = (250, 450, 700, 1000, 1400, 1900, 2600, 3500)
UNLIKE_DB = 4.0  # between the bands of the syllables, which are all one vowel
WAVERS = (0.4, 12.0)  # the range of their pitches, in semitones. A beep has none
BREATHY = [
    SILENCE,
    *map(
        PHONEMES.index, ["HH", "F", "AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "UH", "UW"]
    ),
]
WORDY = 0.2  # the most of a laugh that may be heard as other sounds than those
LINGERS = FPS // 2  # frames


def laughter(sound: np.ndarray, semitones: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
    """Whether each frame is in a laugh, given its pitch or 0, and its (frames, phonemes) posteriors."""
    laughs = np.zeros(len(semitones), bool)
    pieces = sliding_window_view(np.pad(sound, FRAME // 2), FRAME)[:-1:HOP] * np.hanning(FRAME)
    level = pieces.std(1)
    swell = gaussian_filter1d(level, 2.5)
    tops = np.flatnonzero((swell == maximum_filter1d(swell, 15)) & (swell > QUIETEST * swell.max()))
    if len(tops) < SYLLABLES:
        return laughs
    power = np.abs(np.fft.rfft(pieces[tops])) ** 2
    bands = 10 * np.log10(np.add.reduceat(power, np.multiply(BANDS_HZ, FRAME) // RATE, axis=1)[:, :-1] + 1e-12)
    bands -= bands.mean(1, keepdims=True)
    dips = np.minimum.reduceat(level, tops)[:-1] / np.minimum(level[tops[:-1]], level[tops[1:]])
    frames = np.minimum((tops * HOP + FRAME // 2) // FRAME, len(semitones) - 1)
    semitones = np.where(semitones > 0, semitones, maximum_filter1d(semitones, 3))
    for run in sliding_window_view(np.arange(len(tops)), SYLLABLES):
        apart, pitches = np.diff(tops[run]) * HOP / RATE, semitones[frames[run]]
        even = APART[0] <= apart.min() and apart.max() <= min(APART[1], UNEVEN * apart.min())
        alike = bands[run].std(0).mean() < UNLIKE_DB and np.median(dips[run[:-1]]) < DIP
        pitches = pitches[pitches > 0]
        if not (even and alike and len(pitches) > 1):
            continue
        wordy = 1 - posteriors[frames[run[0]] : frames[run[-1]], BREATHY].sum(1).mean()
        if wordy < WORDY and WAVERS[0] < np.ptp(pitches) < WAVERS[1]:
            laughs[frames[run[0]] : frames[run[-1]] + LINGERS] = True
    return laughs
