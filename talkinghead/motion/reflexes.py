"""The fixed rules of a performance: lids, eyes that hold the camera, breath, and a smile that gives way to speech.

Rules with a memory are called with one stretch of frames after another, and see `ahead` frames into the future. A
stream gives them a few frames at a time and no look-ahead. A recording is one stretch, and all of it is in view.
"""

import math

import numpy as np
from scipy.ndimage import correlate1d, gaussian_filter1d, maximum_filter1d

from talkinghead.core.clock import FPS
from talkinghead.core.take.curves import SPEECH_RELAX
from talkinghead.core.take.motion import Motion
from talkinghead.face.geometry import smoothstep
from talkinghead.motion import lip_state

BLINK = np.array([0.35, 1.0, 0.95, 0.55, 0.22, 0.07], np.float32)  # lids shut faster than they open
BLINK_PEAK = 1
URGE_THRESHOLD = 0.4
BLINKS_APART = 10  # frames
FULL_LOOK_DEG = (32.0, 22.0)  # the yaw and pitch of an eyeLook shape at 1
HOLDS_CAMERA = 0.9  # the share of a head turn that the eyes undo
BREATH_SECONDS = 4.2
RELAX_SECONDS, HOLD_SECONDS = 0.2, 1.6  # for a smile to go or come back, and the shortest pause that it returns in
PARTING = (0.005, 0.05)  # eye spans between the lips, over which they come to count as speaking


class Smoother:
    """A Gaussian filter of `sigma` frames. The less it may look ahead, the more it lags."""

    def __init__(self, sigma: float, ahead: float = math.inf) -> None:
        self._radius = int(4 * sigma + 0.5)
        offsets = np.arange(-self._radius, self._radius + 1)
        self._weights = np.exp(-0.5 * (offsets / sigma) ** 2) * (offsets <= ahead)
        self._past: list[np.ndarray] = []

    def __call__(self, stretch: np.ndarray) -> np.ndarray:
        known = np.concatenate([*self._past, stretch])
        self._past = [known[-self._radius :].copy()]
        return correlate1d(known, self._weights / self._weights.sum(), axis=0, mode="nearest")[-len(stretch) :]


class Lungs:
    """They empty slowly in speech and fill quickly at a pause; in a long silence they keep their own time."""

    def __init__(self, ahead: float = math.inf) -> None:
        self._level, self._filling = 0.0, True
        self._voice, self._chest = Smoother(2, ahead), Smoother(5, ahead)

    def __call__(self, voice: np.ndarray) -> np.ndarray:
        levels = np.zeros(len(voice), np.float32)
        for frame, speaks in enumerate(self._voice(voice) > 0.4):
            if speaks:
                self._level, self._filling = self._level * (1 - 0.3 / FPS), True
            else:
                self._level += (1 if self._filling else -0.7) * 2.2 / (BREATH_SECONDS * FPS)
                self._filling = self._level < (0.9 if self._filling else 0.05)
            levels[frame] = self._level
        return self._chest(levels).clip(0, 1)


def breath(voice: np.ndarray) -> np.ndarray:
    return Lungs()(voice)


class Smile:
    """How far the portrait's own smile has given way to speech, from the gap between the lips."""

    def __init__(self, fps: float, ahead: float = math.inf) -> None:
        self._hold = round(HOLD_SECONDS * fps)
        # What cannot be foreseen of a pause is waited out, so the smile returns in the same pauses either way.
        self._waited = int(max((self._hold - 1) // 2 - ahead, 0))
        self._past, self._eased = np.zeros(0), Smoother(RELAX_SECONDS * fps, ahead)

    def __call__(self, gaps: np.ndarray) -> np.ndarray:
        parted = np.append(self._past, smoothstep(gaps, *PARTING))
        self._past = parted[-self._hold :].copy()
        near_speech = maximum_filter1d(parted, self._hold, mode="nearest", origin=self._waited)[-len(gaps) :]
        return SPEECH_RELAX * self._eased(near_speech)


def relaxation(motion: Motion) -> np.ndarray:
    """For each frame, the share of the portrait's own smile that a renderer takes away."""
    by_speech = Smile(float(motion.fps))(lip_state.gap(motion)).astype(np.float32)
    return np.maximum(by_speech, motion.matrix(("relax",))[:, 0].clip(0, 1))


def peaks(urge: np.ndarray) -> np.ndarray:
    """Those with no higher one nearby. For `find_peaks`, every cold start would import scipy.signal, in 0.4 s."""
    urge = gaussian_filter1d(urge, 1.5)
    slopes = np.diff(urge, prepend=np.inf, append=np.inf)
    tops = urge * ((slopes[:-1] > 0) & (slopes[1:] <= 0))
    return np.flatnonzero((tops >= URGE_THRESHOLD) & (tops == maximum_filter1d(tops, 2 * BLINKS_APART - 1)))


def at_rate(frames: np.ndarray, rate: float, passed: int = 0) -> np.ndarray:
    """`rate` blinks for each of `frames` but the first, which stands for the last of the `passed` earlier ones."""
    numbers = passed + np.arange(len(frames))
    wanted = np.arange(math.floor(numbers[0] * rate), math.floor(numbers[-1] * rate)) + 1
    return np.interp(wanted / rate, numbers, frames).round().astype(int)


def lids(frames: np.ndarray, length: int) -> np.ndarray:
    """A blink at each of those frames, as far as it lies within the `length`."""
    places = frames[:, None] + np.arange(len(BLINK)) - BLINK_PEAK
    within, curve = (places >= 0) & (places < length), np.zeros(length, np.float32)
    np.maximum.at(curve, places[within], np.broadcast_to(BLINK, places.shape)[within])
    return curve


def blinks(frames: np.ndarray, length: int, rate: float = 1) -> np.ndarray:
    """The lids of a whole take. They are open in its first and last frames, which serve as thumbnails."""
    frames = at_rate(np.concatenate([[0], frames, [length]]), rate)
    return lids(frames[(frames > BLINK_PEAK) & (frames < length - len(BLINK))], length)


def looks(gaze_deg: np.ndarray, head_deg: np.ndarray) -> dict[str, np.ndarray]:
    """The eyeLook curves, from (frames, 2) yaw and pitch of the gaze, away from the camera, and of the head."""
    across, down = ((gaze_deg - HOLDS_CAMERA * head_deg) / FULL_LOOK_DEG).T
    turns = {"OutLeft": across, "InRight": across, "InLeft": -across, "OutRight": -across}
    turns |= {"DownLeft": down, "DownRight": down, "UpLeft": -down, "UpRight": -down}
    return {f"eyeLook{name}": turn.clip(0, 1) for name, turn in turns.items()}
