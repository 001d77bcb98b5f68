"""The procedural part of a performance: the shape of a blink, eyes that hold the camera, and breath."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from talkinghead.core.clock import FPS

BLINK = np.array([0.35, 1.0, 0.95, 0.55, 0.22, 0.07], np.float32)  # lids shut faster than they open
BLINK_PEAK = 1
URGE_THRESHOLD = 0.4
BLINKS_APART, LONGEST_STARE = FPS // 2, 5 * FPS  # frames
FULL_LOOK_DEG = (32.0, 22.0)  # the yaw and pitch of an eyeLook shape at 1
HOLDS_CAMERA = 0.9  # the share of a head turn that the eyes undo
BREATH_SECONDS = 4.2


def peaks(urge: np.ndarray) -> np.ndarray:
    """As SciPy's `find_peaks` with a height and a distance. Its package takes half a second to import."""
    urge = gaussian_filter1d(urge, 1.5)
    slopes = np.diff(urge)
    sloping = np.flatnonzero(slopes)
    rises, falls = sloping[:-1], sloping[1:]
    tops = ((rises + 1 + falls) // 2)[(slopes[rises] > 0) & (slopes[falls] < 0)]
    tops = tops[urge[tops] >= URGE_THRESHOLD]
    taken, kept = np.zeros(len(urge), bool), []
    for top in tops[np.argsort(urge[tops])[::-1]]:
        if not taken[top]:
            kept.append(top)
            taken[max(top - BLINKS_APART + 1, 0) : top + BLINKS_APART] = True
    return np.array(sorted(kept), int)


def blink_frames(urge: np.ndarray, voice: np.ndarray) -> np.ndarray:
    """The urge's peaks. A few steps of diffusion leave some out, so a long stare is broken where a phrase ends."""
    fitting = gaussian_filter1d(urge, 1.5) - gaussian_filter1d(voice, 3, order=1)
    frames = [0]
    for peak in (*peaks(urge), len(urge)):
        while peak - frames[-1] > LONGEST_STARE:
            first, last = frames[-1] + 2 * FPS, min(frames[-1] + LONGEST_STARE, peak - FPS)
            frames.append(first + int(fitting[first:last].argmax()))
        frames.append(peak)
    return np.array(frames[1:-1], int)


def blinks(frames: np.ndarray, length: int, rate: float = 1) -> np.ndarray:
    """A blink at each of those frames. At another `rate`, blinks are left out or placed between them."""
    curve = np.zeros(length + len(BLINK), np.float32)
    if rate > 0:
        times = np.concatenate([[0], frames, [length]])
        count = int(np.ceil((len(times) - 1) * rate))
        for frame in np.interp(np.arange(1, count) / rate, np.arange(len(times)), times).round().astype(int):
            if BLINK_PEAK < frame < length - len(BLINK):  # the first and last frames serve as thumbnails
                span = curve[frame - BLINK_PEAK :][: len(BLINK)]
                np.maximum(span, BLINK, out=span)
    return curve[:length]


def looks(gaze_deg: np.ndarray, head_deg: np.ndarray) -> dict[str, np.ndarray]:
    """The eyeLook curves, from (frames, 2) yaw and pitch of the gaze, away from the camera, and of the head."""
    across, down = ((gaze_deg - HOLDS_CAMERA * head_deg) / FULL_LOOK_DEG).T
    turns = {"OutLeft": across, "InRight": across, "InLeft": -across, "OutRight": -across}
    turns |= {"DownLeft": down, "DownRight": down, "UpLeft": -down, "UpRight": -down}
    return {f"eyeLook{name}": turn.clip(0, 1) for name, turn in turns.items()}


def breath(voice: np.ndarray) -> np.ndarray:
    """Lungs empty slowly in speech and fill quickly at a pause; in a long silence they keep their own time."""
    curve, level, filling = np.zeros(len(voice), np.float32), 0.0, True
    for frame, speaks in enumerate(gaussian_filter1d(voice, 2) > 0.4):
        if speaks:
            level, filling = level * (1 - 0.3 / FPS), True
        else:
            level += (1 if filling else -0.7) * 2.2 / (BREATH_SECONDS * FPS)
            filling = level < 0.9 if filling else level < 0.05
        curve[frame] = level
    return gaussian_filter1d(curve, 5, mode="nearest").clip(0, 1)
